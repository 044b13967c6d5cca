"""Notices what doesn't happen: a hand-typed agent that has gone without a word, and hooks that never fire."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from termyard.features.core.product import Product
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.poller import Poller
from termyard.features.sessions.sources.witness import Witness
from termyard.model.signals import AgentLeft, Signal
from termyard.model.status import Source, State
from termyard.status.bus import StatusBus

POLL_SECONDS = 0.5
# By when a hook should have come. Some CLIs fire their first only with the first turn.
PATIENCE_SECONDS = {State.UNKNOWN: 20, State.DONE: 2, State.ERROR: 2}


class Absences(Poller):
    def __init__(self, roster: Roster, bus: StatusBus, witness: Witness, product: Product) -> None:
        super().__init__(roster, bus)
        self._witness = witness
        self._takes_hooks = "hooks" in product.transports

    def concerns(self, record: Record) -> bool:
        return record.is_running and (
            record.run.guest_process is not None or (self._takes_hooks and _awaits_hooks(record))
        )

    async def look(self, record: Record) -> float | None:
        now = datetime.now(UTC)
        self._see_off(record, now)
        seconds = None
        if self._takes_hooks and _awaits_hooks(record):
            seconds = PATIENCE_SECONDS[record.status.state] - (now - record.status.since).total_seconds()
            record.run.is_silent = seconds <= 0
            self._roster.changed(record)
        return POLL_SECONDS if record.run.guest_process else seconds

    def greet(self, record: Record, process: int | None, backend: str | None, at: datetime) -> None:
        """Call it before a signal from the terminal's foreground process group, or from a hook's process."""
        if not record.takes_guests:
            return
        run = record.run
        if process not in (None, record.pid, run.guest_process):
            self._see_off(record, at)
            run.guest_process = run.guest_process or process
            self.nudge(record.id)
        run.guest_backend = backend or run.guest_backend

    def _see_off(self, record: Record, at: datetime) -> None:
        if record.run.guest_process and not _is_there(record.run.guest_process):
            record.run.guest_process = record.run.guest_backend = None
            self._witness.signal(
                record, Signal(AgentLeft(), Source.PROCESS, at, "The program that was reporting has ended")
            )


def _awaits_hooks(record: Record) -> bool:
    hooks, state = record.backend.hooks, record.status.state
    if not hooks or record.sign_in or record.run.is_silent or Source.HOOK in record.tracked.heard:
        return False
    # A CLI that takes no hooks at launch does without them, as long as it has a status.
    return state in PATIENCE_SECONDS if hooks.attach else state is State.UNKNOWN


def _is_there(process: int) -> bool:
    with suppress(OSError):
        os.killpg(process, 0)  # A pipeline's group outlives its first process.
        return True
    return psutil.pid_exists(process)
