"""Holds an agent's call open until sessions have finished, or the user has answered."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from termyard.core.container import Stopping
from termyard.core.permissions import Caller
from termyard.features.input.progress import InputStates, Stage, stage_of
from termyard.model import clock
from termyard.model.errors import Conflict, Unavailable
from termyard.model.status import Source
from termyard.sessions.record import SessionRecord

# Waits are polled, because no event says that time has passed or that a shell's job has ended.
POLL_SECONDS = 0.1
MAX_WAITS = 16
# A shell has no job for a moment before a command, and between two.
QUIET_SHELL_SECONDS = 0.7


class Waits:
    def __init__(self, stopping: Stopping) -> None:
        self._stopping = stopping
        self._waiting: Counter[str | None] = Counter()

    async def until(self, caller: Caller, seconds: float, is_over: Callable[[], Awaitable[bool]]) -> bool:
        if self._waiting[caller.session] >= MAX_WAITS:
            raise Conflict(f"You have {MAX_WAITS} calls waiting already. One can wait for several sessions.")
        deadline = time.monotonic() + seconds
        self._waiting[caller.session] += 1
        try:
            while not await is_over():
                if self._stopping.is_set():
                    raise Unavailable("The server is stopping. Wait again once it is back.", code="stopping")
                if time.monotonic() >= deadline:
                    return False
                await asyncio.sleep(POLL_SECONDS)
            return True
        finally:
            self._waiting -= Counter([caller.session])


class Progress:
    """Tracks how far the sessions of one wait have got."""

    def __init__(self, states: InputStates) -> None:
        self._states = states
        self._quiet_since: dict[str, float] = {}

    async def of(self, record: SessionRecord) -> Stage:
        stage = stage_of(record, self._states.of(record).prompted_at, clock.now())
        # A shell's failed command says nothing of what it runs now.
        is_reported = stage is Stage.FINISHED and record.status.source is not Source.PROCESS
        if is_reported or not (record.is_running and record.active_backend.is_shell):
            return stage
        job = await asyncio.to_thread(record.running_job)
        if job or record.status.request:
            self._quiet_since.pop(record.id, None)
            return Stage.RUNNING
        quiet = time.monotonic() - self._quiet_since.setdefault(record.id, time.monotonic())
        return Stage.FINISHED if quiet >= QUIET_SHELL_SECONDS else Stage.RUNNING
