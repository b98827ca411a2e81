"""Cards in a browser: what one shows of a record, and the page around them, for the report and the service."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple, get_args

import jinja2

from previewbot.items import Status
from previewbot.media.paths import is_stored_path
from previewbot.text import one_line, redact, shorten
from previewbot.urls import parse_url

_SHARP_WIDTH = 200  # A narrower thumbnail would be blurred on a card.
_COLOR = re.compile(r"#[0-9a-f]{6}")
_TONES = {  # Any other status is a failure to get an answer.
    "ok": "good",
    **dict.fromkeys(["blocked", "login_required", "consent_wall", "needs_js", "rate_limited", "pending"], "wall"),
    **dict.fromkeys(["not_found", "parked", "unavailable"], "gone"),
    **dict.fromkeys(["robots_denied", "private_address", "invalid_url"], "refused"),
}
_MARKS = ("stale", "partial", "video")
_STATUSES = frozenset(get_args(Status))

FeedRecord = dict[str, Any]


class Card(NamedTuple):
    """What the page shows of a record. Unknown is "", the shortest thing to write."""

    line: int
    status: str
    tone: str
    url: str
    href: str  # "" unless the link is http(s).
    domain: str
    title: str
    description: str
    error: str
    image: str
    favicon: str
    color: str
    site_name: str
    author: str
    date: str
    marks: str  # Those of _MARKS that hold, with spaces between.


def card_of(record: FeedRecord, files: str = "") -> Card:
    """`files` is the address of IMAGES_STORE with its final slash, if the page can load pictures from there.

    A feed may be of version 1, or have been edited, so no key, type or scheme is trusted.
    """
    line = record.get("line")
    image = _safe_url(_text(_part(record, "image", "url")))
    favicon = _text(_part(record, "favicon", "url"))
    if not favicon.startswith("data:image/"):
        favicon = _safe_url(favicon)
    if files:
        image = _stored(files, _thumbnail(record)) or _stored(files, _part(record, "image", "path")) or image
        favicon = _stored(files, _part(record, "favicon", "path")) or favicon
    colors = (_text(record.get("theme_color")), _text(_part(record, "image", "color")))
    return Card(
        line=line if isinstance(line, int) else 0,
        status=record["status"] if record["status"] in _STATUSES else "unknown",
        tone=tone_of(record["status"]),
        url=shorten(redact(_text(record["url"])[:2000]), 500),
        href=_safe_url(record["url"]),
        domain=_text(record.get("domain")),
        title=_text(record.get("title")),
        description=shorten(_text(record.get("description")), 300),
        error=redact(_text(record.get("error"))),
        image=image,
        favicon=favicon,
        color=next(filter(_COLOR.fullmatch, colors), ""),
        site_name=shorten(_text(record.get("site_name")), 100),
        author=shorten(_text(record.get("author")), 60),
        date=_text(record.get("published_at"))[:10],
        marks=" ".join(mark for mark in _MARKS if record.get(mark)),
    )


def tone_of(status: str) -> str:
    return _TONES.get(status, "failed")


def _thumbnail(record: FeedRecord) -> Any:
    """The path of the widest, if it is wide enough or as wide as the picture."""
    listed = _part(record, "image", "thumbnails")
    if not isinstance(listed, list):
        return None
    paths = {each["width"]: each.get("path") for each in listed if _has_width(each)}
    widest = max(paths, default=0)
    return paths.get(widest) if widest >= _SHARP_WIDTH or widest == _part(record, "image", "width") else None


def _has_width(thumbnail: object) -> bool:
    return isinstance(thumbnail, dict) and isinstance(thumbnail.get("width"), int)


def _stored(files: str, path: object) -> str:
    return files + path if isinstance(path, str) and is_stored_path(path) else ""


def _text(value: object) -> str:
    return one_line(value) if isinstance(value, str) else ""


def _part(record: FeedRecord, key: str, name: str) -> Any:
    part = record.get(key)
    return part.get(name) if isinstance(part, dict) else None


def _safe_url(text: str) -> str:
    """The address without its credentials if it is http(s), else nothing."""
    url = parse_url(text) if text else None
    return str(url._replace(userinfo="")) if url else ""


def render_page(package: str, name: str, /, **values: Any) -> Iterator[str]:
    script = _read(__package__, "card.js") + _read(package, f"{name}.js")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["number"] = "{:,}".format
    return environment.from_string(_read(package, f"{name}.html")).generate(
        card=_read(__package__, "card.html"),
        style=_read(__package__, "card.css") + _read(package, f"{name}.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )


def _read(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text("utf-8")
