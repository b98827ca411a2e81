"""A page's visible text, cut into the blocks that a reader would call paragraphs."""

from dataclasses import dataclass
from itertools import islice

from lxml import etree

from previewbot.extraction.page.cleaning import MAX_TEXT, NOT_TEXT, weight
from previewbot.extraction.page.layout import Layout, Region, is_hidden
from previewbot.extraction.page.parsing import BLOCK_TAGS, Element

MAX_STEPS = 40_000
ENOUGH_PARAGRAPHS = 4  # After the headline. No later one can be the first.
PARAGRAPH_LENGTH = 70
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_MENUS = frozenset({"ul", "header", "div", "aside"})
_INLINE = frozenset({"span", "i", "em", "b", "small"})
_SKIPPED = NOT_TEXT | {"nav", "dialog"}


@dataclass(slots=True)
class Block:
    element: Element  # The nearest block element around the text.
    text: str
    length: int  # In Latin letters; see cleaning.weight.
    link_density: float
    region: Region
    before_headline: bool
    follows_headline: bool  # With no other text between them.
    rank: int  # How many real paragraphs precede it, on its side of the headline.

    @property
    def is_paragraph(self) -> bool:
        """Running text outside the page's furniture."""
        return (
            self.length >= PARAGRAPH_LENGTH
            and self.link_density < 0.5
            and not self.region.furniture
            and self.element.tag not in HEADINGS
        )


def read_blocks(root: Element, headline: Element | None, layout: Layout) -> list[Block]:
    reader = _Reader(root, headline, layout)
    reader.read()
    return reader.blocks


class _Reader:
    def __init__(self, root: Element, headline: Element | None, layout: Layout) -> None:
        self.root = root
        self.headline = headline
        self.layout = layout
        self.blocks: list[Block] = []
        self.open = [root]  # The block elements around the text that is being read.
        self.previous = root
        self.pieces: list[str] = []
        self.linked = self.rank = 0
        self.before_headline = headline is not None

    def read(self) -> None:
        walk: Element = etree.iterwalk(self.root, events=("start", "end"))
        links = 0
        after_break = False
        for event, element in islice(walk, MAX_STEPS):
            tag = element.tag
            if event == "start":
                if tag in BLOCK_TAGS:
                    self.end_block()
                    self.open.append(element)
                    if element is self.headline:
                        self.before_headline = False
                        self.rank = 0
                    elif self.rank >= ENOUGH_PARAGRAPHS and not self.before_headline:
                        return
                elif tag == "a":
                    links += "href" in element.attrib
                elif tag == "br":
                    if after_break:  # Two in a row are the oldest way to end a paragraph.
                        self.end_block()
                    after_break = True
                    self.pieces.append(" ")
                if (
                    tag in _SKIPPED
                    or (tag in _INLINE and is_hidden(element))
                    or (tag in _MENUS and self.is_menu(element))
                ):
                    walk.skip_subtree()
                    continue
                text = element.text
                if text and text.startswith("[email"):
                    text = _email_address(element)
            else:
                if tag in BLOCK_TAGS:
                    self.end_block()
                    self.open.pop()
                elif tag == "a":
                    links -= "href" in element.attrib
                text = element.tail
            if text and not text.isspace():
                after_break = False
                self.pieces.append(text)
                self.linked += len(text.strip()) if links else 0
            elif text and self.pieces:
                self.pieces.append(" ")
        self.end_block()

    def is_menu(self, element: Element) -> bool:
        """Menus are most of a page's elements, so they are passed over unread."""
        if not self.before_headline:
            return element.tag == "ul" and self.layout.is_aside(element)
        region = self.layout.region(element)
        return region.shared < region.depth and (region.furniture or region.hidden or element.tag == "ul")

    def end_block(self) -> None:
        if not self.pieces:
            return
        text = " ".join("".join(self.pieces).lstrip()[:MAX_TEXT].split())
        linked = self.linked
        self.linked = 0
        self.pieces = []
        element = self.open[-1]
        previous = self.previous
        self.previous = element
        if not text or (linked >= len(text) and len(text) < 40):
            return
        region = self.layout.region(element)
        if not region.hidden:
            density = min(1, linked / len(text))
            follows = previous is self.headline and element is not previous
            block = Block(element, text, weight(text), density, region, self.before_headline, follows, self.rank)
            self.blocks.append(block)
            self.rank += block.is_paragraph


def _email_address(element: Element) -> str:
    """What a browser shows in place of Cloudflare's "[email protected]". The first byte is the key to the rest."""
    try:
        key, *rest = bytes.fromhex(element.get("data-cfemail", "")[:600])
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in rest).decode(errors="replace")
