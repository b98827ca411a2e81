"""A shard: the task that crawls some links in a child process, and what travels to it and back. They share no disk."""

import pickle
import select
import socket
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

import orjson

from previewbot.crawl.tally import Outcome
from previewbot.errors import RunError
from previewbot.items import Link
from previewbot.net.outages import OfflineCheck
from previewbot.workers.process import pack, start_child, take_messages

LinkId = tuple[int, int]  # The line and the position, which no two links of a run share.
Send = Callable[[bytes], bool]  # Takes packed records, or nothing. False: nobody wants them any more.

_ATTEMPTS = 3
_SEND_SECONDS = 0.5


@dataclass(frozen=True)
class Order:
    """The same for every shard of a run."""

    arguments: dict[str, str]
    settings: dict[str, Any]
    settings_module: str


class Record(NamedTuple):
    link_id: LinkId  # The link's, whatever a pipeline made of its item.
    json: bytes
    outcome: Outcome


@dataclass
class ShardReport:
    errors: list[RunError] = field(default_factory=list)
    finished: bool = False  # Then the links with no record were dropped by a pipeline.
    offline: OfflineCheck = field(default_factory=OfflineCheck)
    stats: dict[str, int] = field(default_factory=dict)  # Scrapy's, of its downloads.


def id_of(link: Link) -> LinkId:
    return link.line, link.position


def pack_records(records: list[Record]) -> bytes:
    return zlib.compress(pickle.dumps(records), 1)


def unpack_records(packed: bytes) -> list[Record]:
    records: list[Record] = pickle.loads(zlib.decompress(packed))
    return records


def pack_links(links: list[Link]) -> bytes:
    return zlib.compress(orjson.dumps([tuple(link) for link in links]), 1)


def unpack_links(packed: bytes) -> list[Link]:
    return [Link(*link) for link in orjson.loads(zlib.decompress(packed))]


class ShardCrashed(Exception):
    pass


def crawl_shard(order: Order, packed: bytes, send: Send) -> ShardReport:
    """A child that dies is replaced by one for the links that are left."""
    left = {id_of(link): link for link in unpack_links(packed)}
    for _ in range(_ATTEMPTS):
        child, connection = start_child("previewbot.crawl.cluster.child")
        with child, connection:  # Closing the socket ends the child.
            with suppress(ConnectionError):
                connection.sendall(pack((order, pack_links(list(left.values())))))
            for messages in _arrivals(connection):
                records = [each for each in messages if isinstance(each, Record)]
                if not send(pack_records(records) if records else b""):
                    return ShardReport()
                for record in records:
                    del left[record.link_id]
                if messages and isinstance(messages[-1], ShardReport):
                    return messages[-1]
        if not left:
            return ShardReport(finished=True)
    raise ShardCrashed(f"its crawl died {_ATTEMPTS} times, last with status {child.returncode}")


def _arrivals(connection: socket.socket) -> Iterator[list[Record | ShardReport]]:
    """What has arrived, twice a second, even if that is nothing."""
    received, is_open = bytearray(), True
    while is_open:
        until = monotonic() + _SEND_SECONDS
        while is_open and (wait := until - monotonic()) > 0 and select.select([connection], [], [], wait)[0]:
            chunk = b""
            with suppress(ConnectionError):
                chunk = connection.recv(2**20)
            received += chunk
            is_open = bool(chunk)
        yield list(take_messages(received))
