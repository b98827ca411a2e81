"""The author: a tag, structured data, or the byline near the headline."""

from collections.abc import Iterator
from itertools import islice

from previewbot.extract.cleaning import clean_text, letters, text_of
from previewbot.extract.names import BY, names_in
from previewbot.extract.page import Page
from previewbot.extract.rules import Rule, Rules, first_usable, oembed
from previewbot.extract.structured import microdata_item
from previewbot.text import shorten

MAX_AUTHOR = 300


def tags(*keys: str) -> Rule:
    """Several authors get a tag each."""
    return lambda page: (page.meta(key) for key in keys)


def linked_data(page: Page) -> Iterator[list[str]]:
    data = page.linked_data
    return (list(data.texts(node, key)) for node in data.subjects[:3] for key in ("author", "creator"))


def microdata(page: Page) -> Iterator[object]:
    for element in islice(page.itemprops("author"), 5):
        if not page.layout.place(element).furniture:
            name = microdata_item(element).get("name") if element.get("itemscope") is not None else None
            yield name or element.get("content") or names_in(text_of(element))


def byline(page: Page) -> Iterator[list[str]]:
    for element in page.labelled("author", "autor", "byline", "auteur")[:30]:
        if not page.layout.place(element).furniture and element.tag not in ("body", "html"):
            yield names_in(text_of(element, 20))


AUTHOR: Rules = {
    "json-ld": linked_data,
    "meta": tags("citation_author", "author", "article:author", "dc.creator", "dcterms.creator", "parsely-author"),
    "oembed": oembed("author"),
    "microdata": microdata,
    "byline": byline,
}


def find_author(page: Page) -> str | None:
    return first_usable(page, "author", AUTHOR, lambda value: _joined(value, page))[0]


def _joined(value: object, page: Page) -> str | None:
    names = filter(None, map(clean_text, value[:50] if isinstance(value, list) else [value]))
    kept = dict.fromkeys(BY.sub("", name) for name in names if "/" not in name and letters(name) not in page.site_names)
    return shorten(", ".join(kept), MAX_AUTHOR) or None
