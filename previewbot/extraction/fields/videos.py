"""The videos that a page declares, and the iframe that plays or shows it. None of them is fetched."""

from collections.abc import Iterator
from typing import Any

from previewbot.addresses import looks_public
from previewbot.extraction.page.cleaning import clean_size
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.rules import Rules, rules_for
from previewbot.extraction.page.structured import types_of
from previewbot.items import Embed, Video

Claim = dict[str, Any]  # url, and any of type, width, height and kind, as the page wrote them.

MAX_VIDEOS = 20

_FILE_ENDINGS = (".mp4", ".m4v", ".webm", ".ogv", ".ogg", ".mov", ".mkv", ".m3u8", ".mpd")
_MEDIA_TYPE = regex(r"[a-z]{1,20}/[a-z0-9.+-]{1,60}")


def open_graph(page: Page) -> list[Claim]:
    """Details belong to the og:video before them."""
    claims: list[Claim] = []
    for key, content in page.metas_under("og:video"):
        detail = key[9:]
        if detail in ("", "url", "secure_url"):
            last = claims[-1] if claims else None
            if last and detail and detail not in last and (detail == "secure_url" or content == last["address"]):
                last[detail] = content  # The same video, spelt again.
            else:
                claims.append({"address": content, detail: content})
        elif claims and detail in ("type", "width", "height"):
            claims[-1].setdefault(detail, content)
    return [claim | {"url": claim["address"]} for claim in claims]


def twitter(page: Page) -> Iterator[Claim]:
    if not page.meta("twitter:player", "twitter:player:stream"):
        return
    size = {side: value for side in ("width", "height") for value in page.meta(f"twitter:player:{side}")[:1]}
    for url in page.meta("twitter:player"):
        yield {"url": url, **size}
    for url in page.meta("twitter:player:stream") if not page.meta("twitter:player") else ():
        media_type = next(iter(page.meta("twitter:player:stream:content_type")), None)
        yield {"url": url, "kind": "file", "type": media_type, **size}


def video_src(page: Page) -> Iterator[Claim]:
    return ({"url": link.get("href"), "type": link.get("type")} for link in page.links("video_src"))


def linked_data(page: Page) -> Iterator[Claim]:
    data = page.linked_data
    nested = [value for node in data.subjects[:3] for value in data.values(node, "video") if isinstance(value, dict)]
    for node in data.of_type("videoobject") + [node for node in nested if types_of(node) <= {"videoobject"}]:
        size = {"width": node.get("width"), "height": node.get("height")}
        if page.resolve(node.get("contentUrl")):
            yield {"url": node["contentUrl"], "kind": "file", "type": node.get("encodingFormat"), **size}
        else:
            yield {"url": node.get("embedUrl"), "kind": "embed", **size}


def oembed(page: Page) -> Iterator[Claim]:
    if video := page.oembed.video:
        yield {"url": video.url, "kind": video.kind, "width": video.width, "height": video.height}


# A rule yields URLs or claims.
VIDEO: Rules = {
    "og:video": open_graph,
    "twitter:player": twitter,
    "video_src": video_src,
    "json-ld": linked_data,
    "oembed": oembed,
}


def find_videos(page: Page) -> tuple[list[Video], str | None]:
    for source, read in rules_for(page, "video", VIDEO).items():
        found: dict[str, Video] = {}
        for claim in read(page):
            if video := video_of(claim if isinstance(claim, dict) else {"url": claim}, page):
                found.setdefault(video.url, video)
            if len(found) == MAX_VIDEOS:
                break
        if found:
            return list(found.values()), source
    return [], None


def video_of(claim: Claim, page: Page) -> Video | None:
    url = page.resolve(claim.get("url"))
    declared = _MEDIA_TYPE.match(str(claim.get("type")).strip().lower())
    media_type = declared[0] if declared else ""
    if not url or "flash" in media_type or "flv" in media_type or url.path.lower().endswith((".swf", ".flv")):
        return None
    if media_type:
        is_file = "html" not in media_type
    else:
        is_file = claim.get("kind") == "file" or url.path.lower().endswith(_FILE_ENDINGS)
    width, height = clean_size(claim.get("width")), clean_size(claim.get("height"))
    return Video(str(url), "file" if is_file else "embed", media_type or None, width, height)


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
