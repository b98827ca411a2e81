"""What our spider needs of its crawler's settings, in this project or in another."""

from typing import Any

from scrapy.settings import BaseSettings, default_settings

from previewbot import settings as project
from previewbot.errors import UsageError

_FOR_THE_WHOLE_PROCESS = ("BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE", "ASYNCIO_EVENT_LOOP", "LOG_")
_REFUSED = {
    "JOBDIR": "JOBDIR loses links when a run is killed; resume with -a store=FILE instead.",
    "DOWNLOAD_HANDLERS": "DOWNLOAD_HANDLERS cannot be changed, because the address policy lives in the handler.",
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
    | {"csv": "previewbot.feeds.formats.CsvExporter"},
    "FEED_STORAGES_BASE": default_settings.FEED_STORAGES_BASE
    | dict.fromkeys(("", "file"), "previewbot.feeds.local.FileStorage")
    | {"stdout": "previewbot.feeds.local.StdoutStorage", "s3": "previewbot.feeds.s3.S3Storage"},
}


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
    for name, reason in _REFUSED.items():
        if settings[name]:
            raise UsageError(reason)
    if settings["ITEM_PROCESSOR"] != _COMPONENTS["ITEM_PROCESSOR"]:
        raise UsageError("ITEM_PROCESSOR cannot be changed, because ours sees to it that every link has a record.")
    # No response reaches them, and one that held a record back would leave its link unfinished.
    settings.delete("SPIDER_MIDDLEWARES", priority=100)
    settings.set("SPIDER_MIDDLEWARES", {})
    # With TWISTED_REACTOR_ENABLED off, Scrapy replaces the base handlers by its own.
    handlers = project.DOWNLOAD_HANDLERS_BASE | {"ftp": None, "ftps": None}
    settings.set("DOWNLOAD_HANDLERS", handlers, priority="cmdline")
