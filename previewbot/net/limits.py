"""The one way to wait for something scarce: a claim on some limits, which takes a slot of all of them or of none."""

import asyncio
import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import count
from typing import Self

from previewbot.net.clock import RESOLUTION, Budget, now
from previewbot.net.failures import FetchError

_arrivals = count()


class Rank(IntEnum):
    """Who goes first. An asset belongs to a link whose page has arrived."""

    CALL_ASSET = 0
    BULK_ASSET = 1
    CALL_PAGE = 2
    BULK_PAGE = 3

    @classmethod
    def of(cls, budget: Budget, *, asset: bool) -> "Rank":
        if asset:
            return cls.BULK_ASSET if budget.bulk else cls.CALL_ASSET
        return cls.BULK_PAGE if budget.bulk else cls.CALL_PAGE


class Limit:
    """Some slots, and the queue of the claims that wait for one. Lowering its size interrupts nobody."""

    __slots__ = ("_pause_error", "_queue", "_timer", "given_up", "next_at", "paused_until", "size", "used")

    def __init__(self, size: float = math.inf) -> None:
        self.size = size
        self.used = 0
        self.next_at = -math.inf  # For a steady pace, which every claim waits for.
        self.paused_until = -math.inf  # A claim waits for this only as long as its patience lasts.
        self.given_up = False  # Then no claim waits for a pause.
        self._pause_error: FetchError | None = None
        self._queue: list[tuple[tuple[int, int], Claim]] = []
        self._timer: asyncio.TimerHandle | None = None

    @property
    def full(self) -> bool:
        return self.used >= self.size

    @property
    def first(self) -> "Claim | None":
        """The claim whose turn is next. Those that were cancelled are dropped here."""
        while self._queue and self._queue[0][1].granted.done():
            heapq.heappop(self._queue)
        return self._queue[0][1] if self._queue else None

    def take(self, claim: "Claim") -> None:
        self.used += 1

    def give_back(self, claim: "Claim") -> None:
        self.used -= 1

    def resize(self, size: float) -> None:
        self.size = size
        self.wake()

    def pause(self, seconds: float, error: FetchError) -> None:
        """The claims that will not wait so long get the error, at once."""
        if now() + seconds > self.paused_until:
            self.paused_until = now() + seconds
            self._pause_error = error
            waiting, self._queue = sorted(self._queue), []
            for _, claim in waiting:
                claim.try_again()

    def wake(self) -> None:
        """Call it whenever the limit may have opened."""
        while self._queue and (claim := self.first) and not self.full:
            if (seconds := max(self.next_at, self.paused_until) - now()) > 0:
                self._wake_in(seconds)
                return
            heapq.heappop(self._queue)
            claim.try_again()

    def admits(self, claim: "Claim", moment: float) -> bool:
        if self.next_at > moment or self.paused_until > moment or self.full:
            return False
        return not (self._queue and (first := self.first) and first.order < claim.order)

    def enqueue(self, claim: "Claim") -> None:
        heapq.heappush(self._queue, (claim.order, claim))
        if not self.full:  # Then no slot that is given back will wake it.
            self._wake_in(max(self.next_at, self.paused_until) - now())

    def pause_error(self) -> FetchError:
        assert self._pause_error
        return replace(self._pause_error)

    def _wake_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(max(seconds, RESOLUTION), self.wake)


class Gauge(Limit):
    """A limit on something that is counted elsewhere. Whoever lowers that count calls `wake`."""

    __slots__ = ("_is_full",)

    def __init__(self, is_full: Callable[[], bool]) -> None:
        super().__init__()
        self._is_full = is_full

    @property
    def full(self) -> bool:
        return self._is_full()


class Claim:
    """`async with` it. It waits in the queue of one limit at a time, and holds nothing meanwhile.

    It raises a limit's error once the pauses that it has met add up to more than its `patience`.
    """

    __slots__ = ("_limits", "_patience", "_paused_until", "granted", "held", "order", "size")
    granted: "asyncio.Future[None]"

    def __init__(self, limits: Sequence[Limit], rank: Rank, *, patience: float = math.inf, size: int = 0) -> None:
        """`size` is the bytes that it takes of a limit on memory."""
        self._limits = limits
        self._patience = patience
        self._paused_until = -math.inf
        self.order = (rank, next(_arrivals))
        self.size = size
        self.held: list[Limit] = []

    async def __aenter__(self) -> Self:
        if closed := self._take_all():
            self.granted = asyncio.get_running_loop().create_future()
            closed.enqueue(self)
            try:
                await self.granted
            except BaseException:
                self.release(*self.held)  # They may have been granted just before it was cancelled.
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.release(*self.held)

    def release(self, *limits: Limit) -> None:
        """Of these limits, those that it still holds."""
        freed = [limit for limit in self.held if limit in limits]
        self.held = [limit for limit in self.held if limit not in limits]
        for limit in freed:
            limit.give_back(self)
        for limit in freed:
            limit.wake()

    def try_again(self) -> None:
        if self.granted.done():
            return
        try:
            closed = self._take_all()
        except FetchError as error:
            self.granted.set_exception(error)
            return
        if closed:
            closed.enqueue(self)
        else:
            self.granted.set_result(None)

    def _take_all(self) -> Limit | None:
        """None if it has them now, else the first that is closed to it."""
        moment = now()
        closed = [limit for limit in self._limits if not limit.admits(self, moment)]
        for limit in closed:
            if limit.paused_until > moment:
                self._spend_patience(limit, moment)
        if closed:
            return closed[0]
        self.held = list(self._limits)
        for limit in self.held:
            limit.take(self)
        return None

    def _spend_patience(self, limit: Limit, moment: float) -> None:
        self._patience -= max(limit.paused_until - max(moment, self._paused_until), 0)
        self._paused_until = max(self._paused_until, limit.paused_until)
        if self._patience < 0 or limit.given_up:
            raise limit.pause_error()
