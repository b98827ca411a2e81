"""CSL JSON, in which a DOI's agency describes a work."""

from typing import Any

from previewbot.extraction.oembed_result import OEmbed
from previewbot.extraction.page.cleaning import clean_text
from previewbot.extraction.page.lazy import regex
from previewbot.text import shorten

MAX_NAMES = 200  # Characters. A longer text would not be taken for names.

# Crossref leaves the publisher's JATS markup in titles and abstracts.
_HEADING = regex(r"<(?:jats:)?title>[^<]*</(?:jats:)?title>")
_BLOCK_TAG = regex(r"</?(?:jats:)?(?:p|sec|br|list-item)\b[^<>]*>")
_TAG = regex(r"</?[a-zA-Z][\w:-]*(?: [^<>=]*=[^<>]*)?/?>")


def is_csl(answer: dict[str, Any]) -> bool:
    return not answer.keys().isdisjoint(("DOI", "issued", "container-title"))


def read_csl(work: dict[str, Any]) -> OEmbed:
    authors = work.get("author")
    names = map(_name, authors[:50] if isinstance(authors, list) else [])
    return OEmbed(
        title=_text(work.get("title")),
        description=_text(work.get("abstract")),
        author=shorten(", ".join(name for name in names if name), MAX_NAMES) or None,
        site_name=_text(work.get("container-title")) or _text(work.get("publisher")),
        published_at=_day(work.get("issued")) or _day(work.get("published-online")),
    )


def _text(value: object) -> str | None:
    if isinstance(value, list) and value:  # Crossref lists some values that CSL has once.
        value = value[0]
    if not isinstance(value, str):
        return None
    return clean_text(_TAG.sub("", _BLOCK_TAG.sub(" ", _HEADING.sub(" ", value))))


def _name(author: object) -> str | None:
    if not isinstance(author, dict):
        return None
    parts = (_text(author.get(key)) for key in ("given", "dropping-particle", "non-dropping-particle", "family"))
    return " ".join(part for part in parts if part) or _text(author.get("literal")) or _text(author.get("name"))


def _day(date: object) -> str | None:
    """A year or a month alone is not a date."""
    match date:
        case {"date-parts": [[int() | str() as year, int() | str() as month, int() | str() as day], *_]}:
            return f"{year}-{month:0>2}-{day:0>2}"
    return None
