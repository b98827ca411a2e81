"""Link previews in bulk: one truthful record for every link."""

from previewbot.extract import extract

__all__ = ["extract"]
__version__ = "0.1.0"
