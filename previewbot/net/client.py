"""Sends one request: in its turn, under the address policy, and again if the fault was ours or a passing one."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache

from previewbot.addresses import parse_address
from previewbot.config import Config
from previewbot.net.clock import Budget, now
from previewbot.net.failures import REFUSALS, FetchError, Network, Reason, http_failure, private_address, unanswered
from previewbot.net.hosts import FAILURES_TO_PAUSE, Host
from previewbot.net.limits import Claim
from previewbot.net.line import Flow
from previewbot.net.messages import Middleware, Request, Response, merge_headers
from previewbot.net.outages import OutageDetector, ProbeHost
from previewbot.net.resolver import Resolver
from previewbot.net.retries import Failure, retrying
from previewbot.net.scheduler import ASSET_PATIENCE, Decoders, Scheduler
from previewbot.net.transport import Transport

_HTTP1_SECONDS = 600
_VERDICT_SECONDS = (0.6, 3)  # The least and the most that a single call waits to learn whose fault a failure is.
_UNREACHABLE_SECONDS = 60  # For so long, an origin's failure is that of its other links too.
_MOST_ORIGINS = 20_000
_OUR_OWN = (Reason.STARVED, Reason.OUT_OF_TIME, Reason.OUT_OF_MEMORY, Reason.OUT_OF_FILES)


class Hooks(NamedTuple):
    """What a Scrapy crawl adds to each request."""

    middleware: Middleware | None = None
    record: Callable[[Request, Response | FetchError], None] | None = None


@dataclass(slots=True)
class _Origin:
    """One that has answered."""

    has_served: bool = False  # A page or an asset, and not only errors.
    stopped_at: float | None = None


@dataclass(slots=True)
class _Try:
    """What a try learns besides its outcome, which middlewares may replace."""

    crowded_site: bool = False
    refusing_for: float = math.inf
    size: int = 0


class HttpClient:
    def __init__(
        self, config: Config, transport: Transport, decoders: Decoders | None = None, hooks: Hooks | None = None
    ) -> None:
        self._config = config
        self._hooks = hooks or Hooks()
        self._origins: LRUCache[str, _Origin] = LRUCache(_MOST_ORIGINS)
        # With the moment. By origin, and by whether only an asset found it so. That says nothing about its pages.
        self._unreachable: LRUCache[tuple[str, bool], tuple[FetchError, float]] = LRUCache(_MOST_ORIGINS)
        self.transport = transport
        self.scheduler = Scheduler(config, decoders)
        self.resolver = Resolver(transport, config, self.scheduler)
        self.outages = OutageDetector(transport, self.resolver, config.outage_wait, self._network_came_up)
        self.on_network_up: set[Callable[[], None]] = set()

    async def send(self, request: Request) -> Response:
        """Raises FetchError, or in a bulk run OutageError."""
        earlier: tuple[Response | None, Failure] | None = None

        async def attempt() -> tuple[Response | None, Failure | None]:
            nonlocal earlier
            response, failure = await self._try(request)
            if failure and failure.error.status == "pending" and earlier:
                return earlier  # It will not be asked again, so its own failure stands.
            if failure and failure.error.page:
                earlier = response, Failure(failure.error)
            return response, failure

        try:
            return await retrying(attempt, request.budget)
        except FetchError as error:
            is_outdated = error.unconfirmed and self.outages.has_answered
            is_lasting = error.reason not in (*_OUR_OWN, Reason.ISSUER_MISSING) and not is_outdated
            if error.of_origin and is_lasting and request.budget.bulk and not self._known_failure(request):
                self._unreachable[request.url.origin, request.optional] = replace(error), now()
            raise

    async def resolve(self, host: str, *, proxied: bool, page_host: str) -> list[str]:
        """For a connection that is not one of our requests. As `Resolver.permitted`."""
        self._refuse_excluded(host)
        budget = Budget(self._config.timeout, wait=self._config.timeout)

        async def attempt() -> tuple[list[str] | None, Failure | None]:
            try:
                return await self.resolver.permitted(host, budget, proxied=proxied, page_host=page_host), None
            except FetchError as error:
                return None, Failure(error)

        return await retrying(attempt, budget)

    def refusal_of(self, host: str) -> FetchError | None:
        """How a request for one of its pages would end, if the host's name alone shows that it may not be sent."""
        try:
            self._refuse_excluded(host)
        except FetchError as error:
            return error.with_traceback(None)
        if self._hooks.middleware or not parse_address(host):  # A middleware may send it elsewhere.
            return None
        address = host.strip("[]")
        return None if self._config.policy_for(host, host).permits(address) else private_address(host, address)

    async def close(self) -> None:
        await self.outages.close()
        await self.transport.close()

    def _network_came_up(self) -> None:
        self._unreachable.clear()
        self.scheduler.reset()
        for callback in self.on_network_up:
            callback()

    def _refuse_excluded(self, host: str) -> None:
        if self._config.sites.excludes(host):
            raise FetchError("excluded", f"The settings exclude {host}.")

    def _known_failure(self, request: Request) -> FetchError | None:
        known = self._unreachable.get((request.url.origin, request.optional)) if self._unreachable else None
        return known[0] if known and now() - known[1] < _UNREACHABLE_SECONDS else None

    async def _try(self, request: Request) -> tuple[Response | None, Failure | None]:
        self._refuse_excluded(request.url.host)
        if request.budget.bulk:
            if self.outages.is_down:
                await self.outages.wait_until_up()
            if known := self._known_failure(request):
                raise replace(known)
        learnt = _Try()
        try:
            if self._hooks.middleware:
                response = await self._hooks.middleware(request, lambda changed: self._send_once(changed, learnt))
            else:
                response = await self._send_once(request, learnt)
        except FetchError as error:
            request.size = learnt.size or request.size
            return None, self._failure(request, error, learnt)
        return response, self._failure_in(response, request, learnt)

    def _failure(self, request: Request, error: FetchError, learnt: _Try) -> Failure:
        if error.reason is Reason.DROPPED and not error.of_origin:
            return Failure(error, self._config.retries, refusing_for=learnt.refusing_for)
        origin = self._origins.get(request.url.origin) if error.of_origin else None
        if origin and (error.transient or error.status == "dns_error") and error.reason not in _OUR_OWN:
            if origin.stopped_at is None or error.network is Network.DOWN:
                origin.stopped_at = now()
            return Failure(error, stopped_for=now() - origin.stopped_at)
        return Failure(error, self._config.retries if error.reason is Reason.DROPPED else 0)

    def _failure_in(self, response: Response, request: Request, learnt: _Try) -> Failure | None:
        """None for an answer that is never worth asking for again."""
        config, status = self._config, response.status
        if (status < 400 or response.is_replayed) and not response.broken:
            return None
        retry_times = config.retries if request.budget.left > response.seconds else 0
        if response.broken:
            return Failure(response.broken, retry_times if response.broken.reason is Reason.DROPPED else 0)
        longest_pause = ASSET_PATIENCE if request.optional else math.inf if request.budget.bulk else config.timeout
        if response.requested_pause > min(longest_pause, config.max_retry_after):
            return None
        is_withheld = config.retries and (status == 429 or status >= 500)
        return Failure(
            http_failure(response.error_page),
            retry_times if status in config.retry_codes else 0,
            crowded_site=learnt.crowded_site,
            refusing_for=learnt.refusing_for,
            robots_waiters=request.robots_waiters() if request.robots_waiters and is_withheld else 0,
        )

    async def _send_once(self, request: Request, learnt: _Try) -> Response:
        self._refuse_excluded(request.url.host)  # A middleware may have changed it.
        try:
            addresses = await self._resolve(request)  # A slow lookup holds no slot.
            with self.scheduler.host(request.url.host) as host:
                async with self.scheduler.claim(host, request) as claim:
                    response = await self._exchange(request, addresses, host, claim, learnt)
        except FetchError as error:
            if self._hooks.record and error.status != "pending":
                self._hooks.record(request, error)
            raise
        finally:
            self.scheduler.wake()
        if self._hooks.record:
            self._hooks.record(request, response)
        return response

    async def _resolve(self, request: Request) -> list[str]:
        started, host = now(), request.url.host
        try:
            with self.outages:
                return await self.resolver.permitted(
                    host, request.budget, proxied=bool(request.proxy), asset=request.asset, page_host=request.page_host
                )
        except FetchError as error:
            await self._judge(error, request, started)
            raise

    async def _exchange(
        self, request: Request, addresses: list[str], host: Host, claim: Claim, learnt: _Try
    ) -> Response:
        """A failure is judged within the host's slot, so that the host's next request already knows the outcome."""
        started = now()
        try:
            response = await self._transfer(request, addresses, host, claim, learnt)
        except FetchError as error:
            await self._record_failure(error, request, host, claim, started)
            learnt.refusing_for = self._refusing_for(request, host)
            raise
        if response.broken:
            await self._record_failure(response.broken, request, host, claim, started)
        if request.proxy and response.status in REFUSALS - {429}:  # It may be the proxy's own answer.
            doubt = unanswered("http_error", f"The proxy answered {response.status} while the network was down.")
            await self._judge(doubt, request, started)
            if request.budget.bulk and doubt.network is Network.DOWN:
                raise doubt
        else:
            self._record_answer(response, addresses, started)
        learnt.crowded_site = self.scheduler.record_answer(host, response, started)
        if response.status in REFUSALS:
            learnt.refusing_for = self._refusing_for(request, host)
        return response

    async def _transfer(
        self, request: Request, addresses: list[str], host: Host, claim: Claim, learnt: _Try
    ) -> Response:
        if request.budget.bulk and self.outages.is_down:  # It began while this request was waiting.
            raise FetchError("connection_error", "The network is down.", transient=True, network=Network.DOWN)
        if request.budget.left <= 0:
            cause = f"The link's {self._config.timeout:g} seconds ran out."
            raise FetchError("timeout", cause, reason=Reason.OUT_OF_TIME, transient=True)
        if host.http1_until > now():
            request = replace(request, http1=True)
        line, answered = self.scheduler.line, False
        flow = line.open(claim, self.scheduler.site_of(host.name), request.budget, self._config.request_timeout)
        try:
            with self.outages, request.budget:
                response = await self.transport.send(self._with_site_headers(request), addresses, flow)
            response.request = request
            if response.broken:
                self._explain(response.broken, flow, host)
            answered = not response.broken
            return response
        except FetchError as error:
            self._explain(error, flow, host)
            learnt.size = flow.wanted
            raise
        finally:
            line.close(flow, answered=answered)

    def _with_site_headers(self, request: Request) -> Request:
        """Only the transport sees them: no middleware, log, cache or queue on disk."""
        own = self._config.sites.headers_for(request.url, request.page_host)
        return replace(request, headers=merge_headers(request.headers, own)) if own else request

    def _explain(self, error: FetchError, flow: Flow, host: Host) -> None:
        # libcurl would go on using a silent HTTP/2 connection. Asking for HTTP/1.1 gets a new one.
        if error.reason in (Reason.HTTP2_BROKEN, Reason.HTTP2_SILENT):
            host.http1_until = now() + _HTTP1_SECONDS
        if not (error.unconfirmed and error.transient) or error.local:
            return
        if flow.starved and error.reason is not Reason.NOT_SENT:
            error.reason = Reason.STARVED
        elif error.status == "timeout" and flow.seconds < min(self._config.timeout, self._config.request_timeout) / 4:
            error.reason = Reason.OUT_OF_TIME

    def _record_answer(self, response: Response, addresses: list[str], started: float) -> None:
        request, name = response.request, response.url.origin
        self.outages.record_answer(ProbeHost(request.url, addresses, request.proxy), started)
        origin = self._origins.get(name)
        if origin is None:
            origin = self._origins[name] = _Origin()
        origin.stopped_at = None
        origin.has_served |= response.ok and not request.robots_waiters
        if self._unreachable:
            self._unreachable.pop((name, False), None)
            self._unreachable.pop((name, True), None)

    async def _record_failure(
        self, error: FetchError, request: Request, host: Host, claim: Claim, started: float
    ) -> None:
        claim.release(*(limit for limit in claim.held if limit is not host))
        self.scheduler.wake()
        await self._judge(error, request, started)
        if error.transient and error.network is Network.UP and not error.of_origin and error.reason not in _OUR_OWN:
            host.breaker_for(request).record_failure(error)

    def _refusing_for(self, request: Request, host: Host) -> float:
        breaker = host.breaker_for(request)
        origin = self._origins.get(request.url.origin)
        is_restarting = origin and origin.has_served and breaker.failures >= FAILURES_TO_PAUSE
        return breaker.failing_for if is_restarting and self._config.retries else math.inf

    async def _judge(self, error: FetchError, request: Request, started: float) -> None:
        """Find out how our own network was. A single call cannot wait long for that, and does not trust a shaky one."""
        if error.network is not Network.UNKNOWN:
            return
        if request.budget.bulk:
            error.network = await self.outages.judge(started)
            return
        least, most = _VERDICT_SECONDS
        try:
            async with asyncio.timeout(min(max(request.budget.left, least), most)):
                network = await self.outages.judge(started)
        except TimeoutError:
            return
        error.network = Network.UNKNOWN if network is Network.SHAKY else network
