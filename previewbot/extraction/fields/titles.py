"""The title, without the site's name."""

from collections.abc import Iterator
from itertools import islice

from previewbot.extraction.fields.title_parts import says_home, title_parts, trimmed
from previewbot.extraction.page.cleaning import clean_prose, clean_text, letters, text_of
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.rules import Rule, Rules, json_ld, meta, oembed, usable
from previewbot.text import shorten

MAX_TITLE = 300


def headings(level: str) -> Rule:
    def read(page: Page) -> Iterator[str]:
        return (text_of(element) for element in page.tags[level][:50] if not page.layout.region(element).hidden)

    return read


TITLE: Rules = {
    "og:title": meta("og:title"),
    "twitter:title": meta("twitter:title"),
    "title": lambda page: [page.title],
    "citation_title": meta("citation_title", "dc.title"),
    "json-ld": json_ld("headline", "name"),
    "oembed": oembed("title"),
    "h1": headings("h1"),
    "h2": headings("h2"),
}


def find_title(page: Page) -> tuple[str, str] | tuple[None, None]:
    """A title that only names the site goes last on an inner page, as one that says "Home" does on a home page."""
    site_only = home_only = None
    for text, source in usable(page, "title", TITLE, clean_prose):
        title = trimmed(text, page)
        if not clean_text(title):  # The site's name stood beside a template's leftover.
            continue
        found = shorten(_without_additions(title, page), MAX_TITLE), source
        if page.is_home and says_home(title):
            home_only = home_only or found
        elif not page.is_home and _names_the_site(title, source, page):
            site_only = site_only or found
        elif home_only and source in ("h1", "h2") and (name := _site_name(page)):
            return name, home_only[1]  # A home page's first heading is a slogan or a teaser.
        else:
            return found
    if home_only and (name := _site_name(page)):
        return name, home_only[1]
    return site_only or home_only or (None, None)


def _site_name(page: Page) -> str | None:
    name = clean_text(next(iter(page.meta("og:site_name")), None))
    return name and shorten(name, MAX_TITLE)


def _names_the_site(title: str, source: str, page: Page) -> bool:
    """By its name, by differing from a paper's own title, or as a tag that only repeats the end of the <title>."""
    key = letters(title)
    if key in page.site_names:
        return True
    if source == "title":
        papers = [letters(paper[:MAX_TITLE]) for paper in page.meta("citation_title")[:1]]
        return any(paper[:20] not in key and key not in paper for paper in papers)
    if not page.title or page.title == title or not page.title.endswith(title):
        return False
    parts = list(map(letters, title_parts(page.title)))
    headings = [each.letters for each in page.h1s]
    return len(parts) > 1 and parts[-1] == key and parts[0] in headings and key not in headings


def _without_additions(title: str, page: Page) -> str:
    """Words for search engines, as in "Plum Cake Recipe", go if the h1 and the structured data agree on the rest."""
    whole = letters(title)
    if not any(each.letters in whole and each.letters != whole for each in page.h1s):
        return title  # Structured data is costly to read.
    for name in islice(json_ld("headline", "name")(page), 4):
        start = title.lower().find(name.lower()) if len(title) <= 3 * len(name) < 3 * len(title) else -1
        if start >= 0 and any(each.letters == letters(name) for each in page.h1s):
            return title[start : start + len(name)].strip() or title
    return title
