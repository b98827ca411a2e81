"""What the commands share: errors as one sentence, the exit status, and running the spider."""

import argparse
import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand
from scrapy.exceptions import UsageError

from previewbot.console.logs import harmless, say
from previewbot.console.summary import summarise
from previewbot.errors import RunError
from previewbot.feeds.targets import with_format
from previewbot.items import Preview
from previewbot.tally import Tally

if TYPE_CHECKING:
    from scrapy import Spider

    from previewbot.links import LinkSource


class PlainCommand(ScrapyCommand):
    """Scrapy imports every command at each start, so `execute` imports what it needs."""

    requires_crawler_process = False

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        raise NotImplementedError

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy passes unknown options on as if they were arguments.
        if unknown := [word for word in args if word[:1] == "-" and word != "-" and " " not in word]:
            raise UsageError(f"unrecognized option {unknown[0]}", print_help=False)
        try:
            self.execute(args, opts)
        except RunError as error:
            self.complain(error)
        except KeyboardInterrupt:
            self.complain(RunError("Interrupted."))

    def complain(self, error: RunError) -> None:
        print(harmless(f"previewbot: {error}"), file=sys.stderr)
        self.exitcode = self.exitcode or error.exit_status


class CrawlingCommand(PlainCommand, BaseRunSpiderCommand):
    requires_crawler_process = True

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        opts.output = [with_format(target) for target in opts.output or ()]
        opts.overwrite_output = [with_format(target) for target in opts.overwrite_output or ()]
        super().process_options(args, opts)

    def crawl(
        self,
        arguments: dict[str, Any],
        *,
        spider: "str | type[Spider]" = "preview",
        links: "LinkSource | None" = None,
        store: object = None,
        default_feed: bool = True,
        time_limit: float | None = None,
        summary: bool = True,
        on_record: Callable[[Preview], None] | None = None,
    ) -> Tally:
        """Run the spider to its end, print the summary and set the exit status."""
        assert self.crawler_process
        tally = Tally()
        given = {"_tally": tally, "_links": links, "_store": store, "_time_limit": time_limit}
        crawler = self.crawler_process.create_crawler(spider)
        if on_record:
            crawler.signals.connect(on_record, signals.item_scraped)
        task: Any = self.crawler_process.crawl(crawler, **arguments | given, _default_feed=default_feed)
        # Start-up's objects live for ever, and a link leaves few cycles behind.
        gc.freeze()
        gc.set_threshold(20_000)
        self.crawler_process.start()
        if task.done() and not task.cancelled():
            task.result()  # Raises what stopped the spider from starting.
        if summary and (tally.done or not tally.errors):
            say("\n".join(summarise(tally)), crawler.settings)
        for problem in tally.problems:
            self.complain(problem)
        return tally
