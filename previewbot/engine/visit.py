"""One link on its way through the engine."""

import asyncio
import logging
import pickle
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from previewbot.engine.facts import Facts
from previewbot.extraction import Answer, Extraction
from previewbot.items import CONTENT_KEYS, Link, Preview, timestamp
from previewbot.media.kinds import Kind
from previewbot.net.body import Body
from previewbot.net.budget import Budget
from previewbot.net.failures import FetchError, Reason
from previewbot.sharing import clean_address, unwrap
from previewbot.store.results import StoredPreview
from previewbot.text import one_line
from previewbot.urls import Url

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Visit:
    """What all the fetches for one link share."""

    url: Url  # Its credentials go to its own origin's assets too.
    budget: Budget
    failed_assets: dict[str, FetchError] = field(default_factory=dict)  # So that no stage waits for one again.


@dataclass(frozen=True, slots=True)
class Page:
    """A page that was read, with enough to read it again. No tree is kept."""

    url: Url
    body: Body
    answer: Answer | None  # None if it is known from its provider alone.
    found: Extraction
    kind: Kind = "page"
    oembed_asked: bool = False
    rendered: bool = False
    screenshot: bytes | None = None


class Origin(Enum):
    FETCHED = auto()
    CONFIRMED = auto()  # The store's record, after a 304.
    STORED = auto()  # The store's record, still fresh.


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """How reading a link ended. The record has its status and its page's own words."""

    record: Preview
    origin: Origin = Origin.FETCHED
    validators: Validators = Validators()  # noqa: RUF009
    pipelines: tuple[str, ...] | None = ()  # The user's, whose changes the record holds. None if that is unknown.
    shareable: bool = True  # Other spellings of the link would end in the same way.
    unconfirmed: Reason | None = None  # It failed like this, perhaps only because our own network was away.


@dataclass(slots=True)
class Job:
    """What travels with a link's item. Each stage needs the `page`, or else replays what a duplicate `found`."""

    link: Link
    stored: StoredPreview | None
    reading: Reading
    visit: Visit | None = None
    page: Page | None = None
    ahead: dict[str, asyncio.Task[Facts]] = field(default_factory=dict)  # Stages that were started early.
    held_bytes: int = 0  # Towards RESPONSE_MAX_ACTIVE_SIZE.
    at_stake: frozenset[str] = CONTENT_KEYS  # If it is partial: the keys that its faults may have made worse.
    # By stage. Pickled at once, because the item and users' pipelines go on to change the very same objects.
    found: dict[str, bytes] = field(default_factory=dict)

    @property
    def record(self) -> Preview:
        return self.reading.record

    def keep(self, stage: str, facts: Facts) -> None:
        self.found[stage] = pickle.dumps(facts, pickle.HIGHEST_PROTOCOL)

    def replay(self, stage: str) -> Facts | None:
        return pickle.loads(self.found[stage]) if stage in self.found else None

    def fail_by_our_bug(self, error: Exception) -> None:
        """That costs this link its preview, and a run its exit status, but nothing more."""
        logger.error("Internal error on line %d, %s", self.record.line, self.record.url, exc_info=error)
        self.record.fail("internal_error", f"previewbot met an unexpected {type(error).__name__}.")
        self.visit = self.page = None
        self.found.clear()


def new_record(link: Link, url: Url | None) -> Preview:
    """What is known before any request."""
    record = Preview(line=link.line, id=printable(link.id), url=printable(link.url) or "?", fetched_at=timestamp())
    record.position = link.position
    if url:
        target = unwrap(url)
        record.domain = target.domain
        record.clean_url = clean_address(target)
        record.sources.domain = "url"
    return record


def printable(text: str | None) -> str | None:
    if text and not text.isprintable():
        text = one_line(text)
    return text or None
