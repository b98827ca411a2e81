"""Previews from Python: `preview`, `Client` and `AsyncClient`."""

from previewbot.api.async_client import AsyncClient
from previewbot.api.client import Client, preview

__all__ = ["AsyncClient", "Client", "preview"]
