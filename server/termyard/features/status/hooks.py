"""Hook events, live or from a session's spool, become signals."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from termyard.agents.registry import known_backends
from termyard.agents.status_sources import AgentEvent, HookSpec
from termyard.features.status.agent_events import AgentEventHandler
from termyard.features.status.held_hooks import HeldHooks
from termyard.features.status.hook_owner import claim_hook
from termyard.features.status.liveness import LivenessMonitor
from termyard.features.status.source_state import SourceStates
from termyard.features.status.transcripts import TranscriptWatch
from termyard.launch.hook_client import CUT_MARK
from termyard.model.base import Json
from termyard.model.errors import Invalid, describe_errors
from termyard.model.signals import Asked, StateReported
from termyard.model.status import Source, State
from termyard.sessions.files import SessionFiles
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

log = logging.getLogger(__name__)

# An event that was spooled after a time-out may have arrived all the same, and its twin follows soon.
REMEMBERED_EVENTS = 1000


class HookEvent(BaseModel):
    """Only `payload` is always there. Our own hook client adds the rest."""

    payload: Json
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    id: str | None = Field(default=None, max_length=100)
    pid: int | None = Field(default=None, ge=0, lt=2**31)
    backend: str | None = None
    event: str | None = None


class Declaration(BaseModel):
    """What any program may post."""

    state: Literal["unknown", "idle", "working", "waiting", "blocked", "done", "error"]
    message: str | None = None


@dataclass(frozen=True)
class Reply:
    # For the agent to read. Empty, it means "no opinion".
    output: Json = field(default_factory=dict)
    # The user may yet answer, so our client asks again.
    is_pending: bool = False


class HookReceiver:
    def __init__(
        self,
        sessions: SessionStore,
        agent_events: AgentEventHandler,
        liveness: LivenessMonitor,
        held_hooks: HeldHooks,
        states: SourceStates,
        files: SessionFiles,
        transcripts: TranscriptWatch,
    ) -> None:
        self._sessions = sessions
        self._agent_events = agent_events
        self._liveness = liveness
        self._held_hooks = held_hooks
        self._states = states
        self._files = files
        self._transcripts = transcripts
        self._recent_ids: deque[str] = deque(maxlen=REMEMBERED_EVENTS)

    async def receive_live(self, session: str, event: HookEvent) -> Reply:
        await self.catch_up(session)
        record = self._sessions.get(session)
        if not record.conversation.has_transcript:
            hooks, parsed = _translate(record, event)
            if hooks and parsed.is_fallback:
                if hooks.fallback_seconds:
                    asyncio.get_running_loop().call_later(hooks.fallback_seconds, self.receive_late, session, event)
                    return Reply()
                await self._transcripts.catch_up(record)  # A first turn can end between two looks for it.
        return self.receive(session, event)

    def receive(self, session: str, event: HookEvent, *, is_live: bool = True) -> Reply:
        record = self._sessions.get(session)
        if event.id:
            if event.id in self._recent_ids:
                return Reply()
            self._recent_ids.append(event.id)
        hooks, parsed = _translate(record, event)
        if hooks:
            backend = event.backend or record.backend_id
            # One from a process that has been replaced must not make that process the hooks' owner.
            if event.time < record.tracked.started_at and not record.can_host_agents:
                return Reply()
            with self._states.edit(record) as state:
                is_own = claim_hook(record, state, parsed, backend=backend, pid=event.pid, is_live=is_live)
            if not is_own:
                return Reply()
            self._liveness.note_foreground(record, event.pid, backend, event.time)
        if hooks and isinstance(parsed.fact, Asked):
            waits = is_live and bool(event.id) and hooks.can_wait(event.payload, record.tracked.heard)
            parsed = replace(parsed, fact=_as_it_can_be_answered(parsed.fact, record, hooks, event, waits=waits))
        self._agent_events.handle(record, parsed, Source.HOOK, event.time)
        return self._reply(record, hooks, event) if hooks and event.id and is_live else Reply()

    def receive_late(self, session: str, event: HookEvent) -> None:
        """Nobody is left to tell that the event was bad."""
        if self._sessions.find(session):
            try:
                self.receive(session, event, is_live=False)
            except Invalid as problem:
                log.warning("A spooled hook event of session %s was dropped: %s", session, problem)

    async def await_answer(self, session: str, event: HookEvent) -> Reply:
        """For the hook of a request, which sends its event again to say which."""
        record = self._sessions.get(session)
        hooks, parsed = _translate(record, event)
        if not (hooks and hooks.answer and isinstance(parsed.fact, Asked) and parsed.fact.key):
            return Reply()
        if answer := await self._held_hooks.wait_for_answer(record, parsed.fact):
            return Reply(hooks.answer(event.payload, answer))
        return Reply(is_pending=any(each.key == parsed.fact.key for each in record.tracked.requests))

    async def take_spooled(self, session: str) -> list[HookEvent]:
        return await asyncio.to_thread(_empty_spool, self._files.spool(session))

    async def catch_up(self, session: str) -> None:
        for event in await self.take_spooled(session):
            self.receive_late(session, event)

    def _reply(self, record: SessionRecord, hooks: HookSpec, event: HookEvent) -> Reply:
        if hooks.can_wait(event.payload, record.tracked.heard):
            return Reply(is_pending=True)
        is_due = not (record.title_is_passed or record.can_host_agents)
        if is_due and (output := hooks.rename(event.payload, record.title)):
            record.title_is_passed = True
            self._sessions.save(record)
            return Reply(output)
        return Reply()


def _as_it_can_be_answered(
    asked: Asked, record: SessionRecord, hooks: HookSpec, event: HookEvent, *, waits: bool
) -> Asked:
    asked = replace(asked, is_partial=CUT_MARK in event.payload)
    if waits or not record.active_backend.screens:
        return asked
    # It will be typed, and then only its dialog can say what it offers for the session.
    is_answerable = asked.is_answerable and not hooks.needs_waiting_hook(event.payload)
    return replace(asked, is_answerable=is_answerable, session_scope=None)


def _translate(record: SessionRecord, event: HookEvent) -> tuple[HookSpec | None, AgentEvent]:
    """With the hooks of the backend that it is native to, if any."""
    backend = known_backends().get(event.backend or record.backend_id)
    try:
        if backend and backend.hooks and ("state" not in event.payload or event.event):
            return backend.hooks, backend.hooks.translate(event.payload, event.event)
        declaration = Declaration.model_validate(event.payload)
    except ValidationError as error:
        raise Invalid(f"The hook's payload is not valid: {describe_errors(error)}.") from None
    return None, AgentEvent(StateReported(State(declaration.state)), declaration.message or "")


def _empty_spool(spool: Path) -> list[HookEvent]:
    events = []
    for path in sorted(spool.glob("*.json")):
        with suppress(OSError, ValidationError):
            text = path.read_bytes()
            path.unlink()
            events.append(HookEvent.model_validate_json(text))
    return events
