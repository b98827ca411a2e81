"""Pages that speak only of their site, as a video site's page does for a video that it will not show."""

from collections.abc import Iterable

from previewbot.extraction.fields.title_parts import title_parts
from previewbot.extraction.page.cleaning import clean_text, letters, text_of
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.rules import json_ld


def is_generic(page: Page) -> bool:
    """An inner page with no title beyond its site's name, and no preview tags of its own."""
    tagged = _texts(page.meta("og:title", "twitter:title")[:10])
    if page.is_home or any(_own_parts(title, page) for title in tagged):
        return False
    # Under a tag that gives the site's name as the title, the other tags are the site's too.
    if not tagged and _texts(page.meta("og:description", "twitter:description", "og:image", "twitter:image")[:10]):
        return False
    if page.title and _own_parts(page.title, page) and not _is_name_and_motto(page.title, page):
        return False
    return not any(_own_parts(name, page) for name in _texts(json_ld("headline", "name")(page)))


def _texts(values: Iterable[str]) -> list[str]:
    return [text for text in map(clean_text, values) if text]


def _own_parts(title: str, page: Page) -> list[str]:
    return [part for part in title_parts(title) if letters(part) not in page.site_names]


def _is_name_and_motto(title: str, page: Page) -> bool:
    """What follows the site's name is its motto, unless a heading repeats it or the page has text of its own."""
    first, *rest = map(letters, title_parts(title))
    if first not in page.site_names:
        return False
    headings = (letters(text_of(heading)) for heading in page.tags["h1"][:10] + page.tags["h2"][:10])
    return not any(heading in rest for heading in headings) and not any(block.is_paragraph for block in page.blocks)
