"""Whose fault a silence is: the link's, or our own network's.

The last few unrelated sites that answered are the probe hosts. When a failure needs judging, and other traffic does
not show that the network works, they are looked up and connected to. No request is sent, and no other host is asked.
"""

import asyncio
import logging
import math
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from previewbot.addresses import parse_address
from previewbot.errors import OutageError
from previewbot.net.clock import RESOLUTION, now, suspensions
from previewbot.net.failures import FetchError, Network, Reason
from previewbot.net.resolver import Resolver
from previewbot.net.transport import Transport
from previewbot.urls import Url, operator_of

logger = logging.getLogger(__name__)

_PROBE_HOSTS = 5
_SITES_FOR_AN_OUTAGE = 3
_SITES_FOR_NO_NETWORK = 20
_FEW_SITES_WAIT = 10  # Seconds. One or two sites that stop may be a blip of ours, but are more likely down.
_CHECK_SECONDS = 0.25
_SILENCE_SECONDS = 2  # A probe, a first answer or the whole network that takes longer may hide a short outage.
_NEXT_PROBE_SECONDS = 0.15
_LONGEST_PROBE_GAP = 5
_ANNOUNCEMENT_GAP = 30
_PROMOTION_GAP = 0.05  # Once there are enough probe hosts, a busy run need not renew them with every answer.


class ProbeHost(NamedTuple):
    url: Url
    addresses: list[str]
    proxy: str


@dataclass
class OfflineCheck:
    """For a run to which nothing has answered: are its links dead, or is this machine offline?"""

    answered: bool = False  # Some server has sent an HTTP answer.
    silent_sites: set[str] = field(default_factory=set)
    local_fault: str | None = None  # The proxy, the name servers or the network cannot be reached.

    @property
    def problem(self) -> str | None:
        """None unless the machine is offline."""
        if self.answered or not (self.local_fault or len(self.silent_sites) >= _SITES_FOR_NO_NETWORK):
            return None
        return (
            f"No site gave an HTTP answer, so this machine's network seems to be down. {self.local_fault or ''}".strip()
        )

    def add_silent(self, host: str) -> None:
        if len(self.silent_sites) < _SITES_FOR_NO_NETWORK:
            self.silent_sites.add(operator_of(host))

    def merge(self, other: "OfflineCheck") -> None:
        self.answered |= other.answered
        self.local_fault = self.local_fault or other.local_fault
        for site in other.silent_sites:
            self.add_silent(site)


