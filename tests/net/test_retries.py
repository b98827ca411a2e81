"""The pauses that follow a failure which never goes away."""

from collections import Counter

import pytest

from previewbot.net.failures import FetchError, Network, Reason
from previewbot.net.retries import Failure, next_try


def failure(reason=Reason.OTHER, network=Network.UP, **known):
    return Failure(FetchError("timeout", "No answer.", reason=reason, network=network, transient=True), **known)


PAUSES = {  # In a bulk run, and in a single call.
    "a plain timeout": (failure(), [], []),
    "RETRY_TIMES": (failure(Reason.DROPPED, retry_times=3), [0.5, 1, 2], [0.5, 1, 2]),
    "a refused connection": (failure(Reason.NOT_SENT), [0], [0]),
    "the same before anything has answered": (failure(Reason.NOT_SENT, Network.UNKNOWN), [], []),
    "our own crowd": (failure(Reason.STARVED), [0, 0, 0], []),
    "a shaky network": (failure(network=Network.SHAKY), [0, 0], []),
    "an origin that has been away for a minute": (failure(stopped_for=60), [], []),
    "robots.txt, for one link": (failure(retry_times=1, robots_waiters=1), [0.5, 1, 2], [0.5]),
    "robots.txt, for several": (failure(robots_waiters=2), [1, 2, 4, 8], []),
    "a browser that died": (failure(Reason.BROWSER_DIED), [0], [0]),
}


def pauses(failure, bulk):
    history, found = Counter(), []
    while retry := next_try(failure, history, bulk=bulk):
        history[retry.cause] += 1
        found.append(retry.pause)
    return found


@pytest.mark.parametrize(("failure", "in_bulk", "in_a_call"), PAUSES.values(), ids=PAUSES)
def test_pauses(failure, in_bulk, in_a_call):
    assert pauses(failure, bulk=True) == in_bulk
    assert pauses(failure, bulk=False) == in_a_call


def test_the_tries_for_an_origin_that_has_stopped_outlast_a_minute():
    assert sum(pauses(failure(stopped_for=0), bulk=True)) > 60
