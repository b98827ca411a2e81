"""Manners towards a host, and towards a site whose subdomains share a server: how many requests, and when to pause.

What is known here may slow or pause a queue. It never decides a link's status.
"""

import logging
import math
import random

from previewbot.config import Config
from previewbot.net.clock import now
from previewbot.net.failures import FetchError, left_out
from previewbot.net.limits import Claim, Limit
from previewbot.net.messages import Request

logger = logging.getLogger(__name__)

_PATIENCE = {"rate_limited": 300, "http_error": 30}
FAILURES_TO_PAUSE = 3
_FAILURES_TO_SKIP = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8  # Seconds, for a host that refuses and does not say for how long.
_REST_SECONDS = 60


def patience_with(error: FetchError) -> float:
    """For how many seconds a host may fail every request like this, before what waits for it is left out."""
    return _PATIENCE.get(error.status, 0) if error.page and not error.long_pause else 0


class Breaker(Limit):
    """A circuit breaker: a run of refusals pauses its queue, for longer each time."""

    __slots__ = ("_backoff", "_failed_at", "_failing_since", "failures", "name")

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.reset()

    @property
    def failing_for(self) -> float:
        return now() - self._failing_since if self.failures else 0

    @property
    def remembered_until(self) -> float:
        return max(self.paused_until, self._failed_at + 2 * _REST_SECONDS)

    def reset(self) -> None:
        self.failures = 0  # In a row.
        self.given_up = False
        self._backoff = 0.0
        self._failing_since = self._failed_at = -math.inf

    def record_failure(self, error: FetchError) -> None:
        if not self.failures:
            self._failing_since = now()
        self.failures += 1
        self._failed_at = now()
        self.given_up = self.failing_for >= max(_PATIENCE.values())
        if patience_with(error) and self.failures >= FAILURES_TO_PAUSE and self.paused_until <= now():
            self._backoff = min(max(2 * self._backoff, _FIRST_PAUSE), _LONGEST_PAUSE)
            self.pause(self._backoff, left_out(f"{self.name} keeps refusing requests. {error.cause}"))


class AssetBreaker(Breaker):
    """Thousands of links that each wait out a dead picture host would keep a run going for days."""

    __slots__ = ()

    def record_failure(self, error: FetchError) -> None:
        super().record_failure(error)
        if self.failures >= _FAILURES_TO_SKIP and self.failing_for >= min(patience_with(error), _REST_SECONDS / 2):
            self.pause(_REST_SECONDS, left_out(f"The files of {self.name} keep failing. {error.cause}"))


class CrawlDelay(Limit):
    """Under a Crawl-delay, a bulk run's pages go one at a time."""

    __slots__ = ("seconds",)

    def __init__(self) -> None:
        super().__init__(1)
        self.seconds = 0.0

    def take(self, claim: Claim) -> None:
        super().take(claim)
        self.next_at = now() + self.seconds


class Host(Limit):
    """Its slots are for all its requests. Pages and assets fail apart, because neither says anything of the other."""

    __slots__ = ("_config", "_delay", "_pace", "assets", "crawl_delay", "http1_until", "name", "pages", "users")

    def __init__(self, name: str, config: Config) -> None:
        pace = config.pace_for(name)
        super().__init__(pace.concurrency)
        self.name = name
        self.users = 0
        self.pages = Breaker(name)
        self.assets = AssetBreaker(name)
        self.crawl_delay = CrawlDelay()
        self.http1_until = -math.inf
        self._pace = pace
        self._config = config
        self._delay = max(pace.delay, config.throttle_start_delay) if config.throttle else pace.delay

    @property
    def remembered_until(self) -> float:
        paced_until = self.next_at + (_REST_SECONDS if self._config.throttle else 0)
        breakers = max(self.pages.remembered_until, self.assets.remembered_until)
        return max(breakers, paced_until, self.paused_until, self.http1_until, self.crawl_delay.next_at)

    def breaker_for(self, request: Request) -> Breaker:
        return self.assets if request.optional else self.pages

    def take(self, claim: Claim) -> None:
        """DOWNLOAD_DELAY and AutoThrottle."""
        super().take(claim)
        if self._delay:
            self.next_at = now() + self._delay * (1 + random.uniform(-self._pace.jitter, self._pace.jitter))

    def adjust_pace(self, latency: float, status: int) -> None:
        """As Scrapy documents for AutoThrottle. An error page is quick, and must not make us quicker."""
        config = self._config
        if not config.throttle:
            return
        target = latency / max(config.throttle_concurrency, 0.001)
        delay = min(max(target, (self._delay + target) / 2, self._pace.delay), config.throttle_max_delay)
        if status == 200 or delay > self._delay:
            self._delay = delay
        if config.throttle_debug:
            logger.info("%s: latency %d ms, delay %d ms", self.name, latency * 1000, self._delay * 1000)


class Site(Breaker):
    """Subdomains that are turned away together share a server, and so a limit, which follows what it takes."""

    __slots__ = ("_first_refuser", "_least", "_lowered_at", "_refused_at")

    def __init__(self, name: str, least: int, first_refuser: str) -> None:
        super().__init__(name)
        self._least = least
        self._first_refuser = first_refuser
        self._lowered_at = self._refused_at = now()

    @property
    def remembered_until(self) -> float:
        return math.inf if self.used or self.first else max(self.paused_until, self._refused_at + _REST_SECONDS)

    @property
    def throttled(self) -> bool:
        return self.size < math.inf

    @property
    def full(self) -> bool:
        return self.used + 1 > self.size

    def record_refusal(self, host: str, started: float, in_flight: int) -> bool:
        """Whether that may be because we were asking more of the site than we would of one host."""
        self._refused_at = now()
        if not self.throttled and host == self._first_refuser:
            return False
        crowded = in_flight > self._least or started <= self._lowered_at
        if not self.throttled or started > self._lowered_at:
            self.resize(max(min(self.size, in_flight) / 2, self._least))
            if in_flight > self._least:
                self._lowered_at = now()
        return crowded

    def record_success(self) -> None:
        self.reset()
        if self.throttled and self.full:
            self.resize(self.size + 1 / self.size)
