"""Detects hooks that never fire, and the exit of an agent that was started by hand in a shell."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import psutil

from termyard.core.product import Product
from termyard.features.status.agent_events import SourceStates
from termyard.model import clock
from termyard.model.signals import AgentLeft, Signal
from termyard.model.status import Source, State
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord

POLL_SECONDS = 0.5
# A hook should have fired within this time in each state. Some CLIs fire their first only with the first turn.
HOOK_TIMEOUT_SECONDS = {State.UNKNOWN: 20, State.DONE: 2, State.ERROR: 2}


@dataclass(eq=False)
class LivenessMonitor(Poller):
    _states: SourceStates
    _product: Product

    def should_poll(self, record: SessionRecord) -> bool:
        return record.is_running and (record.run.foreground_pid is not None or self._awaits_hooks(record))

    async def poll(self, record: SessionRecord) -> float | None:
        now = clock.now()
        self._check_foreground(record, now)
        seconds = None
        if self._awaits_hooks(record):
            seconds = HOOK_TIMEOUT_SECONDS[record.status.state] - clock.elapsed(record.status.since).total_seconds()
            with self._states.edit(record) as state:
                state.hooks_are_silent = seconds <= 0
        return POLL_SECONDS if record.run.foreground_pid else seconds

    def note_foreground(self, record: SessionRecord, process: int | None, backend: str | None, at: datetime) -> None:
        """Record which process is reporting. Call it before applying a signal from that process or its group."""
        if not record.can_host_agents:
            return
        run = record.run
        if process not in (None, record.pid, run.foreground_pid):
            self._check_foreground(record, at)
            run.foreground_pid = run.foreground_pid or process
            self.wake(record)
        run.foreground_backend = backend or run.foreground_backend

    def _check_foreground(self, record: SessionRecord, at: datetime) -> None:
        if record.run.foreground_pid and not _is_alive(record.run.foreground_pid):
            record.run.foreground_pid = record.run.foreground_backend = None
            reason = "The agent has ended"
            self._sessions.signal(record, Signal(AgentLeft(), Source.PROCESS, at, reason))

    def _awaits_hooks(self, record: SessionRecord) -> bool:
        hooks, state = record.backend.hooks, record.status.state
        if not (hooks and "hooks" in self._product.transports) or record.sign_in:
            return False
        if Source.HOOK in record.tracked.heard or self._states.of(record).hooks_are_silent:
            return False
        # A CLI that is given no hooks at launch needs none, as long as it has a status.
        return state in HOOK_TIMEOUT_SECONDS if hooks.attach else state is State.UNKNOWN


def _is_alive(process: int) -> bool:
    with suppress(OSError):
        os.killpg(process, 0)  # A pipeline's group outlives its first process.
        return True
    return psutil.pid_exists(process)
