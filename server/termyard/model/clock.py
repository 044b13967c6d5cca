"""A clock that is never set back, by which the server orders events and measures how long ago they were.

It is the wall clock, plus all the time by which that has been set back. So the two are normally equal. Times from other
processes come in through `from_wall`, and times for clients go out through `to_wall`.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

# A smaller difference between the system's two clocks is drift, or the time between reading them.
MIN_STEP_SECONDS = 0.1
# A program may round its times up, or add a little to keep them distinct.
ROUNDING = timedelta(seconds=2)
REMEMBERED_STEPS = 16


@dataclass(frozen=True)
class Correction:
    # The wall clock minus the monotonic one. It falls only when the wall clock is set back.
    offset: float
    # The seconds by which the wall clock has been set back, in all and at the latest step.
    total: float = 0
    latest: float = 0


class SteadyClock:
    def __init__(self) -> None:
        self.correction = Correction(time.time() - time.monotonic())
        # The latest forward steps: the middle of the time that each skipped, and its length.
        self._leaps: deque[tuple[datetime, timedelta]] = deque(maxlen=REMEMBERED_STEPS)
        self.on_step: Callable[[], object] = lambda: None

    def now(self) -> datetime:
        before, wall, after = time.monotonic(), time.time(), time.monotonic()
        known, offset = self.correction, wall - before
        if abs(step := known.offset - offset) > MIN_STEP_SECONDS + after - before:
            back = Correction(offset, known.total + step, step)
            self.correction = back if step > 0 else replace(known, offset=offset)
            if step < 0:
                middle = datetime.fromtimestamp(wall + known.total + step / 2, UTC)
                self._leaps.append((middle, timedelta(seconds=-step)))
            self.on_step()
        return datetime.fromtimestamp(wall + self.correction.total, UTC)

    def elapsed(self, since: datetime, until: datetime | None = None) -> timedelta:
        """Return the time that programs have had to run, for a time-out. A forward step or a suspend doesn't count."""
        until = until or self.now()
        skipped = sum((length for middle, length in self._leaps if since < middle < until), timedelta())
        return max(until - since - skipped, timedelta())

    def from_wall(self, stamp: datetime) -> datetime:
        """Convert another process's time. One that lies in the future was taken before the latest step."""
        now, correction = self.now(), self.correction
        total = correction.total - (correction.latest if stamp > self.to_wall(now) + ROUNDING else 0)
        return min(stamp, now - timedelta(seconds=total)) + timedelta(seconds=total)

    def to_wall(self, at: datetime) -> datetime:
        return at - timedelta(seconds=self.correction.total)


CLOCK = SteadyClock()
now, elapsed, from_wall, to_wall = CLOCK.now, CLOCK.elapsed, CLOCK.from_wall, CLOCK.to_wall
