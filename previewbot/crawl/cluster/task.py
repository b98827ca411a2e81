"""The task that a thread or a Dask worker runs: crawl some links in a child process, and send the records on."""

import select
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic

from previewbot.crawl.cluster.messages import Order, Record, ShardReport, id_of, pack_links, pack_records, unpack_links
from previewbot.workers.process import pack, start_child, take_messages

Send = Callable[[bytes], bool]  # Takes packed records, or nothing. False: nobody wants them any more.

_ATTEMPTS = 3
_SEND_SECONDS = 0.5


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
