"""The elements around a page's headline, where its byline, date and lead picture stand."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice

from previewbot.extraction.page.cleaning import NOT_TEXT
from previewbot.extraction.page.lazy import once
from previewbot.extraction.page.parsing import Element

REACH_BEFORE, REACH_AFTER = 40, 190  # In elements. The rest of a page is mostly menus, comments and teasers.
HEADER_BEFORE, HEADER_AFTER = 25, 45

Line = tuple[str, Element]  # With the element that holds it.


class Vicinity:
    def __init__(self, anchor: Element) -> None:
        before = list(islice(_preceding(anchor), REACH_BEFORE))
        self._start = len(before)
        self._elements = [*reversed(before), *islice(chain.from_iterable(_following(anchor)), REACH_AFTER)]

    def between(self, first: int, last: int) -> list[Element]:
        """The elements at these distances from the headline, in the page's order."""
        return self._elements[max(0, self._start + first) : self._start + last]

    def distance(self, element: Element) -> int | None:
        """How many elements after the headline this one stands; negative before it, None if out of reach."""
        return self._distances.get(element)

    def labelled(self, *words: str) -> list[Element]:
        """The elements that have one of these words anywhere in their class."""
        labels, ends = self._labels
        found = set()
        for word in words:
            at = -1
            while (at := labels.find(word, at + 1)) >= 0:
                found.add(bisect(ends, at))
        return [self._elements[number] for number in sorted(found)]

    def itemprops(self, *names: str) -> list[Element]:
        """The elements that carry one of these microdata properties, named in lower case."""
        return [element for own, element in self._itemprops if not own.isdisjoint(names)]

    @once
    def header_links(self) -> list[Element]:
        return [element for element in self.between(-HEADER_BEFORE, HEADER_AFTER) if element.tag == "a"]

    @once
    def header_lines(self) -> list[Line]:
        """The short runs of text in the article's header: those after the headline, then those before it."""
        lines = short_lines(self.between(0, HEADER_AFTER) + self.between(-HEADER_BEFORE, 0)[::-1])
        return [line for line in lines if line[1].tag != "h1"]

    @once
    def _distances(self) -> dict[Element, int]:
        return dict(zip(self._elements, range(-self._start, REACH_AFTER), strict=False))

    @once
    def _labels(self) -> tuple[str, list[int]]:
        """All classes in one string, which str.find searches far faster than a loop could, and where each ends."""
        labels = [element.get(b"class") or "" for element in self._elements]
        # İ is the one letter that gets longer in lower case.
        return "".join(labels).replace("İ", "I").lower(), list(accumulate(map(len, labels)))

    @once
    def _itemprops(self) -> list[tuple[set[str], Element]]:
        near = self.between(-HEADER_BEFORE, HEADER_AFTER + 20)
        return [(set(names.lower().split()), element) for element in near if (names := element.get(b"itemprop"))]


def short_lines(elements: list[Element]) -> Iterator[Line]:
    for element in elements:
        text = (element.text or "").strip()
        if 1 < len(text) < 150 and element.tag not in NOT_TEXT:
            yield " ".join(text.split()), element
        tail = (element.tail or "").strip()
        if 1 < len(tail) < 150 and element.getparent() is not None:
            yield " ".join(tail.split()), element.getparent()


def _following(anchor: Element) -> Iterator[Iterable[Element]]:
    yield anchor.iter()
    for element in chain([anchor], anchor.iterancestors()):
        for sibling in element.itersiblings():
            yield sibling.iter() if len(sibling) else (sibling,)


def _preceding(anchor: Element) -> Iterator[Element]:
    """The body in reverse."""
    element = anchor
    while element.tag != "body":
        if (previous := element.getprevious()) is not None:
            element = previous
            while len(element):
                element = element[-1]
        elif (element := element.getparent()) is None:
            return
        yield element
