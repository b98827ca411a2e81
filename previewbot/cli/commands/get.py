"""`previewbot get TEXT...`: a link or a few, as cards or as their JSON records."""

import argparse
import sys
from typing import Any

import orjson
from itemadapter import ItemAdapter
from scrapy.exceptions import UsageError as OptionError

from previewbot.cli.base import CrawlingCommand
from previewbot.crawl.summary import describe_left_out
from previewbot.crawl.tally import Outcome
from previewbot.errors import RunError
from previewbot.items import Link, Preview
from previewbot.links import InputLinks, first_link, text_links
from previewbot.logs import say
from previewbot.options import arguments_about


class Command(CrawlingCommand):
    argument_flags = arguments_about("links", "preview")

    def syntax(self) -> str:
        return "[options] TEXT..."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if not args:
            raise OptionError("give a link, or a text that holds one", print_help=False)
        assert self.settings
        self.settings.set("PREVIEW_PROGRESS", False, priority="cmdline")
        links = links_of(args, opts.spargs.get("links"))
        records = {}

        def keep(link: Link, item: Any, _: Outcome) -> None:
            records[link.line, link.position] = ItemAdapter(item).asdict()

        self.crawl(opts.spargs, links=links, default_feed=False, summary=False, on_record=keep)
        if "stdout:" not in self.settings.getdict("FEEDS"):  # Else the feed has printed them.
            for place in sorted(records):
                _show(records[place])
        if links.left_out and sys.stderr.isatty():
            say(describe_left_out(links.left_out), self.settings)


def links_of(words: list[str], mode: str | None) -> InputLinks:
    """Each word is a text of its own, unless some hold no link: then they are a sentence without its quotes."""
    linked = [word for word in words if first_link(word)]
    if linked == words:
        return text_links(*words, every=mode == "all")
    return text_links(" ".join(words), every=mode == "all" or (mode is None and len(linked) > 1))


def _show(record: dict[str, Any]) -> None:
    try:
        if sys.stdout.isatty():
            from previewbot.report.terminal import print_card

            print_card(Preview.from_dict(record))
        else:
            sys.stdout.buffer.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            sys.stdout.buffer.flush()
    except OSError as error:
        raise RunError(f"Cannot write to standard output: {error.strerror}.") from None
