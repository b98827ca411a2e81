"""When each request may go. Every hop waits in the queue of the host that it asks, by rank, and nothing is booked.

The scheduler sleeps until a slot is given back or a pause ends. The links of a bulk run that have not reached the
head of their host's queue wait on disk, in engine/queues.py.
"""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from cachetools import TLRUCache

from previewbot.config import Config
from previewbot.net.clock import Budget, now
from previewbot.net.failures import left_out
from previewbot.net.hosts import Host, Site
from previewbot.net.limits import Claim, Gauge, Limit, Rank
from previewbot.net.line import LargeBodies, Line
from previewbot.net.messages import Request, Response
from previewbot.urls import operator_of

ASSET_PATIENCE = 10  # Seconds: the most that a link waits for a picture's host to take requests again.
FIRST_LOOKUPS = 48
_MOST_REMEMBERED = 20_000
_BULK_SHARE = 3 / 4  # Of the memory for pages. The rest is kept for single calls.


class Decoders(Protocol):
    """Where bodies go."""

    @property
    def behind(self) -> bool: ...

    @property
    def held_bytes(self) -> int: ...


class Scheduler:
    def __init__(self, config: Config, decoders: Decoders | None) -> None:
        self._config = config
        self._decoders = decoders
        self._busy: dict[str, Host] = {}
        self._idle: TLRUCache[str, Host] = TLRUCache(_MOST_REMEMBERED, lambda _, host, __: host.remembered_until, now)
        self._sites: dict[str, Site] = {}  # Only those that have refused something lately.
        self._awaiting_room: set[asyncio.Event] = set()
        self._bodies = LargeBodies(config.max_active_bytes / 2, lambda: decoders.held_bytes if decoders else 0)
        self._new_pages = {
            Rank.CALL_PAGE: Gauge(lambda: self._is_behind(config.max_active_bytes)),
            Rank.BULK_PAGE: Gauge(lambda: self._is_behind(config.max_active_bytes * _BULK_SHARE)),
        }
        self._page_bytes = 0  # Of the pages whose links are not finished.
        self.lookups = Limit(FIRST_LOOKUPS)
        self.line = Line(config, self._bodies, self.wake)

    def room(self, made: asyncio.Event) -> int:
        """How many more links a bulk run may start. If none, the event is set when that has changed."""
        room = self._room()
        if not room:
            self._awaiting_room.add(made)
        return room

    def wake(self) -> None:
        """Call it when a transfer, a lookup, a decoder's call or a link has ended."""
        self._bodies.wake()
        for gauge in self._new_pages.values():
            gauge.wake()
        if self._awaiting_room and self._room():
            while self._awaiting_room:
                self._awaiting_room.pop().set()

    @contextmanager
    def holding_page(self, size: int) -> Iterator[None]:
        self._page_bytes += size
        try:
            yield
        finally:
            self._page_bytes -= size
            self.wake()

    @contextmanager
    def host(self, name: str) -> Iterator[Host]:
        """What is known of a host is kept while it is in use, and then for as long as it matters."""
        name = name.rstrip(".")
        host = self._busy.get(name)
        if host is None:
            remembered = self._idle.pop(name, None) if self._idle else None
            host = self._busy[name] = remembered or Host(name, self._config)
        host.users += 1
        try:
            yield host
        finally:
            host.users -= 1
            if not host.users:
                del self._busy[name]
                if host.remembered_until > now():
                    self._idle[name] = host

    def claim(self, host: Host, request: Request) -> Claim:
        """On all that the request needs. It raises a `pending` FetchError for a pause that is too long to wait."""
        rank = Rank.of(request.budget, asset=request.asset)
        limits: list[Limit] = [host.breaker_for(request), host]
        if request.crawl_delay:
            host.crawl_delay.seconds = request.crawl_delay
            limits.insert(0, host.crawl_delay)
        if site := self.site_of(host.name):
            limits.append(site)
        if request.size:
            limits.append(self._bodies)
        if not request.asset:
            limits.append(self._new_pages[rank])
        limits += [self.line.slots, self.line.sockets]
        return Claim(limits, rank, patience=self._patience(request), size=request.size)

    def claim_for_browser(self, host: Host, budget: Budget) -> Claim:
        """The browser makes its own transfers, but under the host's limit like any other."""
        return Claim([host], Rank.of(budget, asset=True), patience=ASSET_PATIENCE)

    def record_answer(self, host: Host, response: Response, started: float) -> bool:
        """True if it is a refusal that our own crowding of its site may have caused."""
        host.adjust_pace(response.seconds, response.status)
        breaker = host.breaker_for(response.request)
        site = self.site_of(host.name)
        error = response.trouble(self._config.max_retry_after)
        if not (error and error.page):
            if breaker.failures and not error:
                breaker.reset()
            if site:
                site.record_success()
            return False
        site = site or self._new_site(host.name)
        crowded = site.record_refusal(host.name, started, self._in_flight(site))
        pause = 0 if error.long_pause else response.requested_pause
        breakers, paused = [breaker], list[Limit]([breaker])
        if response.status == 429:  # That is about us, where a 503 may be about one application or one section.
            if breaker is host.pages or not breaker.failures:
                paused.append(host)
            if site.throttled and breaker is host.pages:
                breakers.append(site)
                paused.append(site)
        for each in () if crowded else breakers:
            each.record_failure(error)
        for limit in paused if pause else ():
            limit.pause(pause, left_out(f"{host.name} has asked to be left alone for a while."))
        return crowded and not error.long_pause

    def reset(self) -> None:
        """Forget the failures that were counted while our own network was away."""
        for host in (*self._busy.values(), *self._idle.values()):
            host.pages.reset()
            host.assets.reset()

    def site_of(self, host: str) -> Site | None:
        site = self._sites.get(operator_of(host)) if self._sites else None
        if site and site.remembered_until <= now():
            del self._sites[site.name]
            return None
        return site

    def _room(self) -> int:
        """Any more links would only wait, and hold memory."""
        lookups = int(self.lookups.size) - self.lookups.used
        if lookups <= 0 or self._new_pages[Rank.BULK_PAGE].full:
            return 0
        return min(lookups, self.line.room(self.lookups.used))

    def _patience(self, request: Request) -> float:
        if request.optional:
            return ASSET_PATIENCE
        wait = request.budget.wait
        return math.inf if wait is None else max(wait, self._config.timeout)

    def _is_behind(self, most_bytes: float) -> bool:
        return self._page_bytes > most_bytes or bool(self._decoders and self._decoders.behind)

    def _new_site(self, host: str) -> Site:
        if len(self._sites) % 64 == 0:
            self._sites = {name: site for name, site in self._sites.items() if site.remembered_until > now()}
        name = operator_of(host)
        site = self._sites[name] = Site(name, self._config.host_concurrency, host)
        return site

    def _in_flight(self, site: Site) -> int:
        if site.throttled:
            return site.used
        suffix = f".{site.name}"
        return sum(host.used for name, host in self._busy.items() if name == site.name or name.endswith(suffix))
