"""Link previews in bulk: one truthful record for every link."""

__version__ = "0.1.0"
