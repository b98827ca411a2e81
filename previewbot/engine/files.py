"""Links that are not web pages: how much of each to read, and what its preview is."""

from contextlib import suppress

from previewbot.engine.tools import Tools
from previewbot.extraction import Candidate, Extraction
from previewbot.items import Sources, Video
from previewbot.media.kinds import SNIFF_BYTES, Kind, file_name, kind_of, media_type
from previewbot.net.body import Body
from previewbot.net.messages import Response
from previewbot.text import one_line, shorten
from previewbot.urls import Url
from previewbot.workers.jobs import read_pdf_title
from previewbot.workers.pool import WorkerCrash

_PICTURE_KEYS = frozenset({"image", "images", "theme_color"})


def kind_of_answer(headers: dict[str, str], start: bytes) -> Kind:
    decoded, _ = Body(start[: 2**14], headers.get("content-encoding", "")).decode(SNIFF_BYTES)
    return kind_of(media_type(headers.get("content-type")), decoded)


def bytes_to_read(
    page_bytes: int, file_bytes: int, fields: frozenset[str], headers: dict[str, str], start: bytes
) -> int:
    """Video, audio and downloads are known from their first bytes, however long they go on."""
    kind = kind_of_answer(headers, start)
    if (kind == "image" and fields & _PICTURE_KEYS) or (kind == "document" and "title" in fields):
        return file_bytes
    if kind == "page":
        return page_bytes
    return SNIFF_BYTES if kind == "file" else 0  # It may yet turn out to be a page.


async def describe_file(tools: Tools, kind: Kind, url: Url, response: Response) -> Extraction:
    title = None
    if kind == "document" and tools.options.wants("title"):
        with suppress(WorkerCrash):
            title = await tools.workers.run(read_pdf_title, response.body, tools.config.max_file_bytes)
    name = one_line(file_name(response.headers.get("content-disposition"), url.path))
    sources = Sources(title="pdf" if title else "filename" if name else None, domain="url")
    found = Extraction(title=shorten(title or name, 300) or None, type=kind, domain=url.domain, sources=sources)
    if kind == "image":
        found.images = [Candidate(url.resource, "url")]
    if kind == "video":
        declared = media_type(response.headers.get("content-type"))
        found.videos, sources.video = [Video(url.resource, "file", declared)], "url"
    return found
