"""Where shards run: on threads here, each with its child process, or on a Dask cluster."""

import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from previewbot.crawl.cluster.shards import Order, ShardReport, crawl_shard
from previewbot.errors import RunError, UsageError

_PARCELS_PER_LANE = 8  # When the feed is slower than the crawls, they wait.
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Runner(Protocol):
    """Every method may block."""

    lanes: int  # How many shards run at once.

    def submit(self, order: Order, links: bytes) -> "Future[ShardReport]": ...

    def collect(self) -> list[bytes]:
        """Every parcel of records that has been sent so far."""

    def close(self) -> None: ...


class Local:
    def __init__(self, lanes: int) -> None:
        self.lanes, self._threads = lanes, ThreadPoolExecutor(lanes)
        self._parcels: queue.Queue[bytes] = queue.Queue(_PARCELS_PER_LANE * lanes)
        self._closed = threading.Event()

    def submit(self, order: Order, links: bytes) -> "Future[ShardReport]":
        return self._threads.submit(crawl_shard, order, links, self._send)

    def collect(self) -> list[bytes]:
        return [self._parcels.get() for _ in range(self._parcels.qsize())]

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)

    def _send(self, parcel: bytes) -> bool:
        while parcel and not self._closed.is_set():
            with suppress(queue.Full):
                self._parcels.put(parcel, timeout=0.5)
                break
        return not self._closed.is_set()


class Cluster:
    """Dask places the shards, and runs one again if its worker dies."""

    def __init__(self, address: str, lanes: int | None) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask: install the extra previewbot[cluster].") from None
        dask: Any = distributed
        try:
            self._client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except ValueError as error:
            raise UsageError(f"{address} is not a Dask scheduler's address: {error}") from None
        except OSError as error:
            raise RunError(f"No Dask scheduler with a worker answers at {address}: {error}") from None
        self.lanes = lanes or sum(self._client.nthreads().values())
        self._parcels = dask.Queue(client=self._client, maxsize=_PARCELS_PER_LANE * self.lanes)

    def submit(self, order: Order, links: bytes) -> "Future[ShardReport]":
        send = partial(_send_through_dask, self._parcels.name)
        future: Future[ShardReport] = self._client.submit(crawl_shard, order, links, send, pure=False)
        return future

    def collect(self) -> list[bytes]:
        return list(self._parcels.get(batch=True))

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)


def _send_through_dask(name: str, parcel: bytes) -> bool:
    import distributed

    dask: Any = distributed
    worker = dask.get_worker()
    # Dask cannot interrupt a running task. It marks it, when its client has gone.
    while (task := worker.state.tasks.get(worker.get_current_task())) and task.state != "cancelled":
        with suppress(TimeoutError):
            if parcel:
                dask.Queue(name).put(parcel, timeout=2)
            return True
    return False