class OutageDetector:
    def __init__(
        self, transport: Transport, resolver: Resolver, longest_wait: float, on_up: Callable[[], None]
    ) -> None:
        """`on_up` is called at the first answer, and at the end of an outage."""
        self._transport = transport
        self._resolver = resolver
        self._longest_wait = longest_wait
        self._on_up = on_up
        self._probe_hosts: dict[str, ProbeHost] = {}  # By site, the latest last.
        self._monitor: asyncio.Task[None] | None = None
        self._checked = asyncio.Event()
        self._under_way = 0
        self._judging: list[float] = []  # When each failure that awaits its verdict happened.
        # Moments. The first two are when the request or the probe that succeeded began.
        self._answered_at = self._probed_at = self._heard_at = -math.inf
        self._shaky_until = self._down_until = self._announced_at = self._promoted_at = -math.inf
        self._probes_failing_since: float | None = None
        self._cause = ""
        self.is_down = False
        self.has_answered = False

    def __enter__(self) -> None:
        """Around network work. A long silence is then probed, as the outage may be over when that work times out."""
        if not self._under_way:
            self._heard_at = now()
        self._under_way += 1
        if self._probe_hosts and not self._monitor:
            self._monitor = asyncio.create_task(self._watch())

    def __exit__(self, *_: object) -> None:
        self._under_way -= 1

    def record_answer(self, host: ProbeHost, started: float) -> None:
        self._heard_at = now()
        self._answered_at = max(self._answered_at, started)
        if not self.has_answered:
            self.has_answered = True
            self._shaky_until = started - _SILENCE_SECONDS
            self._on_up()
        if len(self._probe_hosts) < _PROBE_HOSTS or self._heard_at - self._promoted_at >= _PROMOTION_GAP:
            self._promoted_at, domain = self._heard_at, host.url.domain
            self._promote(operator_of(domain) if domain.count(".") > 1 else domain, host)

    async def judge(self, started: float) -> Network:
        """For a request that began then, and has just failed."""
        failed = now()
        self._judging.append(failed)
        try:
            with self:
                while not (verdict := self._verdict(started, failed)):
                    await self._checked.wait()
        finally:
            self._judging.remove(failed)
        return verdict

    async def wait_until_up(self) -> None:
        """Raises OutageError after PREVIEW_OUTAGE_WAIT."""
        with self:
            while self.is_down and self._probes_failing_since is not None:
                if (left := self._probes_failing_since + self._longest_wait - now()) <= 0:
                    waited = f"PREVIEW_OUTAGE_WAIT ({self._longest_wait:g} s)"
                    raise OutageError(f"The network did not come back within {waited}. {self._cause}")
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._checked.wait(), max(left, RESOLUTION))

    async def is_local(self, error: FetchError) -> bool:
        """Whether this machine, its proxy or its name servers are why a host could not be reached."""
        if error.status != "dns_error" or not error.transient:
            return error.local
        try:  # A name that no cache holds. That it does not exist is an answer too.
            await self._transport.look_up(f"probe.previewbot-{secrets.token_hex(4)}", cached=False)
        except FetchError as second:
            # A resolver may serve some names alone, and refuse all others.
            return second.transient and (second.reason is not Reason.RESOLVER_REFUSED or error.local)
        return False

    async def close(self) -> None:
        if self._monitor:
            self._monitor.cancel()
            await asyncio.wait([self._monitor])

    def _verdict(self, started: float, failed: float) -> Network | None:
        if self.is_down or started < self._down_until:
            return Network.DOWN
        if not self.has_answered:
            return Network.UNKNOWN
        if self._probe_hosts and self._working_at < failed:
            return None
        return Network.SHAKY if started < self._shaky_until else Network.UP

    @property
    def _working_at(self) -> float:
        return max(self._probed_at, min(self._answered_at, self._resolver.working_at))

    async def _watch(self) -> None:
        try:
            while self._under_way and self._probe_hosts:
                failing_for = 0 if self._probes_failing_since is None else now() - self._probes_failing_since
                await asyncio.sleep(min(_CHECK_SECONDS + failing_for / 5, _LONGEST_PROBE_GAP))
                if self._needs_probe():
                    await self._probe()
                else:
                    self._probes_failing_since = None
                self._checked.set()
                self._checked.clear()
        finally:
            # Nobody is waiting, so nobody will see an outage end. The next failure is judged afresh.
            self._monitor = self._probes_failing_since = None
            self.is_down = False

    def _needs_probe(self) -> bool:
        if self.is_down or (self._judging and self._working_at < self._judging[0] < now() - _CHECK_SECONDS / 2):
            return True
        enough = len(self._probe_hosts) >= _SITES_FOR_AN_OUTAGE
        return enough and self._under_way > 0 and now() - self._heard_at > _SILENCE_SECONDS

    async def _probe(self) -> None:
        started, suspended_before = now(), suspensions()
        failures: list[FetchError] = []
        hosts = reversed(self._probe_hosts.items())
        probes = [asyncio.create_task(self._connect(*each, rank)) for rank, each in enumerate(hosts)]
        try:
            for probe in asyncio.as_completed(probes):
                if not (failure := await probe):
                    self._record_working(started, shaky=len(failures) >= _SITES_FOR_AN_OUTAGE)
                    return
                failures.append(failure)
        finally:
            for each in probes:
                each.cancel()
        if suspensions() == suspended_before:
            await self._record_failing(started, failures)

    async def _connect(self, site: str, host: ProbeHost, rank: int) -> FetchError | None:
        await asyncio.sleep(rank * _NEXT_PROBE_SECONDS)
        try:
            if not (host.proxy or parse_address(host.url.host)):
                await self._transport.look_up(host.url.host, cached=False)
            await self._transport.connect(*host)
        except FetchError as error:
            return error
        self._promote(site, host)
        return None

    def _record_working(self, started: float, *, shaky: bool) -> None:
        self._probed_at = started
        self._heard_at = now()
        if shaky or self._probes_failing_since is not None or now() - started > _SILENCE_SECONDS:
            self._shaky_until = now()
        self._probes_failing_since = None
        if self.is_down:
            self.is_down = False
            self._down_until = now()
            self._on_up()

    async def _record_failing(self, started: float, failures: list[FetchError]) -> None:
        if self._probes_failing_since is None:
            self._probes_failing_since = started
        failure = next((each for each in failures if each.local), failures[0])
        self._cause = str(failure)
        self.is_down = failure.local or len(failures) >= _SITES_FOR_AN_OUTAGE or await self.is_local(failure)
        if self.is_down and now() - self._announced_at > _ANNOUNCEMENT_GAP:
            self._announced_at = now()
            logger.warning("Waiting for the network: the sites that were answering have all stopped. %s", self._cause)
        elif not self.is_down and now() - self._probes_failing_since >= _FEW_SITES_WAIT:
            self._probe_hosts.clear()

    def _promote(self, site: str, host: ProbeHost) -> None:
        self._probe_hosts.pop(site, None)
        self._probe_hosts[site] = host
        if len(self._probe_hosts) > _PROBE_HOSTS:
            del self._probe_hosts[next(iter(self._probe_hosts))]
