"""Which feeds a run writes, and in what format and mode."""

from pathlib import PurePosixPath
from typing import Any

from scrapy.settings import BaseSettings

DEFAULT_FEED = "feeds/preview-%(run_id)s.jsonl"
_APPENDING_SCHEMES = ("file", "s3", "stdout")


def format_of(uri: str) -> str:
    return PurePosixPath(uri.removesuffix(".gz")).suffix.removeprefix(".")


def with_format(target: str) -> str:
    """Spell out the format of a -o target, where Scrapy would not find it."""
    if target == "-":
        return "-:jsonl"
    return f"{target}:{format_of(target) or 'jsonl'}" if target.endswith(".gz") else target


def complete_feeds(settings: BaseSettings, *, default: bool) -> None:
    """The default feed is not in settings.py, because -O would add to it."""
    feeds: dict[str, Any] = {str(uri): dict(options) for uri, options in settings.getdict("FEEDS").items()}
    if default and not feeds:
        batched = settings.getint("FEED_EXPORT_BATCH_ITEM_COUNT")
        feeds[DEFAULT_FEED.replace(".", "-%(batch_id)05d.") if batched else DEFAULT_FEED] = {}
    for uri, options in feeds.items():
        options.setdefault("format", format_of(uri))
        if not (settings["FEED_MODE"] or "overwrite" in options):
            appends = "://" not in uri or uri.partition(":")[0] in _APPENDING_SCHEMES
            options.setdefault("mode", "append" if appends else "overwrite")
        options["uri_template"] = uri
    settings.delete("FEEDS", priority=100)
    settings.set("FEEDS", feeds, priority="cmdline")
