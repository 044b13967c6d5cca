"""Spins the event loop briefly, since waking a sleeping process is much of an echo's latency."""

import asyncio
import os
from time import monotonic


class BusyPoll:
    """Keeps the loop from sleeping until a deadline. Other callbacks still run."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._until = 0.0
        self._is_running = False

    def begin(self, seconds: float) -> None:
        self._until = monotonic() + seconds
        if not self._is_running:
            self._spin()

    def end(self) -> None:
        self._until = 0.0

    def _spin(self) -> None:
        self._is_running = monotonic() < self._until
        if self._is_running:
            os.sched_yield()  # The process that we wait for may need this core.
            self._loop.call_soon(self._spin)
