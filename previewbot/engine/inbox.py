"""The links that have been read and not yet started: a bounded stretch, which any thread may fill."""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import suppress
from functools import partial

from previewbot.items import Link

_BATCH = 256


class Inbox:
    def __init__(self, size: int = 16 * _BATCH) -> None:
        self._size = size
        self._links: deque[Link] = deque()
        self._failure: Exception | None = None
        self._changed = threading.Condition()
        self._wake_reader: Callable[[], object] | None = None
        self._taken = asyncio.Event()
        self.closed = False

    @property
    def full(self) -> bool:
        return len(self._links) >= self._size

    def add(self, link: Link) -> None:
        self._links.append(link)
        if self._wake_reader:
            self._notify()

    def close(self, failure: Exception | None = None) -> None:
        """The links that came before a `failure` still get their records; then the reader calls `raise_failure`."""
        self._failure = self._failure or failure
        self.closed = True
        self._notify()

    async def fill(self, links: AsyncIterable[Link]) -> None:
        try:
            async for link in links:
                self.add(link)
                while self.full:
                    self._taken.clear()
                    await self._taken.wait()
        except Exception as error:
            self.close(error)
        else:
            self.close()

    def fill_in_background(self, links: Iterable[Link]) -> None:
        """So that a slow pipe or database never blocks the event loop."""

        def fill() -> None:
            try:
                for link in links:
                    self.add(link)
                    if self.full:
                        with self._changed:
                            self._changed.wait_for(lambda: self.closed or not self.full)
                    if self.closed:
                        return
            except Exception as error:
                self.close(error)
            else:
                self.close()

        # A daemon, because a read from standard input cannot be interrupted.
        threading.Thread(target=contextvars.copy_context().run, args=[fill], name="links", daemon=True).start()

    async def batches(self) -> AsyncIterator[list[Link]]:
        arrived = asyncio.Event()
        while not self.closed or self._links:
            if self._links:
                batch = [self._links.popleft() for _ in range(min(len(self._links), _BATCH))]
                self._taken.set()
                self._notify()
                yield batch
                continue
            arrived.clear()
            with self._changed:
                self._wake_reader = partial(asyncio.get_running_loop().call_soon_threadsafe, arrived.set)
            if not (self._links or self.closed):
                await arrived.wait()

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()
            wake, self._wake_reader = self._wake_reader, None
        if wake:
            with suppress(RuntimeError):  # Its loop has closed.
                wake()
