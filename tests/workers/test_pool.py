"""The pool of worker processes."""

import asyncio
import os
import signal

import psutil
import pytest

from previewbot.workers.pool import WorkerBug, WorkerCrash, WorkerPool
from tests.web import ended


def test_a_call_that_raises_or_crashes_costs_only_itself():
    async def main():
        pool = WorkerPool(2)
        calls = [(int, "x"), (os._exit, 3), (signal.raise_signal, signal.SIGPROF), (print, "noise"), *[(abs, -7)] * 9]
        results = await asyncio.gather(*(pool.run(*call) for call in calls), return_exceptions=True)
        await pool.close()
        return results

    bug, exited, too_slow, *rest = asyncio.run(main())
    assert (type(bug), type(exited), type(too_slow), rest) == (WorkerBug, WorkerCrash, WorkerCrash, [None, *[7] * 9])
    assert "ValueError" in str(bug)


def test_a_backlog_starts_more_workers_and_closing_ends_them_all():
    async def main():
        pool = WorkerPool(2)
        calls = [asyncio.ensure_future(pool.run(os.getpid)) for _ in range(100)]
        await asyncio.sleep(0)
        assert pool.behind
        workers = [psutil.Process(pid) for pid in set(await asyncio.gather(*calls))]
        assert (len(workers), pool.behind) == (2, False)
        stuck = asyncio.ensure_future(pool.run(signal.pause))
        await asyncio.sleep(0)
        await pool.close()
        assert all(map(ended, workers))
        with pytest.raises(asyncio.CancelledError):
            await stuck

    asyncio.run(main())
