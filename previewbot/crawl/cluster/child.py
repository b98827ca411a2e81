"""A shard's crawl. Its order arrives on its socket; its records, then its report, leave on it."""

import os
import pickle
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson
from itemadapter import ItemAdapter
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from previewbot import config
from previewbot.crawl.cluster.shards import Order, Record, ShardReport, id_of, unpack_links
from previewbot.crawl.running import Launch, run_spider
from previewbot.crawl.tally import Outcome
from previewbot.errors import RunError
from previewbot.items import Link, Preview
from previewbot.logs import redact_all_logs
from previewbot.workers.process import pack, parent_socket, read_pickles

_OWN_SETTINGS = {"FEEDS": {}, "PREVIEW_PROGRESS": False, "LOG_FILE_APPEND": True}
_GRACE_SECONDS = 10


@dataclass
class _Listed:
    links: list[Link]

    def __iter__(self) -> Iterator[Link]:
        return iter(self.links)

    def expected(self) -> int:
        return len(self.links)


def crawl(order: Order, links: list[Link], parent: socket.socket) -> ShardReport:
    def send(link: Link, item: Any, outcome: Outcome) -> None:
        data = item if isinstance(item, Preview) else ItemAdapter(item).asdict()
        with suppress(ConnectionError):
            parent.sendall(pack(Record(id_of(link), orjson.dumps(data, default=str), outcome)))

    config.logger.disabled = True  # The client has given its hints.
    settings = Settings()
    settings.setmodule(order.settings_module, priority="project")
    settings.set("PREVIEW_PARSERS", 1, priority="project")  # The other shards fill the other cores.
    settings.setdict(order.settings | _OWN_SETTINGS, priority="cmdline")
    launch = Launch(links=_Listed(links), default_feed=False, on_record=send)
    try:
        tally = run_spider(AsyncCrawlerProcess(settings), "preview", order.arguments, launch)
    except RunError as error:
        return ShardReport([error])
    if not (tally.finished or tally.errors):
        sys.exit(1)
    return ShardReport(tally.errors, tally.finished, tally.offline, tally.downloads)


def _end_with_the_parent(parent: socket.socket) -> None:
    """Or a killed worker's crawl would go on beside its replacement."""
    with suppress(ConnectionError):
        parent.recv(1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def main() -> None:
    redact_all_logs()
    parent = parent_socket()
    order, packed = pickle.loads(next(read_pickles(parent)))
    threading.Thread(target=_end_with_the_parent, args=[parent], daemon=True).start()
    report = crawl(order, unpack_links(packed), parent)
    with suppress(ConnectionError):
        parent.sendall(pack(report))


if __name__ == "__main__":
    main()
