"""What a provider says about a link."""

from dataclasses import dataclass

from previewbot.items import Embed, Video


@dataclass(frozen=True, slots=True)
class OEmbed:
    title: str | None = None
    description: str | None = None
    author: str | None = None
    site_name: str | None = None
    image: str | None = None
    video: Video | None = None
    embed: Embed | None = None
    published_at: str | None = None  # As the provider wrote it.
