"""How our processes are scheduled, and get their memory. What needs Linux or glibc is left out elsewhere."""

import ctypes
import gc
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_M_MXFAST, _M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = 1, -1, -3  # From glibc's malloc.h.


@contextmanager
def batch_scheduling() -> Iterator[None]:
    """Meanwhile this thread pushes no other off its core when it wakes. What it starts stays so, with its children.

    Each gets the same share of the time as before. Chromium's threads, which send each other thousands of messages for
    a page, then handle many at each turn, and need an eighth less of it.
    """
    with ExitStack() as restoring:
        with suppress(AttributeError, OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:  # Any other is the user's choice.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                restoring.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


def tune_memory() -> None:
    """For a process of our own, at the end of its start-up."""
    # Start-up's objects live for ever. Few are left after that, so collections can be rare and yet thorough.
    gc.freeze()
    gc.set_threshold(25_000, 1, 1)
    # A tree or a TLS connection is many small blocks that are freed at once. glibc's fast bins, and handing the heap
    # back, only slow that.
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MXFAST, 0)
        mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
        mallopt(_M_MMAP_THRESHOLD, 8 * 2**20)
