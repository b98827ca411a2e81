"""The iframe that plays or shows the page. It is never fetched."""

from collections.abc import Iterator

from previewbot.addresses import looks_public
from previewbot.extraction.assets.videos import Claim, open_graph, twitter, video_of
from previewbot.extraction.page.page import Page
from previewbot.items import Embed


def linked_player(page: Page) -> Iterator[Claim]:
    """The player of what the page is about, not of a video that illustrates it."""
    for node in page.linked_data.subjects[:1]:
        yield {"url": node.get("embedUrl"), "width": node.get("width"), "height": node.get("height")}


def oembed_player(page: Page) -> Iterator[Claim]:
    if embed := page.oembed.embed:
        yield {"url": embed.url, "width": embed.width, "height": embed.height}


EMBED = (oembed_player, twitter, open_graph, linked_player)


def find_embed(page: Page) -> Embed | None:
    for read in EMBED:
        for claim in read(page):
            player = video_of(claim, page)
            url = page.resolve(player.url) if player and player.kind == "embed" else None
            # A reader's browser will open it, inside the reader's network.
            if player and url and looks_public(url.host) and not url.userinfo:
                return Embed(player.url, player.width, player.height)
    return None
