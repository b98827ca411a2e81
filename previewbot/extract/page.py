"""One parsed page, as rules see it. Each view is worked out on first use, so an unwanted field costs nothing."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, islice

from lxml import etree

from previewbot.extract.blocks import Block, read_blocks
from previewbot.extract.cleaning import clean_text, clean_url, letters
from previewbot.extract.headings import MAX_HEADINGS, Heading, find_headline, heading
from previewbot.extract.layout import Layout
from previewbot.extract.lazy import once, regex
from previewbot.extract.parsing import Element, as_utf8, parse
from previewbot.extract.results import Answer, OEmbed
from previewbot.extract.site_names import declared_names, signatures
from previewbot.extract.structured import LinkedData, aliased_open_graph
from previewbot.extract.tuning import Tuning
from previewbot.urls import Url, parse_url

MAX_TAGS = 20_000  # Of <meta>, <link> and their like, wherever they stand.
MAX_ELEMENTS = 20_000  # Bylines and lead pictures are looked for among the first elements only.

_HOME_PATH = regex(r"(?i)/(?:[a-z]{2}(?:[-_][a-z]{2})?(?:/|$))?(?:(?:index|default|home)(?:\.[a-z]{3,5})?/?)?")
_HOME_QUERY = regex(r"\??(?:(?:utm_\w+|ref|source|fbclid|gclid|lang|hl|locale|from)=[^&]*(?:&|$))*")
_ITEMPROPS = etree.XPath("descendant::*/@itemprop")


def is_home(url: Url) -> bool:
    """`/`, `/index.html` and `/en/` are the home page; `/?p=12` is not."""
    return bool(_HOME_PATH.fullmatch(url.path) and _HOME_QUERY.fullmatch(url.query))


class Page:
    def __init__(
        self, html: str | bytes, url: str, tuning: Tuning, answer: Answer | None = None, oembed: OEmbed | None = None
    ) -> None:
        self.url, self.tuning, self.answer, self.oembed = parse_url(url), tuning, answer, oembed or OEmbed()
        self.source = as_utf8(html, answer.headers.get("content-type") if answer else None)
        self.root = parse(self.source)
        self.tags: dict[str, list[Element]] = {
            tag: [] for tag in ("meta", "link", "script", "base", "title", "h1", "h2", "time")
        }
        for element in islice(self.root.iter(*self.tags), MAX_TAGS):
            self.tags[element.tag].append(element)
        self._headings: dict[str, list[Heading]] = {}

    def meta(self, *keys: str) -> list[str]:
        """The contents of the meta tags with these lower-case names, in the order of the names."""
        return [content for key in keys for content in self._meta_by_key.get(key, ())]

    def links(self, rel: str) -> list[Element]:
        """The <link> elements that have this word in their `rel`."""
        return [link for words, link in self._links if rel in words and rel in words.split()]

    def resolve(self, value: object) -> Url | None:
        return clean_url(value, self._base)

    def labelled(self, *words: str) -> list[Element]:
        """The elements that have one of these words anywhere in their class (or, with none, their id)."""
        labels, ends = self._labels
        found = set()
        for word in words:
            at = -1
            while (at := labels.find(word, at + 1)) >= 0:
                found.add(bisect(ends, at))
        return [self.elements[number] for number in sorted(found)]

    def itemprops(self, name: str) -> Iterator[Element]:
        """The elements that carry this microdata property, named in lower case."""
        return (element for names, element in self._itemprops if name in names)

    def headings(self, level: str) -> list[Heading]:
        """The first of the "h1" or the "h2" elements."""
        if level not in self._headings:
            self._headings[level] = [heading(element) for element in self.tags[level][:MAX_HEADINGS]]
        return self._headings[level]

    def distance(self, element: Element) -> int:
        """How many elements after the headline this one stands; negative before it."""
        return self._numbers.get(element, MAX_ELEMENTS) - self.start

    @once
    def metas(self) -> list[tuple[str, str]]:
        """Every (lower-case name, content), in the page's order, which ties og:image:alt to its og:image."""
        found = []
        for tag in self.tags["meta"]:
            if content := tag.get("content") or tag.get("value"):
                name, key = tag.get("name"), tag.get("property")
                if key:
                    found += [(each, content) for each in key.lower().split()[:4]]
                if name and name != key:
                    found.append((name.strip().lower(), content))
        if not any(key == "og:title" for key, _ in found):
            found += aliased_open_graph(self.root)
        return found

    @once
    def linked_data(self) -> LinkedData:
        return LinkedData(script for script in self.tags["script"] if "ld+json" in (script.get("type") or "").lower())

    @once
    def is_home(self) -> bool:
        return self.url is not None and is_home(self.url)

    @once
    def titles(self) -> list[str]:
        """The text of the <title> elements. Inline SVG has them too."""
        own = (title for title in self.tags["title"][:50] if next(title.iterancestors("svg", "math"), None) is None)
        return [text for title in own if (text := clean_text(title.text))]

    @once
    def site_names(self) -> frozenset[str]:
        """The `letters` of what the site calls itself, and of its host with and without the suffix."""
        return declared_names(self)

    @once
    def signatures(self) -> frozenset[str]:
        """The `letters` of the names in the site's logo, feed and structured data."""
        return signatures(self)

    @once
    def headline(self) -> Element | None:
        """The heading at which the page's own content begins."""
        return find_headline(self)

    @once
    def layout(self) -> Layout:
        return Layout(self.root, self.headline, self.tuning)

    @once
    def blocks(self) -> list[Block]:
        return read_blocks(self.root, self.headline, self.layout)

    @once
    def elements(self) -> list[Element]:
        return list(islice(self.root.iter(), MAX_ELEMENTS))

    @once
    def start(self) -> int:
        """Where the content begins in `elements`."""
        anchor = self.headline
        if anchor is None:
            anchor = next((block.element for block in self.blocks if block.is_paragraph), None)
        return self._numbers.get(anchor, 0)

    @once
    def _meta_by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for key, content in self.metas:
            by_key.setdefault(key, []).append(content)
        return by_key

    @once
    def _links(self) -> list[tuple[str, Element]]:
        return [(rel.lower(), link) for link in self.tags["link"] if (rel := link.get("rel")) and rel != "stylesheet"]

    @once
    def _base(self) -> Url | None:
        href = next((base.get("href") for base in self.tags["base"] if base.get("href") is not None), None)
        return clean_url(href, self.url) or self.url

    @once
    def _numbers(self) -> dict[Element, int]:
        return dict(zip(self.elements, range(MAX_ELEMENTS), strict=False))

    @once
    def _labels(self) -> tuple[str, list[int]]:
        """All labels in one string, which str.find searches far faster than a loop could, and where each ends."""
        labels = [(element.get("class") or element.get("id") or "").lower() for element in self.elements]
        return "".join(labels), list(accumulate(map(len, labels)))

    @once
    def _itemprops(self) -> list[tuple[list[str], Element]]:
        values: Element = _ITEMPROPS(self.root)
        return [(value.lower().split(), value.getparent()) for value in values[:1000]]
