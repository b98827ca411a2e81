"""A worker process: runs the pickled calls that arrive on its socket, until the socket closes.

A call that takes too much time or memory ends the process, which the pool reports as that call's crash.

Calls that are waiting are answered in batches. Each parse pushes the rules' code out of the processor's caches, so
the rules take a third less time when they run on many trees in a row.
"""

import os
import pickle
import resource
import selectors
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from previewbot.extraction import preload_extruct
from previewbot.system import tune_memory
from previewbot.workers.process import OUT_OF_MEMORY, Unfinished, pack, parent_socket, read_pickles

CPU_SECONDS = 8
MEMORY_BYTES = 512 * 2**20
_BATCH_SECONDS = 0.08
_BATCH_BYTES = 3 * 2**20  # Of markup. Its trees take about six times as much.

Outcome = bytes | Unfinished[object]  # Bytes are a packed answer.


def serve(connection: socket.socket) -> None:
    incoming = selectors.DefaultSelector()
    incoming.register(connection, selectors.EVENT_READ)
    batch: list[Outcome] = []
    for call in read_pickles(connection):
        if not batch:
            deadline = time.monotonic() + _BATCH_SECONDS
        if call:
            batch.append(_attempt(partial(_begin, call)))
        held = sum(each.size for each in batch if isinstance(each, Unfinished))
        if not call or held > _BATCH_BYTES or time.monotonic() > deadline or not incoming.select(0):
            # Popped, so that each tree is freed while it is still in the cache.
            connection.sendall(b"".join(_finish(batch.pop(0)) for _ in range(len(batch))))


def _begin(call: bytes) -> object:
    function, arguments = pickle.loads(call)
    return function(*arguments)


def _finish(outcome: Outcome) -> bytes:
    while isinstance(outcome, Unfinished):
        outcome = _attempt(outcome.finish)
    return outcome


def _attempt(step: Callable[[], object]) -> Outcome:
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        result = step()
        return result if isinstance(result, Unfinished) else pack((result, None))
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error.__context__, MemoryError):
            raise MemoryError from error
        return pack((None, traceback.format_exc()))


def _limit_memory() -> None:
    """By RLIMIT_DATA, because RLIMIT_AS also counts libraries and the arenas that malloc reserves for each core."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > MEMORY_BYTES:
        with suppress(ValueError, OSError):  # macOS may refuse.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Some decoders abort when they are refused memory.
    # A user's rule may import NumPy, whose BLAS would set a stack and a buffer aside for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _silence_native_code() -> None:
    """Decoders print their own last words, which a stranger's file can provoke. Python keeps its standard error."""
    if sys.stderr:  # A daemon may have none.
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def main() -> None:
    _limit_memory()
    os.nice(3)  # Our work comes from the crawl, so it should not have to wait for a core.
    preload_extruct()
    _silence_native_code()
    tune_memory()
    try:
        with suppress(ConnectionError):
            serve(parent_socket())
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    os._exit(0)


if __name__ == "__main__":
    main()
