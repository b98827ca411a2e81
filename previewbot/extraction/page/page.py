"""One parsed page, as rules see it. Each view is worked out on first use, so an unwanted field costs nothing."""

from previewbot.extraction.oembed_result import OEmbed
from previewbot.extraction.page.blocks import Block, read_blocks
from previewbot.extraction.page.headings import Outline
from previewbot.extraction.page.layout import Layout
from previewbot.extraction.page.lazy import once
from previewbot.extraction.page.overrides import Overrides
from previewbot.extraction.page.site_names import signatures
from previewbot.extraction.page.structured import PRODUCT_TYPES, product_around, types_of
from previewbot.extraction.page.vicinity import Vicinity
from previewbot.extraction.results import Answer


class Page(Outline):
    def __init__(
        self, html: str | bytes, url: str, tuning: Overrides, answer: Answer | None = None, oembed: OEmbed | None = None
    ) -> None:
        super().__init__(html, url, answer, oembed)
        self.tuning = tuning

    @once
    def signatures(self) -> frozenset[str]:
        """The `letters` of the names in the site's logo, feed and structured data."""
        return signatures(self)

    @once
    def is_product(self) -> bool:
        if works := self.linked_data.works:
            return not types_of(works[0]).isdisjoint(PRODUCT_TYPES)
        if any("product" in kind for kind in self.meta("og:type")) or self.meta("product:price:amount"):
            return True
        if not self.has_microdata_products or self.headline is None:
            return False
        return product_around(self.headline) is not None

    @once
    def has_microdata_products(self) -> bool:
        """Asked of the bytes, and never of an article, because searching the tree is slow."""
        if "article" in self.meta("og:type") or self.meta("article:published_time"):
            return False
        return b"schema.org/Product" in self.source

    @once
    def layout(self) -> Layout:
        return Layout(self.root, self.headline, self.tuning)

    @once
    def blocks(self) -> list[Block]:
        return read_blocks(self.root, self.headline, self.layout)

    @once
    def vicinity(self) -> Vicinity:
        """What stands around the headline or, with none, around the first paragraph."""
        anchor = self.headline
        if anchor is None:
            anchor = next((block.element for block in self.blocks if block.is_paragraph), self.root.find("body"))
        return Vicinity(self.root if anchor is None else anchor)
