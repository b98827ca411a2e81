"""How many transfers the line carries, found from what is observed. No network and no clock.

While transfers spend little time connecting and arriving, there is room for more, however long their servers think.
When they lag, either the line or the sites are slow, and an experiment tells which: with slow sites the bytes a
second follow the number of transfers, and on a full line they do not. A few slow servers fill no limit, so they
start no experiment and change nothing.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

FIRST_LIMIT = 32
LEAST_LIMIT = 4
_LAG_SECONDS = 0.35  # On the line, for the average transfer. Much more, and a short queue drops packets.
_SMOOTHING_SECONDS = 0.6
_QUICK_GROWTH = 1.5  # For each sample, while there is plenty of room.
_CAREFUL_GROWTH = 1.04
_CAREFUL_SECONDS = 10  # After transfers have lagged.
_LEAST_RATE = 4_000  # Bytes a second. Below it, dead or dripping sites are likelier than such a line.
_STEP_UP = 1.5  # For each round of an experiment.
_STEPS_DOWN = (0.5, 0.85)
_ROUND_SECONDS = (1, 4)  # On a very slow line a round is longer, to see enough bytes.
_ROUND_BYTES = 200_000
_ROUNDS_REMEMBERED = 8
_NOTICEABLE = 0.15  # The change in the number of transfers, as a logarithm, from which a round says something.
# How closely the bytes a second must follow the number of transfers, for the sites to count as the slow part.
_ELASTICITY_UP, _ELASTICITY_DOWN = 0.25, 0.7
_ROUNDS_TO_TAKE_EFFECT = 3
_VERDICTS_TO_BE_SURE = 3  # A little noise can give one, and transfers must not lose their extra time by that.
_STUCK_ROUNDS = (2, 8, 32)
_STEP_PAST_STUCK = 1.25
_CRAWLING_RATE = 12_000  # Bytes a second, for one transfer.


class Sample(NamedTuple):
    """A fraction of a second on the line."""

    seconds: float
    received: int  # Bytes.
    finished: int  # Transfers.
    moving: int  # Those that are connecting or arriving, and not waiting for their server to think.
    in_flight: int
    limited: bool  # Something had to wait for a slot.
    think: float = 0  # The seconds for which a typical server has lately thought.


@dataclass(slots=True)
class _Round:
    seconds: float = 0
    received: int = 0
    finished: int = 0
    transfer_seconds: float = 0

    @property
    def rate(self) -> float:
        return max(self.received, 1) / self.seconds

    @property
    def transfers(self) -> float:
        return max(self.transfer_seconds / self.seconds, 1)

    @property
    def complete(self) -> bool:
        shortest, longest = _ROUND_SECONDS
        return self.seconds >= (shortest if self.received >= _ROUND_BYTES else longest)


class CongestionControl:
    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._limit = float(min(FIRST_LIMIT, ceiling))
        self._rate = self._finishing = self._moving = 0.0  # Smoothed.
        self._calm_seconds = math.inf
        self._round = _Round()
        self._rounds: deque[_Round] = deque(maxlen=_ROUNDS_REMEMBERED)
        self._baseline: _Round | None = None
        self._idle_rounds = 0  # Those since the baseline, which told nothing.
        self._stuck_rounds = 0  # In a row: something waited for a slot, and no transfer finished.
        self._sites_are_slow: bool | None = None  # None until an experiment has told.
        self._slow_verdicts = 0  # In a row.

    @property
    def limit(self) -> int:
        return round(self._limit)

    @property
    def crowded(self) -> bool:
        """Our own transfers are slowing each other down, or were a moment ago."""
        return self._calm_seconds < _CAREFUL_SECONDS and self._slow_verdicts < _VERDICTS_TO_BE_SURE

    def observe(self, sample: Sample) -> None:
        weight = 1 - math.exp(-sample.seconds / _SMOOTHING_SECONDS)
        self._rate += weight * (sample.received / sample.seconds - self._rate)
        self._finishing += weight * (sample.finished / sample.seconds - self._finishing)
        self._moving += weight * (sample.moving - self._moving)
        if self._load(self._moving) > 1 and self._rate >= _LEAST_RATE:
            self._calm_seconds = 0
            self._experiment(sample)
        else:
            self._calm_seconds += sample.seconds
            self._grow(sample)

    def _load(self, moving: float) -> float:
        """Above 1, transfers lag. By Little's law, their time is their number over the rate at which they finish."""
        return moving / max(self._finishing * _LAG_SECONDS, LEAST_LIMIT / 2)

    def _grow(self, sample: Sample) -> None:
        if self._calm_seconds >= _CAREFUL_SECONDS:  # What was learnt is out of date.
            self._round = _Round()
            self._rounds.clear()
            self._baseline = self._sites_are_slow = None
            self._slow_verdicts = 0
        if sample.limited:
            # Lost packets show only a second later, so the last steps before the line is full must be small.
            has_plenty = not self.crowded and self._load(max(sample.moving, self._moving)) < 1 / _QUICK_GROWTH
            self._scale(_QUICK_GROWTH if has_plenty else _CAREFUL_GROWTH)

    def _experiment(self, sample: Sample) -> None:
        current = self._round
        current.seconds += sample.seconds
        current.received += sample.received
        current.finished += sample.finished
        current.transfer_seconds += sample.moving * sample.seconds
        if not current.complete:
            return
        self._round = _Round()
        self._compare(current)
        self._rounds.append(current)
        # Going up tells at once, but is not worth the risk when each transfer is crawling already.
        curious = self._sites_are_slow is None and current.rate / current.transfers >= _CRAWLING_RATE
        self._stuck_rounds = self._stuck_rounds + 1 if sample.limited and not current.finished else 0
        if not self._sites_are_slow and self._stuck_rounds in _STUCK_ROUNDS:
            # Having fewer cannot be tried while none ends, so try more. A full line shows itself that way too.
            self._limit = min(max(self._limit, sample.in_flight) * _STEP_PAST_STUCK, self._ceiling)
        elif self._sites_are_slow or curious or self.limit <= LEAST_LIMIT:
            # New transfers reach the line only when their servers have thought, so a step needs time to show.
            if sample.limited and sample.in_flight <= self.limit and self._idle_rounds % _ROUNDS_TO_TAKE_EFFECT == 0:
                self._scale(_STEP_UP)
        elif sample.limited or self._sites_are_slow is False:
            self._step_down(sample)
        else:  # What is not in use has not been shown to fit.
            self._limit = min(self._limit, max(2 * sample.in_flight, FIRST_LIMIT))

    def _step_down(self, sample: Sample) -> None:
        """From those in flight, so that steps do not add up before the first has taken effect."""
        deepest, slightest = _STEPS_DOWN
        step = min(max(1 / self._load(self._moving), deepest), slightest)
        # The line stays full only if enough requests are always waiting for their servers.
        finishing = sum(each.finished for each in self._rounds) / sum(each.seconds for each in self._rounds)
        self._limit = min(self._limit, max(sample.in_flight * step, finishing * sample.think + LEAST_LIMIT))

    def _compare(self, current: _Round) -> None:
        baseline = self._baseline or current
        more_transfers = math.log(current.transfers / baseline.transfers)
        if more_transfers >= _NOTICEABLE:
            # Against the best that fewer have done: a line that drops packets delivers in fits and starts.
            best = max(
                (each.rate for each in self._rounds if each.transfers <= baseline.transfers), default=baseline.rate
            )
            self._sites_are_slow = math.log(current.rate / best) / more_transfers >= _ELASTICITY_UP
        elif more_transfers <= -_NOTICEABLE:
            self._sites_are_slow = math.log(current.rate / baseline.rate) / more_transfers >= _ELASTICITY_DOWN
        elif current.rate < baseline.rate / 2:  # The line itself has slowed down.
            self._sites_are_slow = False
        elif baseline is not current:
            self._idle_rounds += 1
            return
        self._slow_verdicts = self._slow_verdicts + 1 if self._sites_are_slow else 0
        self._baseline = current
        self._idle_rounds = 0

    def _scale(self, factor: float) -> None:
        self._limit = min(self._limit * factor, self._ceiling)
