"""Our own line and memory: room for each transfer, and a deadline that does not count our own crowding."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from statistics import median_low

from previewbot.config import Config
from previewbot.net.clock import Budget, now
from previewbot.net.congestion import CongestionControl, Sample
from previewbot.net.limits import Claim, Limit

_TICK_SECONDS = 0.2
_STALL_SECONDS = 0.5
_CROWDED_STALL_SECONDS = 3.5  # On a full line, a connection's first two packets may be lost.
_HUNG_SECONDS = 5
_SLOW_SECONDS, _SLOW_SHARE = 2, 1 / 16  # A body is slow if it gets so small a share of the quickest's, for so long.
_BYTES_FOR_A_SECOND = 1000  # A transfer earns its extra time by arriving, so a dripping site earns none.
_LONGEST_STRETCH = 8  # Times its own time.
SMALL_BODY = 2**18  # Bytes. A larger one needs room in memory.
_RESERVED_TICKS = 5  # After that, a body that is still arriving counts only for what has come.


class Phase(Enum):
    CONNECTING = auto()
    WAITING = auto()  # For the server to begin its answer.
    RECEIVING = auto()


class LargeBodies(Limit):
    """The bytes of large bodies, from when they are known to be coming until they are decoded."""

    __slots__ = ("_decoding",)

    def __init__(self, size: float, decoding: Callable[[], int]) -> None:
        super().__init__(size)
        self._decoding = decoding

    @property
    def full(self) -> bool:
        return self.used + self._decoding() >= self.size

    def take(self, claim: Claim) -> None:
        self.used += claim.size

    def give_back(self, claim: Claim) -> None:
        self.used -= claim.size

    def adjust(self, claim: Claim, size: int) -> None:
        """For a transfer under way."""
        self.used += size - claim.size
        claim.size = size
        if self not in claim.held:
            claim.held.append(self)


class Flow:
    """One transfer, as the line sees it. The transport counts its bytes, tells its phase and runs under `timeout`."""

    def __init__(self, claim: Claim, shared: list[Limit], bodies: LargeBodies, budget: Budget, seconds: float) -> None:
        self.received = 0
        self.phase: Callable[[], Phase] = lambda: Phase.WAITING
        self.timeout = asyncio.timeout(None)
        self.claim = claim
        self.shared = shared  # The limits that it shares with other hosts' transfers, until it steps aside.
        self.budget = budget
        self.seconds = seconds
        self.started = now()
        self.wanted = 0  # The bytes for which there was no room.
        self.counted = 0  # The bytes that earlier samples hold.
        self.quickest = 0  # What the quickest transfer of each tick received while this one was receiving.
        self.waiting_ticks = self.receiving_ticks = 0
        self.crowded_seconds = self.extra_seconds = 0.0
        self._bodies = bodies

    @property
    def starved(self) -> bool:
        """Most of its time went by on a full line, and it was not given all the extra time that there is."""
        stretched = self.extra_seconds >= self.seconds * (_LONGEST_STRETCH - 1)
        return self.crowded_seconds > (now() - self.started) / 2 and not stretched

    def find_room(self, size: int) -> bool:
        """For a body that has outgrown SMALL_BODY, and may reach `size`. Without room, the transport breaks it off.

        Pausing would not do: over HTTP/2 the rest has been sent, and libcurl would buffer it.
        """
        if not self.claim.size:
            if self._bodies.full or self._bodies.first:
                self.wanted = size
                return False
            self._bodies.adjust(self.claim, size)
        return True

    def excuse(self, seconds: float) -> None:
        self.crowded_seconds += seconds
        earned = min(self.crowded_seconds, self.received / _BYTES_FOR_A_SECOND, self.seconds * (_LONGEST_STRETCH - 1))
        self.budget.refund(earned - self.extra_seconds)
        self.extra_seconds = earned

    def step_aside(self) -> None:
        self.claim.release(*self.shared)
        self.shared = []


class Line:
    """A transfer that stalls, hangs or drips uses no bandwidth to speak of, so it gives up its slot and keeps only
    its socket. Bad hosts then cannot crowd out healthy ones.
    """

    def __init__(self, config: Config, bodies: LargeBodies, on_tick: Callable[[], None]) -> None:
        self._control = CongestionControl(config.concurrency)
        self._strict = config.is_changed("concurrency")  # The user's own ceiling holds for every request that is sent.
        self._bodies = bodies
        self._on_tick = on_tick
        self._flows: set[Flow] = set()
        self._bystanders: list[Budget] = []
        self._timer: asyncio.TimerHandle | None = None
        self._ticked_at = 0.0
        self._waits = deque([0.0], maxlen=64)  # For their servers, of the last transfers.
        self._received = self._finished = self._quickest = 0  # Since the last tick.
        self._limited = False
        self.slots = Limit(self._control.limit)
        self.sockets = Limit(config.sockets)

    def room(self, coming: int) -> int:
        """For how many more transfers, after those that are known to be coming."""
        free = int(self.slots.size) - self.slots.used - coming
        self._limited |= free <= 0
        return max(min(free, int(self.sockets.size) - self.sockets.used), 0)

    @property
    def crowded(self) -> bool:
        return bool(self._flows) and self._control.crowded

    def open(self, claim: Claim, site: Limit | None, budget: Budget, longest: float) -> Flow:
        """For a claim that holds a slot and a socket. The transfer has what is left of the budget, up to `longest`."""
        shared = [self.slots, site] if site else [self.slots]
        flow = Flow(claim, shared, self._bodies, budget, min(budget.left, longest))
        self._flows.add(flow)
        self._limited |= bool(self.slots.first)
        if not self._timer:
            self._schedule_tick()
        return flow

    def close(self, flow: Flow, *, answered: bool) -> None:
        if answered:  # Then the site was alive, and all the time that it lost on a full line was our doing.
            flow.budget.refund(flow.crowded_seconds - flow.extra_seconds)
            self._finished += 1
            self._waits.append(flow.waiting_ticks * _TICK_SECONDS)
        self._flows.remove(flow)
        self._count(flow)

    @contextmanager
    def excusing(self, budget: Budget) -> Iterator[None]:
        """For lookups and the browser, whose packets we slow down but do not see."""
        self._bystanders.append(budget)
        try:
            yield
        finally:
            self._bystanders.remove(budget)

    def _schedule_tick(self) -> None:
        self._ticked_at = now()
        self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        seconds = max(now() - self._ticked_at, _TICK_SECONDS)
        limited = self._limited or bool(self.slots.first)
        arrived = {flow: self._count(flow) for flow in self._flows}
        moving = sum(map(self._watch, self._flows))
        think = median_low(self._waits)  # Lost packets lengthen a few waits by much.
        self._control.observe(Sample(seconds, self._received, self._finished, moving, self.slots.used, limited, think))
        if self._control.crowded:
            for flow, own in arrived.items():
                flow.excuse(seconds * (1 - own / self._received) if self._received else seconds * (moving > 1))
            for budget in self._bystanders:
                budget.refund(seconds * (1 - 1 / _LONGEST_STRETCH))
        for flow in self._flows:
            if now() - flow.started >= flow.seconds + flow.extra_seconds and not flow.timeout.expired():
                flow.timeout.reschedule(0)
            if flow.claim.size and flow.receiving_ticks > _RESERVED_TICKS:
                self._bodies.adjust(flow.claim, max(flow.received, 1))
        self._received = self._finished = self._quickest = 0
        self._limited = False
        self.slots.resize(self._control.limit)
        self._on_tick()
        if self._flows:
            self._schedule_tick()

    def _count(self, flow: Flow) -> int:
        new = flow.received - flow.counted
        flow.counted = flow.received
        self._received += new
        self._quickest = max(self._quickest, new)
        return new

    def _watch(self, flow: Flow) -> bool:
        """Whether it is using the line."""
        phase = flow.phase()
        if phase is Phase.CONNECTING:
            if now() - flow.started >= (_CROWDED_STALL_SECONDS if self._control.crowded else _STALL_SECONDS):
                flow.step_aside()
            return bool(flow.shared)
        if phase is Phase.WAITING:
            flow.waiting_ticks += 1
            is_idle = flow.waiting_ticks * _TICK_SECONDS >= _HUNG_SECONDS and not self._control.crowded
        else:
            flow.receiving_ticks += 1
            flow.quickest += self._quickest
            is_slow = flow.received < flow.quickest * _SLOW_SHARE
            is_idle = is_slow and flow.receiving_ticks * _TICK_SECONDS >= _SLOW_SECONDS
        if is_idle and not self._strict:
            flow.step_aside()
        return phase is Phase.RECEIVING and not is_idle
