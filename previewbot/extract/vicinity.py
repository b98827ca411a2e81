"""The elements around a page's headline, where its byline, date and lead picture stand."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, chain, islice

from previewbot.extract.lazy import once
from previewbot.extract.parsing import Element

REACH_BEFORE, REACH_AFTER = 80, 320  # In elements. The rest of a page is mostly menus, comments and teasers.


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
        """The elements that have one of these words anywhere in their class or, with none, their id."""
        labels, ends = self._labels
        found = set()
        for word in words:
            at = -1
            while (at := labels.find(word, at + 1)) >= 0:
                found.add(bisect(ends, at))
        return [self._elements[number] for number in sorted(found)]

    def itemprops(self, name: str) -> list[Element]:
        """The elements that carry this microdata property, named in lower case."""
        return [element for names, element in self._itemprops if name in names]

    @once
    def _distances(self) -> dict[Element, int]:
        return dict(zip(self._elements, range(-self._start, REACH_AFTER), strict=False))

    @once
    def _labels(self) -> tuple[str, list[int]]:
        """All labels in one string, which str.find searches far faster than a loop could, and where each ends."""
        labels = [(element.get(b"class") or element.get(b"id") or "").lower() for element in self._elements]
        return "".join(labels), list(accumulate(map(len, labels)))

    @once
    def _itemprops(self) -> list[tuple[list[str], Element]]:
        return [(names.lower().split(), element) for element in self._elements if (names := element.get(b"itemprop"))]


def _following(anchor: Element) -> Iterator[Iterator[Element]]:
    yield anchor.iter()
    for element in chain([anchor], anchor.iterancestors()):
        for sibling in element.itersiblings():
            yield sibling.iter()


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
