"""Whether what has failed is tried again, and when: one table, one function that reads it, and one loop."""

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from previewbot.net.clock import Budget, suspensions
from previewbot.net.failures import FetchError, Network, Reason

T = TypeVar("T")

STOPPED_SECONDS = 60  # For an origin that was answering and cannot be reached.
RESTART_SECONDS = 20  # For one that was serving, and now refuses or drops every request.
_LONGEST_PAUSE = 8


class Cause(Enum):
    """Grounds for another try that lie outside the failure itself."""

    SUSPENDED = auto()
    OUTAGE = auto()
    SHAKY_NETWORK = auto()
    CROWDED_SITE = auto()
    RETRY_TIMES = auto()
    ORIGIN_STOPPED = auto()
    RESTARTING = auto()
    ROBOTS = auto()
    SHARED_ROBOTS = auto()


class Rule(NamedTuple):
    times: float
    pause: float = 0  # Seconds before the first repeat. It doubles.
    for_calls: bool = False  # A single call must end within its time, so it repeats only what failed quickly.
    refunded: bool = True  # The failed try costs the link none of its time.


RETRY_RULES: dict[Reason | Cause, Rule] = {
    Cause.SUSPENDED: Rule(10, for_calls=True),
    Cause.OUTAGE: Rule(math.inf),  # The next try waits for the network, and PREVIEW_OUTAGE_WAIT bounds that.
    Cause.SHAKY_NETWORK: Rule(2),
    Cause.CROWDED_SITE: Rule(8, for_calls=True),
    Reason.NOT_SENT: Rule(1, for_calls=True),
    Reason.STARVED: Rule(3),
    Reason.OUT_OF_MEMORY: Rule(2, for_calls=True),
    Reason.OUT_OF_FILES: Rule(8, pause=0.2, for_calls=True),
    Reason.HTTP2_BROKEN: Rule(1, for_calls=True),
    Reason.HTTP2_SILENT: Rule(1),
    Reason.RESOLVER_REFUSED: Rule(6, pause=0.1, for_calls=True),
    Reason.PROXY_FAILED: Rule(1),
    Reason.BROWSER_DIED: Rule(1, for_calls=True),
    Cause.RETRY_TIMES: Rule(0, pause=0.5, for_calls=True, refunded=False),  # The setting gives the number.
    Cause.ORIGIN_STOPPED: Rule(20, pause=0.5),
    Cause.RESTARTING: Rule(8, pause=0.5),
    Cause.ROBOTS: Rule(2, pause=1),  # A hiccup must not close a site.
    Cause.SHARED_ROBOTS: Rule(2, pause=4),
}
_WHATEVER_THE_NETWORK = (Reason.HTTP2_BROKEN, Reason.RESOLVER_REFUSED)


class Failure(NamedTuple):
    """A failed try, and what was known around it."""

    error: FetchError
    retry_times: int = 0  # The setting's, if this is a failure that it covers.
    crowded_site: bool = False  # A refusal that our own requests to its neighbours may have caused.
    stopped_for: float = math.inf  # Seconds, if its origin was answering and cannot be reached.
    refusing_for: float = math.inf  # Seconds, if its host was serving and has failed several requests since.
    robots_waiters: int = 0  # The links that wait for it, if it is a robots.txt that was withheld.
    suspended: bool = False


class Retry(NamedTuple):
    cause: Reason | Cause
    pause: float
    refunded: bool


def next_try(failure: Failure, history: Counter[Reason | Cause], *, bulk: bool) -> Retry | None:
    """None if the failure is final. `history` counts the earlier repeats, by their cause."""
    for cause in _causes(failure):
        rule = RETRY_RULES.get(cause, Rule(0))
        times = failure.retry_times if cause is Cause.RETRY_TIMES else rule.times
        if history[cause] < times and (bulk or rule.for_calls):
            return Retry(cause, min(rule.pause * 2 ** min(history[cause], 8), _LONGEST_PAUSE), rule.refunded)
    return None


def _causes(failure: Failure) -> Iterator[Reason | Cause]:
    """Those that hold, our own faults first."""
    error = failure.error
    if failure.suspended and error.transient and not error.page:
        yield Cause.SUSPENDED
    if error.network is Network.DOWN:
        yield Cause.OUTAGE
    if error.network is Network.SHAKY:
        yield Cause.SHAKY_NETWORK
    if failure.crowded_site:
        yield Cause.CROWDED_SITE
    if not error.unconfirmed or error.reason in _WHATEVER_THE_NETWORK:
        yield error.reason
    yield Cause.RETRY_TIMES
    if failure.stopped_for < STOPPED_SECONDS:
        yield Cause.ORIGIN_STOPPED
    if failure.refusing_for < RESTART_SECONDS:
        yield Cause.RESTARTING
    if failure.robots_waiters:
        yield Cause.ROBOTS
    if failure.robots_waiters > 1:
        yield Cause.SHARED_ROBOTS


async def retrying(attempt: Callable[[], Awaitable[tuple[T | None, Failure | None]]], budget: Budget) -> T:
    """The last try's result. If it has none, its error is raised."""
    history: Counter[Reason | Cause] = Counter()
    while True:
        left, suspended_before = budget.left, suspensions()
        result, failure = await attempt()
        if not failure:
            break
        failure = failure._replace(suspended=suspensions() > suspended_before)
        retry = next_try(failure, history, bulk=budget.bulk)
        if not retry:
            break
        history[retry.cause] += 1
        if retry.refunded:
            budget.refund(left - budget.left)
        result = failure = None  # A body is not held through the pause.
        await asyncio.sleep(retry.pause)
    if result is None:
        assert failure
        raise failure.error
    return result
