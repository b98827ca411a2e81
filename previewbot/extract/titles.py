"""The title, without the site's name."""

from collections.abc import Iterator

from previewbot.extract.cleaning import clean_text, letters, text_of
from previewbot.extract.headings import is_masthead
from previewbot.extract.lazy import regex
from previewbot.extract.page import Page
from previewbot.extract.rules import Rule, Rules, json_ld, meta, oembed, usable
from previewbot.text import shorten

MAX_TITLE = 300

_SEPARATOR = regex(
    r"(?:^| )[-–—―·•»«›‹>/\\~:|*#♥★⋆∙‧]{1,3}(?: |$)| ?[|｜] ?|: |(?<=[^\x00-\u2e7f])[-_–—]+|_(?=[^\x00-\u2e7f])"
)


def headings(level: str) -> Rule:
    def read(page: Page) -> Iterator[str]:
        return (text_of(element) for element in page.tags[level][:50] if not page.layout.place(element).hidden)

    return read


TITLE: Rules = {
    "og:title": meta("og:title"),
    "twitter:title": meta("twitter:title"),
    "title": lambda page: page.titles[:1],
    "json-ld": json_ld("headline", "name"),
    "oembed": oembed("title"),
    "h1": headings("h1"),
    "h2": headings("h2"),
}


def find_title(page: Page) -> tuple[str, str] | tuple[None, None]:
    last_resort = None
    for text, source in usable(page, "title", TITLE, clean_text):
        title = shorten(trimmed(text, page), MAX_TITLE)
        if page.is_home or letters(title) not in page.site_names:
            return title, source
        last_resort = last_resort or (title, source)
    return last_resort or (None, None)


def title_parts(title: str) -> list[str]:
    return [title[start:end] for start, end in _spans(title)]


def trimmed(title: str, page: Page) -> str:
    """Without the leading and trailing parts that name the site or that surround the page's own headline."""
    spans = _spans(title)
    if not spans:
        return title
    parts = [letters(title[start:end]) for start, end in spans]
    first, last = 0, len(parts)
    if 1 < len(parts) <= 12:
        first, last = _headline_among(parts, page) or _without_site(parts, page)
    return title[spans[first][0] : spans[last - 1][1]]


def _spans(title: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for separator in _SEPARATOR.finditer(title) for edge in separator.span()), len(title)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _headline_among(parts: list[str], page: Page) -> tuple[int, int] | None:
    """The longest run of parts that a heading repeats."""
    runs = {
        "".join(parts[first:last]): (first, last)
        for first in range(len(parts))
        for last in range(first + 1, len(parts) + 1)
    }
    repeated = [each.letters for each in page.headings if each.letters in runs and not is_masthead(page, each)]
    if not any(repeated):
        return None
    first, last = runs[max(repeated, key=len)]
    start, end = _without_site(parts[first:last], page)
    return first + start, first + end


def _without_site(parts: list[str], page: Page) -> tuple[int, int]:
    names = page.site_names
    for last in range(1, len(parts)):
        if "".join(parts[last:]) in names or parts[last] in names:
            return 0, last
    for first in range(len(parts) - 1, 0, -1):
        if "".join(parts[:first]) in names:
            return first, len(parts)
    return 0, len(parts)
