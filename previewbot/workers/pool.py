"""Runs pure functions in other processes.

Every core then works, and a file that crashes or hangs a decoder costs one call, not the run. A
ProcessPoolExecutor would fail every queued call on a crash, and its two threads compete with the event loop.
"""

import asyncio
import signal
import socket
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, overload

from previewbot.system import batch_scheduling
from previewbot.workers.process import END_OF_BATCH, OUT_OF_MEMORY, Unfinished, pack, start_child, take_messages

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_QUEUE_PER_WORKER = 56
_QUEUE_BYTES = 16 * 2**20
_CALLS_BEFORE_ANOTHER_WORKER = 2


class WorkerCrash(Exception):
    """The call used up its time or its memory, or ended its process twice."""


class WorkerBug(Exception):
    """The call raised; the argument is its traceback."""


class _Call(NamedTuple):
    message: bytes
    result: asyncio.Future[Any]
    alone: bool = False  # It shares no batch, so that a crash can be laid to it.
    crashes: int = 0


class WorkerPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._workers: list[_Worker] = []
        self.on_progress: Callable[[], None] = lambda: None  # Called when answers have come.

    @property
    def behind(self) -> bool:
        """More links would only wait here, holding their bodies."""
        calls = sum(len(worker.calls) for worker in self._workers)
        return calls > _QUEUE_PER_WORKER * self._size or sum(worker.bytes for worker in self._workers) > _QUEUE_BYTES

    @property
    def held_bytes(self) -> int:
        """A body that waits here is held twice: by its caller, and pickled."""
        return 2 * sum(worker.bytes for worker in self._workers)

    def start(self) -> None:
        """One worker gets ready while the first page is fetched. The others start when there is work for them."""
        self._workers.append(self._new_worker())

    @overload
    async def run(self, function: Callable[[*Arguments], Unfinished[T]], *arguments: *Arguments) -> T: ...

    @overload
    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T: ...

    async def run(self, function: Callable[..., object], *arguments: object) -> object:
        result = asyncio.get_running_loop().create_future()
        self._submit(_Call(pack((function, arguments)), result))
        return await result

    async def close(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.kill()
            for call in worker.calls:
                call.result.cancel()
        for worker in workers:
            await worker.disconnect()

    def _new_worker(self) -> "_Worker":
        return _Worker(self._replace, lambda: self.on_progress())

    def _submit(self, call: _Call) -> None:
        worker = min(self._workers, key=lambda each: len(each.calls), default=None)
        if worker is None or (len(worker.calls) > _CALLS_BEFORE_ANOTHER_WORKER and len(self._workers) < self._size):
            worker = self._new_worker()
            self._workers.append(worker)
        worker.send(call)

    def _replace(self, worker: "_Worker") -> None:
        """Its calls go to the others, one by one. The first was running, and is to blame if it had no company."""
        if worker not in self._workers:
            return
        self._workers.remove(worker)
        status = worker.kill()
        most_crashes = 1 if status in (-signal.SIGPROF, OUT_OF_MEMORY) else 2
        for position, call in enumerate(worker.calls):
            if call.result.done():
                continue
            if position > 0 or not (call.alone or len(worker.calls) == 1):
                self._submit(call._replace(alone=True))
            elif call.crashes + 1 < most_crashes:
                self._submit(call._replace(alone=True, crashes=call.crashes + 1))
            else:
                call.result.set_exception(WorkerCrash(f"exit status {status}"))
        self.on_progress()


class _Worker(asyncio.Protocol):
    def __init__(self, on_lost: Callable[["_Worker"], None], on_answers: Callable[[], None]) -> None:
        self._on_lost = on_lost
        self._on_answers = on_answers
        self._received = bytearray()
        self._transport: asyncio.Transport | None = None
        self.calls: deque[_Call] = deque()
        self.bytes = 0
        with batch_scheduling():
            self._process, connection = start_child("previewbot.workers.worker", quiet=True)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**21)
        loop = asyncio.get_running_loop()
        self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=connection))

    def send(self, call: _Call) -> None:
        self.calls.append(call)
        self.bytes += len(call.message)
        self._write(call)

    def kill(self) -> int:
        self._process.kill()
        return self._process.wait()

    async def disconnect(self) -> None:
        transport, _ = await self._connecting
        transport.abort()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        for call in self.calls:
            self._write(call)

    def data_received(self, data: bytes) -> None:
        self._received += data
        for value, trace in take_messages(self._received):
            call = self.calls.popleft()
            self.bytes -= len(call.message)
            if call.result.done():
                continue
            if trace:
                call.result.set_exception(WorkerBug(trace))
            else:
                call.result.set_result(value)
        self._on_answers()

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_lost(self)

    def _write(self, call: _Call) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(END_OF_BATCH + call.message + END_OF_BATCH if call.alone else call.message)
