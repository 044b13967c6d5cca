"""Receives agents' hooks, live or spooled, and holds permission hooks open for the user's answer."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import psutil
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from termyard.agents.registry import known_backends
from termyard.agents.status_sources import AgentEvent, HookSpec
from termyard.features.status.agent_events import AgentEventHandler, SourceRow, SourceStates
from termyard.features.status.liveness import LivenessMonitor
from termyard.features.status.transcripts import TranscriptWatch
from termyard.launch.hook_client import CUT_MARK
from termyard.model import clock
from termyard.model.base import Json
from termyard.model.errors import Conflict, Invalid, describe_errors
from termyard.model.signals import Asked, StateReported
from termyard.model.status import Answer, Source, State
from termyard.sessions.files import SessionFiles
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import TrackedRequest

log = logging.getLogger(__name__)

# A held hook asks again after this long, so that it never delays a server that is stopping.
HOLD_SECONDS = 2
MAX_HELD_HOOKS = 64

MAX_IGNORED_CONVERSATIONS = 32

# An event that was spooled after a timeout may have arrived anyway, so recent ids are checked for duplicates.
REMEMBERED_EVENTS = 1000


class HeldHooks:
    """Holds hooks open until the user answers their request, so that they can pass the answer to the agent."""

    def __init__(self) -> None:
        # The session, and the key and fingerprint of the request, for which each hook waits.
        self._held: dict[asyncio.Future[Answer], tuple[str, str | None, str]] = {}

    async def wait_for_answer(self, record: SessionRecord, asked: Asked) -> Answer | None:
        if sum(session == record.id for session, _, _ in self._held.values()) >= MAX_HELD_HOOKS:
            raise Conflict(f"{MAX_HELD_HOOKS} hooks of this session are waiting already.")
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._held[answer] = record.id, asked.key, asked.fingerprint
        try:
            if any(each.key == asked.key for each in record.tracked.requests):
                await asyncio.wait([answer], timeout=HOLD_SECONDS)
            return answer.result() if answer.done() else None
        finally:
            del self._held[answer]

    def answer(self, record: SessionRecord, request: TrackedRequest, answer: Answer) -> bool:
        """Give the answer to the request's hooks. Return whether any was waiting."""
        waiting = [
            future
            for future, (session, key, fingerprint) in self._held.items()
            if (session, key) == (record.id, request.key) and request.fingerprint in (fingerprint, None)
            if not future.done()
        ]
        for future in waiting:
            future.set_result(answer)
        return bool(waiting)


def claim_hook(
    record: SessionRecord, state: SourceRow, event: AgentEvent, *, backend: str, pid: int | None, is_live: bool
) -> bool:
    """Return whether a hook is from the terminal's own agent. If so, `state` records that agent as the owner.

    An agent that the session's agent starts inherits its variables, and so fires hooks for the same session.
    """
    if record.can_host_agents:
        # Another agent is in the foreground, and has started this one as a tool.
        if Source.REPORT in record.tracked.heard and record.run.foreground_backend not in (None, backend):
            return False
    elif backend != record.backend_id:
        return False
    return _claim_by_pid(record, state, pid, is_live=is_live) if pid else _claim_by_conversation(record, state, event)


def _claim_by_pid(record: SessionRecord, state: SourceRow, pid: int, *, is_live: bool) -> bool:
    """The first process to fire a hook is the outermost. Another takes over only once that one has exited."""
    owner = state.hook_pid
    # By the time that a spooled event is read, both may have exited, and then we can't tell which came later.
    has_successor = owner and not psutil.pid_exists(owner) and (is_live or psutil.pid_exists(pid))
    if owner is None or pid == record.pid or (has_successor and record.is_running):
        state.hook_pid = pid
    return state.hook_pid == pid


def _claim_by_conversation(record: SessionRecord, state: SourceRow, event: AgentEvent) -> bool:
    """Decide for a hook without a pid, which our client did not post. A nested agent starts only during a turn."""
    id = event.conversation_id
    if id is None or id == state.hook_conversation:
        return True
    if id in state.ignored_conversations:
        return False
    if state.hook_conversation and record.status.state in ACTIVE_STATES and not event.is_cleared:
        state.ignored_conversations = [*state.ignored_conversations, id][-MAX_IGNORED_CONVERSATIONS:]
        return False
    state.hook_conversation = id
    return True


