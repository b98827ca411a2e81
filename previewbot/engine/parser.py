"""Having a worker read a page's markup."""

from dataclasses import replace

from previewbot.config import Config
from previewbot.engine.facts import Facts
from previewbot.engine.visit import Page
from previewbot.extraction import Answer, Extraction, OEmbed
from previewbot.net.body import Body
from previewbot.options import Options
from previewbot.urls import Url
from previewbot.workers.jobs import read_page
from previewbot.workers.pool import WorkerCrash, WorkerPool

_HARMLESS_BYTES = 2**16


class Parser:
    def __init__(self, config: Config, options: Options, workers: WorkerPool) -> None:
        self._config = config
        self._fields = options.fields
        self._workers = workers

    async def parse(
        self,
        url: Url,
        body: Body,
        answer: Answer | None,
        facts: Facts,
        *,
        oembed: OEmbed | None = None,
        body_images: bool = False,
    ) -> Extraction:
        arguments = str(url), answer, self._fields, self._config.tuning, oembed, body_images
        try:
            found, cut = await self._workers.run(read_page, body, self._config.max_page_bytes, *arguments)
        except WorkerCrash:  # libxml2 takes quadratic time over some markup.
            found, cut = await self._workers.run(read_page, body, _HARMLESS_BYTES, *arguments)
        if cut:
            facts.warn("The page was too long or too slow, and was previewed from its beginning.")
        return found

    async def parse_again(self, page: Page, *, oembed: OEmbed | None = None, body_images: bool = False) -> Page:
        found = await self.parse(page.url, page.body, page.answer, Facts(), oembed=oembed, body_images=body_images)
        return replace(page, found=found)
