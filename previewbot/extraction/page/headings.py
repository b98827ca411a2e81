"""A page's headings, and which of them is its headline."""

from itertools import islice
from typing import NamedTuple

from previewbot.extraction.page.cleaning import clean_text, letters, text_of
from previewbot.extraction.page.document import Document
from previewbot.extraction.page.lazy import once, regex
from previewbot.extraction.page.parsing import Element
from previewbot.extraction.page.site_names import declared_names

MAX_HEADINGS = 12  # Of each level.

_MASTHEAD = regex(r"(?i)logo|brand|(?:site|blog)[-_]?(?:title|name|description)|(?:menu|nav|navbar|book|wiki)[-_]title")


class Heading(NamedTuple):
    element: Element
    text: str
    letters: str


def heading(element: Element) -> Heading:
    text = text_of(element, 30)[:400]
    return Heading(element, text, letters(text))


class Outline(Document):
    """A document with its headings, told apart from the site's name."""

    @once
    def site_names(self) -> frozenset[str]:
        """The `letters` of what the site calls itself, and of its host with and without the suffix."""
        return declared_names(self)

    @once
    def h1s(self) -> list[Heading]:
        return [heading(element) for element in self.tags["h1"][:MAX_HEADINGS]]

    @once
    def h2s(self) -> list[Heading]:
        return [heading(element) for element in self.tags["h2"][:MAX_HEADINGS]]

    def is_masthead(self, found: Heading) -> bool:
        """Many themes give the h1 to the site's name, as a link to the home page."""
        if found.letters in self.site_names:
            return True
        element, parent = found.element, found.element.getparent()
        if _MASTHEAD.search(
            " ".join(each.get(name, "")[:100] for each in (element, parent) for name in ("class", "id"))
        ):
            return True
        link = parent if parent.tag == "a" else element.find("a")
        target = self.resolve(link.get("href")) if link is not None else None
        return target is not None and target.path == "/" and not target.query

    @once
    def headline(self) -> Element | None:
        """The heading that repeats most of the title, else the first h1 that is not the masthead."""
        titles = [letters(clean_text(title) or "") for title in (*self.meta("og:title")[:1], self.title)]

        def repeated(headings: list[Heading]) -> list[Heading]:
            found = [each for each in headings if any(_repeats(each.letters, title) for title in titles)]
            return [each for each in found if not self.is_masthead(each)]

        if not (found := repeated(self.h1s)):
            own = [each for each in self.h1s if each.letters and not self.is_masthead(each)]
            # Titles are often reworded for search engines, while a sticky bar or a teaser repeats them to the letter.
            found = (
                [each for each in own if _shares_words(each.text, titles)][:1]
                or repeated(self.h2s)
                or repeated([heading(element) for element in islice(self.root.iter("h3", "h4"), 2 * MAX_HEADINGS)])
                or own[:1]
            )
        return max(found, key=lambda each: len(each.letters)).element if found else None


def _shares_words(text: str, titles: list[str]) -> bool:
    words = [word for word in map(letters, text.split()) if len(word) > 3]
    shared = sum(any(word in title for title in titles) for word in words)
    return len(words) > 3 and 2 <= shared < len(words)


def _repeats(text: str, title: str) -> bool:
    if len(text) > len(title):
        return len(title) >= 12 and title in text
    return len(text) >= max(3, min(len(title) // 4, 15)) and text in title