class HookEvent(BaseModel):
    """One call of a hook. Only `payload` is always present, and our own hook client adds the rest."""

    payload: Json
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    id: str | None = Field(default=None, max_length=100)
    pid: int | None = Field(default=None, ge=0, lt=2**31)
    backend: str | None = None
    event: str | None = None

    @property
    def at(self) -> datetime:
        return clock.from_wall(self.time)


class DeclaredStatus(BaseModel):
    """A status that any program may post."""

    state: Literal["unknown", "idle", "working", "waiting", "blocked", "done", "error"]
    message: str | None = None


@dataclass(frozen=True)
class Reply:
    # The agent reads this. An empty object means "no opinion".
    output: Json = field(default_factory=dict)
    # The user may yet answer, so our client asks again.
    is_pending: bool = False


@dataclass(eq=False)
class HookReceiver:
    _sessions: SessionStore
    _agent_events: AgentEventHandler
    _liveness: LivenessMonitor
    _held_hooks: HeldHooks
    _states: SourceStates
    _files: SessionFiles
    _transcripts: TranscriptWatch

    def __post_init__(self) -> None:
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
                await self._transcripts.catch_up(record)  # A first turn can end before its transcript is found.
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
            # A hook from a replaced process must not make that process the owner.
            if event.at < record.tracked.started_at and not record.can_host_agents:
                return Reply()
            with self._states.edit(record) as state:
                is_own = claim_hook(record, state, parsed, backend=backend, pid=event.pid, is_live=is_live)
            if not is_own:
                return Reply()
            self._liveness.note_foreground(record, event.pid, backend, event.at)
        if hooks and isinstance(parsed.fact, Asked):
            waits = is_live and bool(event.id) and hooks.can_wait(event.payload, record.tracked.heard)
            parsed = replace(parsed, fact=_with_answer_options(parsed.fact, record, hooks, event, waits=waits))
        self._agent_events.handle(record, parsed, Source.HOOK, event.at)
        return self._reply(record, hooks, event) if hooks and event.id and is_live else Reply()

    def receive_late(self, session: str, event: HookEvent) -> None:
        """Apply a spooled or delayed event. A bad one is only logged, because its sender has gone."""
        if self._sessions.find(session):
            try:
                self.receive(session, event, is_live=False)
            except Invalid as problem:
                log.warning("A spooled hook event of session %s was dropped: %s", session, problem)

    async def await_answer(self, session: str, event: HookEvent) -> Reply:
        """Wait for the user's answer to a request. The hook sends its event again to identify the request."""
        record = self._sessions.get(session)
        hooks, parsed = _translate(record, event)
        if not (hooks and hooks.answer and isinstance(parsed.fact, Asked) and parsed.fact.key):
            return Reply()
        if answer := await self._held_hooks.wait_for_answer(record, parsed.fact):
            return Reply(hooks.answer(event.payload, answer))
        return Reply(is_pending=any(each.key == parsed.fact.key for each in record.tracked.requests))

    async def take_spooled(self, session: str) -> list[HookEvent]:
        return sorted(await asyncio.to_thread(_empty_spool, self._files.spool(session)), key=lambda event: event.at)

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


def _with_answer_options(
    asked: Asked, record: SessionRecord, hooks: HookSpec, event: HookEvent, *, waits: bool
) -> Asked:
    asked = replace(asked, is_partial=CUT_MARK in event.payload)
    if waits or not record.active_backend.screens:
        return asked
    # The answer will be typed, so only the dialog can say what may be allowed for the session.
    is_answerable = asked.is_answerable and not hooks.needs_waiting_hook(event.payload)
    return replace(asked, is_answerable=is_answerable, session_scope=None)


def _translate(record: SessionRecord, event: HookEvent) -> tuple[HookSpec | None, AgentEvent]:
    """Parse an event. Also return the backend's hook spec, if the event is in that backend's own format."""
    backend = known_backends().get(event.backend or record.backend_id)
    try:
        if backend and backend.hooks and ("state" not in event.payload or event.event):
            return backend.hooks, backend.hooks.translate(event.payload, event.event)
        declaration = DeclaredStatus.model_validate(event.payload)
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
