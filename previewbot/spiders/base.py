"""A run: its arguments, its input, its tally and how it ends. Subclasses say how links become records."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler

from previewbot.config import Config
from previewbot.console.progress import show_progress
from previewbot.errors import RunError, WrongCall
from previewbot.feeds.targets import complete_feeds
from previewbot.flow.intake import read_batches
from previewbot.items import Link, Preview
from previewbot.links import LinkSource, open_links, text_links
from previewbot.options import Options
from previewbot.tally import Tally


class LinkSpider(Spider):
    @classmethod
    def from_crawler(cls, crawler: Crawler, *_: Any, **arguments: Any) -> Self:
        """Arguments that begin with an underscore are not the user's: Scrapyd's, or objects from a command."""
        spider = super().from_crawler(crawler)
        spider.prepare({name: value for name, value in arguments.items() if name[:1] != "_"}, arguments)
        return spider

    def prepare(self, arguments: dict[str, str], given: dict[str, Any]) -> None:
        self.options, self.config = Options.parse(arguments), Config.from_settings(self.settings)
        self.run_id = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + secrets.token_hex(4)
        self.tally: Tally = given.get("_tally") or Tally()
        self._links: LinkSource | None = given.get("_links")
        self._time_limit: float | None = given.get("_time_limit")
        inputs = [self._links, self.options.urls, self.options.text]
        if len(inputs) - inputs.count(None) != 1:
            raise WrongCall("Give one input: -a urls=FILE (- for standard input) or -a text=TEXT.")
        complete_feeds(self.settings, default=given.get("_default_feed", True))

    async def start(self) -> AsyncIterator[Any]:
        """Records go to the pipelines through `publish`, whose end tells when a link may be forgotten."""
        with show_progress(self.tally, self.settings):
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._time_limit):
                        await self.preview_all(self._batches())
                self.tally.finished = True
            except* RunError as failures:
                self.abort(_first(failures))
            except* OSError as failures:
                self.abort(RunError(f"The run cannot go on: {_first(failures)}."))
        return
        yield

    async def preview_all(self, batches: AsyncIterator[list[Link]]) -> None:
        raise NotImplementedError

    async def publish(self, record: Preview) -> None:
        """Through the pipelines and into the feeds."""
        await self.crawler.engine.scraper.start_itemproc_async(record, response=None)

    def abort(self, error: RunError) -> None:
        """End the run, storing what is finished."""
        self.tally.add_error(error)
        self._closing = asyncio.ensure_future(self.crawler.engine.close_spider_async(reason="error", error=True))

    def closed(self, reason: str) -> None:
        for status, count in self.tally.statuses.items():
            self.crawler.stats.set_value(f"previewbot/status/{status}", count)
        for why, count in self.tally.skipped.items():
            self.crawler.stats.set_value(f"previewbot/skipped/{why}", count)

    async def _batches(self) -> AsyncIterator[list[Link]]:
        try:
            async for batch in read_batches(self._open_links, self.options.shard, self.tally):
                yield batch
        except RunError as error:  # The links that came before the damage still get their records.
            self.tally.add_error(error)

    def _open_links(self) -> LinkSource:
        options = self.options
        if self._links is not None:
            return self._links
        if options.urls is None:
            return text_links(options.text or "")
        columns = {"url_column": options.url_column, "id_column": options.id_column}
        return open_links(options.urls, **columns, max_line=self.config.max_line_bytes)


def _first(error: Any) -> Any:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
