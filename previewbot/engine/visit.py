"""One link on its way through the engine. Between its steps it is plain data, and can wait on disk."""

import asyncio
import logging
import time
from dataclasses import asdict, dataclass, field, is_dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from itemadapter import ItemAdapter

from previewbot.engine.explanation import Explanation
from previewbot.extraction import Answer, Candidate, Extraction, SiteTags
from previewbot.items import KEYS, Link, Preview, Sources, Timestamp, timestamp
from previewbot.media.kinds import Kind
from previewbot.net.body import Body
from previewbot.net.clock import Budget
from previewbot.net.failures import FetchError
from previewbot.net.fetcher import RedirectChain
from previewbot.net.messages import Response
from previewbot.sharing import clean_address, unwrap
from previewbot.store.results import Fault, Result, StoredPreview
from previewbot.text import one_line, printable, redact, shorten
from previewbot.urls import Url, parse_url

_MOST_WARNINGS = 10
logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Facts:
    values: dict[str, Any] = field(default_factory=dict)  # By the record's keys.
    sources: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)  # They tell the store which losses to doubt.

    def warn(self, sentence: str, fault: Fault | None = None) -> None:
        self.warnings.append(shorten(one_line(redact(sentence)), 600))
        if fault:
            self.note(fault)

    def note(self, fault: Fault) -> None:
        self.faults.append(fault)
        if fault.passing:
            self.values["partial"] = True

    def skipped(self, kind: str, url: str, cause: FetchError | str) -> None:
        transient = isinstance(cause, FetchError) and cause.transient
        self.warn(f"Skipped the {kind} {shorten(url, 200)}: {cause}", Fault(kind, url, transient))

    def take_warnings(self, other: "Facts") -> dict[str, Any]:
        """For a search that was only a means to these facts. Returns its values."""
        self.warnings += other.warnings
        for fault in other.faults:
            self.note(fault)
        return other.values

    def add_to(self, item: Any) -> None:
        for key, value in self.values.items():
            _put(item, key, value)
        if self.sources and (sources := _get(item, "sources")) is not None:
            for key, source in self.sources.items():
                _put(sources, key, source)
        if self.warnings:
            warnings = dict.fromkeys([*(_get(item, "warnings") or ()), *self.warnings])
            _put(item, "warnings", list(warnings)[:_MOST_WARNINGS])


def _get(item: Any, key: str) -> Any:
    """An adapter lists all of a dataclass's fields each time, so only other kinds of item get one."""
    return getattr(item, key) if isinstance(item, Preview) else ItemAdapter(item).get(key)


def _put(item: Any, key: str, value: Any) -> None:
    if isinstance(item, Preview | Sources):
        setattr(item, key, value)
    else:
        ItemAdapter(item)[key] = _plain(value)


def record_in(item: Any, fallback: Preview) -> Preview:
    """The item itself, or a copy of it if a user's pipeline made it another kind. Keys that it lacks fall back."""
    return item if isinstance(item, Preview) else Preview.from_dict(fallback.to_dict() | ItemAdapter(item).asdict())


def overwrite(item: Any, record: Preview) -> None:
    """Give the item the record's values, for those of its keys that the item has."""
    if item is not record:
        adapter = ItemAdapter(item)
        Facts({key: getattr(record, key) for key in KEYS if key in adapter}).add_to(item)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value


@dataclass(frozen=True)
class FetchedPage:
    """A page that was read, with enough to read it again. No tree is kept."""

    url: Url
    body: Body
    answer: Answer | None  # None if it is known from its provider alone.
    found: Extraction
    kind: Kind = "page"
    home: SiteTags | None = None  # The tags that are known to be its site's.
    oembed_asked: bool = False
    rendered: bool = False
    screenshot: bytes | None = None


class Provenance(Enum):
    FETCHED = auto()
    CONFIRMED = auto()  # The store's record, after a 304.
    STORED = auto()  # The store's record, still fresh.


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True)
class Reading:
    """How reading a link ended. The record has its status and its page's own words."""

    record: Preview
    provenance: Provenance = Provenance.FETCHED
    validators: Validators = Validators()  # noqa: RUF009
    pipelines: tuple[str, ...] | None = ()  # The user's, whose changes the record holds. None if that is unknown.
    shareable: bool = True  # Other spellings of the link would end in the same way.
    unconfirmed: FetchError | None = None  # It failed like this, perhaps only because our own network was away.
    faults: tuple[Fault, ...] = ()
    hosts: tuple[str, ...] = ()  # Those that the link led through.
    hops: tuple[Url, ...] = ()  # Of a link that failed: its addresses, as they were given or sent.
    no_copy_at: Timestamp | None = None  # If the archive has just been found to have no copy.
    read_at: float = field(default_factory=time.time)


