"""How the kernel schedules the processes that work for us."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def batch_scheduling() -> Iterator[None]:
    """What this thread starts meanwhile, and what that starts, pushes nothing else off its core when it wakes.

    It gets the same share of the time. Chromium's threads, which send each other thousands of messages for a page,
    then handle many at each turn, and need an eighth less of it. Only Linux has this policy.
    """
    with ExitStack() as restoring:
        with suppress(AttributeError, OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:  # Any other is the user's choice.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                restoring.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield
