"""Running a spider to its end, in a process that is ours."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase

from previewbot.config import raise_file_limit
from previewbot.crawl.tally import Outcome, Tally
from previewbot.errors import UsageError
from previewbot.items import Link
from previewbot.links import LinkSource


@dataclass(frozen=True, kw_only=True)
class Launch:
    """What a command hands to the spider, beside the user's arguments."""

    tally: Tally = field(default_factory=Tally)
    links: LinkSource | None = None  # In place of a file or a text.
    store: Any = None
    default_feed: bool = True
    time_limit: float | None = None  # Reaching it is a clean end.
    whole_feed: bool = False  # The feed stands for the whole input, so a run that the limit ends replaces none.
    on_record: Callable[[Link, Any, Outcome], None] | None = None  # Gets each item that reached the feeds.
    workers: int | None = None
    scheduler: str | None = None


def run_spider(
    process: CrawlerProcessBase, spider: str | type[Spider], arguments: Mapping[str, Any], launch: Launch
) -> Tally:
    """Raises whatever kept the spider from starting."""
    # Scrapy lets every message be built, and only then drops those below LOG_LEVEL.
    levels = dict.fromkeys(("scrapy", "scrapy-playwright", "previewbot"), process.settings["LOG_LEVEL"])
    if "LOG_LEVELS" in process.settings:  # Since Scrapy 2.20.
        process.settings.set("LOG_LEVELS", levels | process.settings.getdict("LOG_LEVELS"), priority="cmdline")
    raise_file_limit()
    crawler = process.create_crawler(spider)
    task: Any = process.crawl(crawler, **arguments, _launch=launch)
    # Start-up's objects live for ever. Few are left after that, so collections can be rare and yet thorough.
    gc.freeze()
    gc.set_threshold(10_000, 1, 1)
    process.start()
    if task.done() and not task.cancelled():
        error = task.exception()
        if error and isinstance(error.__cause__ or error, ImportError | NameError):
            raise UsageError(str(error))  # A pipeline or an extension that is not where the settings say.
        task.result()
    return launch.tally
