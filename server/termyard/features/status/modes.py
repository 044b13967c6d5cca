"""Reads a session's permission mode and model off its screen, whenever a key or a turn may have changed them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from termyard.agents.backend import Capability
from termyard.agents.status_sources import AgentEvent
from termyard.core.events import on
from termyard.features.status.agent_events import AgentEventHandler
from termyard.features.status.transcripts import TranscriptWatch
from termyard.model import clock
from termyard.model.errors import Problem
from termyard.model.status import Source
from termyard.sessions.events import SessionClosing
from termyard.sessions.host_connection import HostConnection, TerminalInput
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord

POLL_SECONDS = 0.3
# Polling continues for this long, because a CLI draws later than it acts.
KEEP_POLLING_SECONDS = 3
# A CLI gets this long to show what a key has done.
REDRAW_SECONDS = 1
# A host that doesn't answer must not hold up a close.
READ_SECONDS = 2
PASTE = b"\x1b[200~"


@dataclass(eq=False)
class ModeWatch(Poller):
    _host: HostConnection
    _agent_events: AgentEventHandler
    _transcripts: TranscriptWatch

    def __post_init__(self) -> None:
        super().__post_init__()
        # The monotonic times of each session's last key or status change, and of its last key that switches modes.
        self._woken_at: dict[str, float] = {}
        self._switched_at: dict[str, float] = {}

    def should_poll(self, record: SessionRecord) -> bool:
        return bool(_has_modes(record) and record.backend.modes and record.is_running and record.pid)

    def wake(self, record: SessionRecord) -> None:
        if self.should_poll(record):
            self._woken_at[record.id] = time.monotonic()
            super().wake(record)

    async def poll(self, record: SessionRecord) -> float | None:
        await self._read(record)
        await asyncio.sleep(POLL_SECONDS)  # No key cuts this sleep short, so a burst of keys costs one reading.
        if time.monotonic() < self._woken_at.get(record.id, 0) + KEEP_POLLING_SECONDS:
            return 0
        self._woken_at.pop(record.id, None)
        return None

    def forget(self, session: str) -> None:
        self._woken_at.pop(session, None)
        self._switched_at.pop(session, None)

    async def catch_up(self, record: SessionRecord) -> None:
        """Bring the mode up to date. Call it before deciding anything by the mode."""
        if _has_modes(record):
            await asyncio.sleep(self._switched_at.get(record.id, 0) + REDRAW_SECONDS - time.monotonic())
            await self._read(record, is_final=True)

    @on(SessionClosing)
    async def read_before_close(self, event: SessionClosing) -> None:
        """Read the mode one last time, so that a reopened session starts in it."""
        await self.catch_up(event.session)

    async def _read(self, record: SessionRecord, *, is_final: bool = False) -> None:
        """Read the mode. A final reading accounts for every key, however recent."""
        known, modes, at = record.mode, record.backend.modes, clock.now()
        switched_at, now, screen = self._switched_at.get(record.id), time.monotonic(), ""
        if modes and self.should_poll(record):
            with suppress(Problem, TimeoutError):
                async with asyncio.timeout(READ_SECONDS):
                    screen = (await self._host.read_screen(record.id)).text
        if modes and modes.is_in_transcript:
            await self._transcripts.catch_up(record)
            if record.conversation.has_history or record.conversation.fork_of:
                screen = ""
        if record.mode is not known:  # It has been restarted meanwhile.
            return
        if (screens := record.backend.screens) and (model := screens.read_model(screen)):
            self._agent_events.handle(record, AgentEvent(model=model), Source.SCREEN, at)
        reading = modes.read_screen(screen) if modes else None
        if modes and known.is_used and not known.is_in_doubt and modes.is_cut_off(screen):
            known.is_in_doubt, known.read_at = True, at
            self._sessions.save(record)
        is_redrawn = switched_at is not None and (is_final or now >= switched_at + REDRAW_SECONDS)
        if is_redrawn and switched_at == self._switched_at.get(record.id):
            del self._switched_at[record.id]
        if is_redrawn and not reading:
            known.is_in_doubt, known.read_at = True, at
            self._sessions.save(record)
        if not (modes and reading):
            return
        if known.is_in_doubt or known.read != modes.interpret(reading, known.launched.mode, known.unseen_flags):
            self._agent_events.handle(record, AgentEvent(permission_mode=reading), Source.SCREEN, at)

    @on(TerminalInput)
    def note_input(self, event: TerminalInput) -> None:
        session, data = event.terminal, event.data
        if not ((record := self._sessions.find(session)) and record.is_running and _has_modes(record)):
            return
        known, modes = record.mode, record.backend.modes
        if not known.is_used or not (modes or known.is_in_doubt):
            known.is_used, known.is_in_doubt = True, not modes
            self._sessions.save(record)
        if modes and any(key in data for key in modes.keys) and not data.startswith(PASTE):
            self._switched_at[session] = time.monotonic()
        self.wake(record)


def _has_modes(record: SessionRecord) -> bool:
    return Capability.PERMISSION_MODES in record.capabilities and not record.sign_in
