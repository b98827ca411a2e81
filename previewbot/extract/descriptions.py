"""The description: what the page declares, else its first real paragraph."""

from collections.abc import Iterator

from previewbot.extract.blocks import HEADINGS, Block
from previewbot.extract.cleaning import clean_prose
from previewbot.extract.layout import label_of
from previewbot.extract.page import Page
from previewbot.extract.rules import Graders, Rules, first_usable, json_ld, meta, oembed, ranked
from previewbot.text import shorten

MAX_DECLARED = 1000
MAX_BODY = 300
MIN_LENGTH = 25
MIN_SCORE = 0.02  # Below this, no description is better than the best block.

_SENTENCE_ENDS = tuple('.!?…。！？؟।"”“»)')


def length(block: Block, page: Page) -> float:
    """Full marks from about one sentence on, so that a longer paragraph does not beat an earlier one."""
    return min(1, block.length / 90) ** 2


def position(block: Block, page: Page) -> float:
    return (0.15 if block.before_headline else 1) * 0.6**block.rank


def link_density(block: Block, page: Page) -> float:
    return min(1, 1.35 * (1 - block.link_density)) ** 2


def labels(block: Block, page: Page) -> float:
    """The class and id of the block and its ancestors."""
    if block.place.furniture:
        return 0.015
    near = f"{label_of(block.element)} {label_of(block.element.getparent())}" if block.place.depth else ""
    if page.tuning.pattern("small_print").search(near):
        return 0.15
    if page.tuning.pattern("lead").search(near):
        return 1.6
    return 1 if block.place.content else 0.55


def tag(block: Block, page: Page) -> float:
    element = block.element
    if element is page.headline or element.tag == "h1":
        return 0
    if element.tag in ("figcaption", "caption", "address", "pre") or (
        block.place.depth and element.getparent().tag in ("figcaption", "figure")
    ):
        return 0.1
    return 0.6 if element.tag in HEADINGS or element.tag == "li" else 1


def wording(block: Block, page: Page) -> float:
    """Sentences, and not the ones that every page of a site carries."""
    if block.length < 400 and page.tuning.pattern("boilerplate").search(block.text.lower()):
        return 0.015
    return 1 if block.length > 160 or block.text.endswith(_SENTENCE_ENDS) else 0.55


GRADERS: Graders[Block] = {
    "length": length,
    "position": position,
    "link_density": link_density,
    "labels": labels,
    "tag": tag,
    "wording": wording,
}


def best_paragraphs(page: Page) -> Iterator[str]:
    blocks = [block for block in page.blocks if block.length >= MIN_LENGTH]
    for score, block in ranked(page, "description", GRADERS, blocks):
        if score >= MIN_SCORE:
            yield shorten(block.text, MAX_BODY)


DESCRIPTION: Rules = {
    "og:description": meta("og:description"),
    "twitter:description": meta("twitter:description"),
    "meta": meta("description", "dc.description", "dcterms.description", "dcterms.abstract", "citation_abstract"),
    "json-ld": json_ld("description"),
    "oembed": oembed("description"),
    "body": best_paragraphs,
}


def find_description(page: Page) -> tuple[str, str] | tuple[None, None]:
    return first_usable(page, "description", DESCRIPTION, _clean)


def _clean(value: object) -> str | None:
    text = clean_prose(value)
    return text and shorten(text, MAX_DECLARED)
