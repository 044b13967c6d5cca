"""Reads a session's permission mode off its screen, whenever a key or a turn may have changed it."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from termyard.agents.backend import Capability
from termyard.agents.status_sources import AgentEvent
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.poller import Poller
from termyard.features.sessions.sources.transcripts import TranscriptWatch
from termyard.features.sessions.sources.witness import Witness
from termyard.features.sessions.terminals import Terminals
from termyard.model.errors import Problem
from termyard.model.status import Source
from termyard.status.bus import StatusBus

POLL_SECONDS = 0.3
# For how long it looks on, since a CLI draws later than it acts.
AFTERMATH_SECONDS = 3
# How long a CLI is given to show what a key has done.
REDRAW_SECONDS = 1
# A host that doesn't answer must not hold up a close.
READ_SECONDS = 2
PASTE = b"\x1b[200~"


class ModeWatch(Poller):
    def __init__(
        self, roster: Roster, bus: StatusBus, terminals: Terminals, witness: Witness, transcripts: TranscriptWatch
    ) -> None:
        super().__init__(roster, bus)
        self._terminals = terminals
        self._witness = witness
        self._transcripts = transcripts
        # By session and the monotonic clock: its last key or change of status, and its last key that changes modes.
        self._nudged_at: dict[str, float] = {}
        self._switched_at: dict[str, float] = {}
        terminals.on_input = self._note_input

    def concerns(self, record: Record) -> bool:
        return bool(_has_modes(record) and record.backend.modes and record.is_running and record.pid)

    def nudge(self, session: str) -> None:
        if self.concerns(self._roster.get(session)):
            self._nudged_at[session] = time.monotonic()
            super().nudge(session)

    async def look(self, record: Record) -> float | None:
        await self._read(record)
        await asyncio.sleep(POLL_SECONDS)  # Here, where no key cuts it short, so that a burst of them costs one look.
        if time.monotonic() < self._nudged_at.get(record.id, 0) + AFTERMATH_SECONDS:
            return 0
        self._nudged_at.pop(record.id, None)
        return None

    def forget(self, session: str) -> None:
        self._nudged_at.pop(session, None)
        self._switched_at.pop(session, None)

    async def catch_up(self, record: Record) -> None:
        """Call it before anything is decided by the mode."""
        if _has_modes(record):
            await asyncio.sleep(self._switched_at.get(record.id, 0) + REDRAW_SECONDS - time.monotonic())
            await self._read(record, is_final=True)

    async def _read(self, record: Record, *, is_final: bool = False) -> None:
        """A final reading leaves no key unaccounted for, however recent."""
        known, modes, at = record.mode, record.backend.modes, datetime.now(UTC)
        switched_at, now, screen = self._switched_at.get(record.id), time.monotonic(), ""
        if modes and self.concerns(record):
            with suppress(Problem, TimeoutError):
                async with asyncio.timeout(READ_SECONDS):
                    screen = (await self._terminals.read_screen(record.id)).text
        if modes and modes.is_in_transcript:
            await self._transcripts.catch_up(record)
            if record.conversation.has_history or record.conversation.fork_of:
                screen = ""
        if record.mode is not known:  # It has been restarted meanwhile.
            return
        reading = modes.read_screen(screen) if modes else None
        if modes and known.is_used and not known.is_in_doubt and modes.is_cut_off(screen):
            known.is_in_doubt, known.read_at = True, at
            self._roster.changed(record)
        is_settled = switched_at is not None and (is_final or now >= switched_at + REDRAW_SECONDS)
        if is_settled and switched_at == self._switched_at.get(record.id):
            del self._switched_at[record.id]
        if is_settled and not reading:
            known.is_in_doubt, known.read_at = True, at
            self._roster.changed(record)
        if not (modes and reading):
            return
        if known.is_in_doubt or known.read != modes.interpret(reading, known.launched.mode, known.unseen_flags):
            self._witness.hear(record, AgentEvent(permission_mode=reading), Source.SCREEN, at)

    def _note_input(self, session: str, data: bytes) -> None:
        if not ((record := self._roster.find(session)) and record.is_running and _has_modes(record)):
            return
        known, modes = record.mode, record.backend.modes
        if not known.is_used or not (modes or known.is_in_doubt):
            known.is_used, known.is_in_doubt = True, not modes
            self._roster.changed(record)
        if modes and any(key in data for key in modes.keys) and not data.startswith(PASTE):
            self._switched_at[session] = time.monotonic()
        self.nudge(session)


def _has_modes(record: Record) -> bool:
    return Capability.PERMISSION_MODES in record.capabilities and not record.sign_in
