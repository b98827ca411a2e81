"""Setting a crawler up for our spider, in this project or in another, and running it to its end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import BaseSettings, default_settings

from previewbot import settings as project
from previewbot.config import raise_file_limit
from previewbot.crawl.tally import Outcome, Tally
from previewbot.errors import UsageError
from previewbot.items import Link
from previewbot.links import LinkSource
from previewbot.system import batch_scheduling, tune_memory

_FOR_THE_WHOLE_PROCESS = ("BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE", "ASYNCIO_EVENT_LOOP", "LOG_")
REFUSED = {
    "JOBDIR": "JOBDIR loses links when a run is killed; resume with -a store=FILE instead.",
    "DOWNLOAD_HANDLERS": "DOWNLOAD_HANDLERS cannot be changed, because the address policy lives in the handler.",
    "ITEM_PROCESSOR": "ITEM_PROCESSOR cannot be changed, because ours sees to it that every link has a record.",
}
# Bases, so that a user's -s adds to them.
_COMPONENTS = {
    "ITEM_PROCESSOR": "previewbot.crawl.components.GuardedPipelines",
    "DOWNLOADER": "previewbot.crawl.components.HandoffDownloader",
    # net/ does the work of the stock middlewares and of AutoThrottle, and reads their settings.
    "DOWNLOADER_MIDDLEWARES_BASE": {"scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900},
    "SPIDER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.corestats.CoreStats": 0,
        "scrapy.extensions.memusage.MemoryUsage": 0,
        "previewbot.feeds.export.CheckedFeedExporter": 0,
    },
    "FEED_EXPORTERS_BASE": default_settings.FEED_EXPORTERS_BASE
    | dict.fromkeys(("jsonl", "jsonlines", "jl", "ndjson"), "previewbot.feeds.formats.JsonLinesExporter")
    | {"csv": "previewbot.feeds.formats.CsvExporter", "xml": "previewbot.feeds.formats.XmlExporter"},
    "FEED_STORAGES_BASE": default_settings.FEED_STORAGES_BASE
    | dict.fromkeys(("", "file"), "previewbot.feeds.local.FileStorage")
    | {"stdout": "previewbot.feeds.local.StdoutStorage", "s3": "previewbot.feeds.s3.S3Storage"},
}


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
    on_explanation: Callable[[Link, dict[str, Any]], None] | None = None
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
    tune_memory()
    with batch_scheduling():
        process.start()
    if task.done() and not task.cancelled():
        error = task.exception()
        if error and isinstance(error.__cause__ or error, ImportError | NameError):
            raise UsageError(str(error))  # A pipeline or an extension that is not where the settings say.
        task.result()
    return launch.tally


def add_defaults(settings: BaseSettings) -> None:
    """Below those of the project and the command line."""
    ours: dict[str, Any] = {
        name: value
        for name, value in vars(project).items()
        if name.isupper() and not name.startswith(_FOR_THE_WHOLE_PROCESS)
    }
    for name, value in (ours | _COMPONENTS).items():
        if (settings.getpriority(name) or 0) == 0:
            settings.set(name, value, priority="addon")


def protect_the_run(settings: BaseSettings) -> None:
    """Raises UsageError for the settings that cannot work."""
    for name, reason in REFUSED.items():
        if (settings[name] or None) != _COMPONENTS.get(name):
            raise UsageError(reason)
    # No response reaches them, and one that held a record back would leave its link unfinished.
    settings.delete("SPIDER_MIDDLEWARES", priority=100)
    settings.set("SPIDER_MIDDLEWARES", {})
    # With TWISTED_REACTOR_ENABLED off, Scrapy replaces the base handlers by its own.
    handlers = project.DOWNLOAD_HANDLERS_BASE | {"ftp": None, "ftps": None}
    settings.set("DOWNLOAD_HANDLERS", handlers, priority="cmdline")
