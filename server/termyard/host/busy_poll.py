"""Keeping the event loop awake for a moment."""

import asyncio
import os
from time import monotonic


class BusyPoll:
    """Waking a sleeping process is a large part of an echo's time. The loop goes on serving all else meanwhile."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._until = 0.0
        self._is_running = False

    def begin(self, seconds: float) -> None:
        self._until = monotonic() + seconds
        if not self._is_running:
            self._stay_awake()

    def end(self) -> None:
        self._until = 0.0

    def _stay_awake(self) -> None:
        self._is_running = monotonic() < self._until
        if self._is_running:
            os.sched_yield()  # Another process of the chain may need this very core.
            self._loop.call_soon(self._stay_awake)
