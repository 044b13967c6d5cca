"""Hook events, live or from a session's spool, become signals."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from termyard.agents.backend import Backend, HookMeaning
from termyard.agents.registry import Registry
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.roster import Roster
from termyard.model.errors import Invalid, describe
from termyard.model.signals import Declared, Signal
from termyard.model.status import Source, State
from termyard.status.bus import StatusBus

log = logging.getLogger(__name__)

# An event that was spooled after a time-out may have arrived all the same, and its twin follows soon.
REMEMBERED_EVENTS = 1000


class HookEvent(BaseModel):
    """Only `payload` is always there. Our own hook client adds the rest."""

    payload: dict[str, Any]
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    id: str | None = Field(default=None, max_length=100)
    pid: int | None = None
    backend: str | None = None
    event: str | None = None


class Declaration(BaseModel):
    """What any program may post."""

    state: Literal["unknown", "idle", "working", "waiting", "blocked", "done", "error"]
    message: str | None = None


class HookReceiver:
    def __init__(self, roster: Roster, bus: StatusBus, registry: Registry, files: SessionFiles) -> None:
        self._roster = roster
        self._bus = bus
        self._registry = registry
        self._files = files
        self._recent_ids: deque[str] = deque(maxlen=REMEMBERED_EVENTS)

    def receive(self, session: str, event: HookEvent) -> None:
        record = self._roster.get(session)
        if event.id:
            if event.id in self._recent_ids:
                return
            self._recent_ids.append(event.id)
        meaning = self._translate(event.backend or record.agent, event)
        if event.backend is None or self._backend_of(event.backend) is self._backend_of(record.agent):
            if meaning.conversation_id not in (None, record.conversation_id):
                record.conversation_id, record.can_resume = meaning.conversation_id, False
            record.can_resume |= meaning.has_history and record.conversation_id is not None
        if meaning.fact:
            at = min(event.time, datetime.now(UTC))
            self._bus.signal(session, Signal(meaning.fact, Source.HOOK, at, meaning.detail, meaning.turn))
        self._roster.changed(record)

    def receive_late(self, session: str, event: HookEvent) -> None:
        """Nobody is left to tell that the event was bad."""
        if self._roster.find(session):
            try:
                self.receive(session, event)
            except Invalid as problem:
                log.warning("A spooled hook event of session %s was dropped: %s", session, problem)

    async def take_spooled(self, session: str) -> list[HookEvent]:
        return await asyncio.to_thread(_empty_spool, self._files.spool(session))

    async def catch_up(self, session: str) -> None:
        for event in await self.take_spooled(session):
            self.receive_late(session, event)

    def _backend_of(self, agent: str) -> Backend | None:
        definition = self._registry.find(agent)
        return definition.backend if definition else None

    def _translate(self, agent: str, event: HookEvent) -> HookMeaning:
        backend = self._backend_of(agent)
        try:
            if backend and backend.hooks and ("state" not in event.payload or event.event):
                return backend.hooks.translate(event.payload, event.event)
            declaration = Declaration.model_validate(event.payload)
        except ValidationError as error:
            raise Invalid(f"The hook's payload is not valid: {describe(error)}.") from None
        return HookMeaning(Declared(State(declaration.state)), declaration.message or "")


def _empty_spool(spool: Path) -> list[HookEvent]:
    events = []
    for path in sorted(spool.glob("*.json")):
        with suppress(OSError, ValidationError):
            text = path.read_bytes()
            path.unlink()
            events.append(HookEvent.model_validate_json(text))
    return events
