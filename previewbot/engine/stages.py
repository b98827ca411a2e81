"""The stages after the page. Each takes the page and the record so far, and returns the facts that it found."""

from collections.abc import Callable, Container, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from previewbot.config import Config
from previewbot.engine.assets import Assets
from previewbot.engine.copies import Copier, with_image
from previewbot.engine.facts import Facts
from previewbot.engine.favicons import FaviconChoice
from previewbot.engine.images import ImageChoice
from previewbot.engine.oembed import OEmbeds
from previewbot.engine.parser import Parser
from previewbot.engine.visit import Page, Visit
from previewbot.items import COPIED_KEYS, Favicon, Image, Preview
from previewbot.media.colours import is_white
from previewbot.net.failures import FetchError
from previewbot.options import Options
from previewbot.workers.jobs import read_screenshot
from previewbot.workers.pool import WorkerPool

Stage = Callable[[Visit, Page, Preview], Coroutine[Any, Any, Facts]]

_INDEPENDENT = ("images", "favicon")
# What a passing fault in each stage can make worse. A theme colour may be derived from a picture.
AT_STAKE = {
    "images": frozenset({"image", "images", "theme_color"}),
    "favicon": frozenset({"favicon", "theme_color"}),
    "colour": frozenset({"theme_color"}),
    "copies": frozenset({"image", "images", "favicon"}),
}


class Stages:
    def __init__(
        self,
        config: Config,
        options: Options,
        assets: Assets,
        workers: WorkerPool,
        parser: Parser,
        oembeds: OEmbeds,
        copier: Copier | None,
    ) -> None:
        self._config = config
        self._options = options
        self._assets = assets
        self._workers = workers
        self._parser = parser
        self._oembeds = oembeds
        self._derives_theme = options.wants("theme_color") and options.theme != "declared"
        wants_images = options.wants("image", "images")
        self.wanted: dict[str, Stage] = {}  # In their order.
        if wants_images:
            self.wanted["images"] = self.choose_images
        if options.wants("favicon"):
            self.wanted["favicon"] = self.choose_favicon
        if wants_images or options.wants("theme_color"):
            self.wanted["colour"] = self.find_colours
        if copier and options.wants(*COPIED_KEYS):
            self.wanted["copies"] = copier.copy

    def ahead(self, page: Page, names: Container[str]) -> dict[str, Stage]:
        """The work of these stages that depends on no earlier one."""
        work = {name: stage for name, stage in self.wanted.items() if name in _INDEPENDENT and name in names}
        lacks_colour = self._options.wants("theme_color") and not page.found.theme_color
        if "colour" in names and lacks_colour and page.found.manifest:
            work["manifest"] = self._load_manifest
        return work

    async def choose_images(self, visit: Visit, page: Page, record: Preview) -> Facts:
        only_first = not self._options.wants("images")
        choice = ImageChoice(visit, page, self._assets, self._config.image_limit, only_first=only_first)
        return await choice.choose(self._oembeds, self._parser)

    async def choose_favicon(self, visit: Visit, page: Page, record: Preview) -> Facts:
        colour = self._derives_theme and not record.theme_color
        return await FaviconChoice(visit, page, self._assets, self._config.favicon_size, colour=colour).choose()

    async def find_colours(self, visit: Visit, page: Page, record: Preview) -> Facts:
        """The image's dominant colour, and a theme colour for a page that declares none."""
        facts = Facts()
        if record.image:
            colour = await self._colour_of(visit, page, record.image)
            facts.values |= with_image(record, replace(record.image, color=colour))
        if self._options.wants("theme_color") and not record.theme_color:
            rules = {"manifest": self._manifest_colour}
            if self._derives_theme:
                rules |= {"page": self._page_colour, "favicon": self._favicon_colour, "image": self._image_colour}
            for source, rule in rules.items():
                if colour := await rule(visit, page, record, facts):
                    facts.values["theme_color"] = colour
                    facts.sources["theme_color"] = source
                    break
        return facts

    async def _load_manifest(self, visit: Visit, page: Page, record: Preview) -> Facts:
        """The colour stage then finds it in the cache."""
        await self._assets.manifest(visit, page, Facts())
        return Facts()

    async def _manifest_colour(self, visit: Visit, page: Page, record: Preview, facts: Facts) -> str | None:
        manifest = await self._assets.manifest(visit, page, facts)
        return manifest.theme_color if manifest else None

    async def _page_colour(self, visit: Visit, page: Page, record: Preview, facts: Facts) -> str | None:
        return await self._workers.run(read_screenshot, page.screenshot) if page.screenshot else None

    async def _favicon_colour(self, visit: Visit, page: Page, record: Preview, facts: Facts) -> str | None:
        favicon = record.favicon
        if "favicon" not in self.wanted:  # Then nothing has looked for it yet.
            favicon = facts.take_warnings(await self.choose_favicon(visit, page, record)).get("favicon")
        colour = await self._colour_of(visit, page, favicon)
        return None if colour and is_white(bytes.fromhex(colour[1:])) else colour  # An icon made for dark tabs.

    async def _image_colour(self, visit: Visit, page: Page, record: Preview, facts: Facts) -> str | None:
        image = record.image
        if "images" not in self.wanted:
            image = facts.take_warnings(await self.choose_images(visit, page, record)).get("image")
        return await self._colour_of(visit, page, image)

    async def _colour_of(self, visit: Visit, page: Page, picture: Image | Favicon | None) -> str | None:
        with suppress(FetchError):
            if isinstance(picture, Favicon):
                return (await self._assets.icon(visit, page, picture.url, colour=True)).color
            if picture:
                return (await self._assets.picture(visit, page, picture.url, colour=True)).picture.color
        return None