@dataclass(slots=True)
class Route:
    """One way along a link's redirects, as far as it has come."""

    chain: RedirectChain
    facts: Facts = field(default_factory=Facts)
    validators: Validators = Validators()  # noqa: RUF009
    response: Response | None = None  # While it waits for the browser.


class SharedResult(NamedTuple):
    """A link's reading and its stages' facts, without anything that users' pipelines made of that one link."""

    reading: bytes  # Pickled, as each stage's facts are, because the item goes on to change the very same objects.
    found: dict[str, bytes]  # By stage.
    url: Url
    only_for: str | None  # The one spelling that it is true of, if it may depend on the tracking parameters.


@dataclass(slots=True)
class Place:
    """In the queue of a host."""

    queue: str
    position: int
    directions: tuple[int, ...] = ()  # In which its neighbours are tried, if it succeeds on a host that is failing.
    asking: bool = True  # Its page has not arrived.
    paced: bool = False  # It was let in under a Crawl-delay.


@dataclass(slots=True)
class Visit:
    link: Link
    stored: StoredPreview | None
    url: Url | None = None  # Unwrapped. None if it needs no fetch. Its credentials go to its own origin's assets too.
    key: str | None = None  # Its duplicates wait for it under this name.
    duplicate_of: SharedResult | None = None
    place: Place | None = None
    slot: str | None = None  # The queue, of the browser, a picture host or the archive, in which it has one.
    left_out: FetchError | None = None

    budget: Budget = field(init=False)
    route: Route | None = None
    reading: Reading | None = None
    page: FetchedPage | None = None
    page_host: str = ""  # Its assets may use the headers and networks of this host's site.
    failed_assets: dict[str, FetchError] = field(default_factory=dict)  # So that no stage waits for one again.
    started_early: dict[str, asyncio.Task[Facts]] = field(default_factory=dict)  # By stage.
    faults: list[Fault] = field(default_factory=list)  # Of its stages.
    shared: SharedResult | None = None  # For its own duplicates.
    meanwhile: Preview | None = None  # For a single call that cannot wait until the archive has answered.
    explanation: Explanation | None = None
    result: Result | None = None  # What the store is to keep.

    @classmethod
    def of(cls, link: Link, stored: StoredPreview | None, max_url_length: int) -> "Visit":
        needs_fetch = not (stored and stored.fresh) and len(link.url) <= max_url_length
        url = parse_url(link.url) if needs_fetch else None
        return cls(link, stored, url and unwrap(url))

    @property
    def record(self) -> Preview:
        assert self.reading
        return self.reading.record

    def cancel_early_stages(self) -> None:
        for task in self.started_early.values():
            if not task.cancel() and not task.cancelled():
                task.exception()  # The link has ended without it, so it is not for asyncio to report.

    def explain(self, step: str, sentence: str) -> None:
        if self.explanation:
            self.explanation.steps[step] = sentence

    def explain_loss(self, key: str, candidate: Candidate, why: object) -> None:
        """Of a picture or an icon that was fetched."""
        if self.explanation:
            self.explanation.add(key, candidate.source, candidate.url)
            self.explanation.rejected[key, candidate.url] = str(why)

    def fail_by_our_bug(self, error: Exception) -> None:
        """That costs this link its preview, and a run its exit status, but nothing more."""
        self.reading = self.reading or Reading(new_record(self.link))
        logger.error("Internal error on line %d, %s", self.record.line, self.record.url, exc_info=error)
        self.record.fail("internal_error", f"previewbot met an unexpected {type(error).__name__}.")
        self.page = self.shared = self.duplicate_of = None


def new_record(link: Link) -> Preview:
    """What is known before any request."""
    url = parse_url(link.url)
    return record_for(link, url and unwrap(url))


def record_for(link: Link, url: Url | None) -> Preview:
    """As `new_record`, where the link has been parsed and unwrapped. With no `url`, it is invalid."""
    record = Preview(line=link.line, id=printable(link.id), url=printable(link.url) or "?", fetched_at=timestamp())
    record.position = link.position
    if url:
        record.domain = url.domain
        record.clean_url = clean_address(url)
        record.sources.domain = "url"
    return record
