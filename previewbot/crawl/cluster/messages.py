"""What travels between the client and a shard's crawl. They share no disk."""

import pickle
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from previewbot.crawl.tally import Outcome
from previewbot.errors import RunError
from previewbot.items import Link
from previewbot.net.outages import OfflineCheck

LinkId = tuple[int, int]  # The line and the position, which no two links of a run share.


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
