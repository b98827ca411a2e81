"""Sites that describe their own links: which address to ask, and what the answer means. No network."""

from previewbot.providers.lookup import Lookup, find_provider

__all__ = ["Lookup", "find_provider"]
