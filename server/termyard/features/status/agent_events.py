"""Applies an agent's parsed events to its session, and stores what the status sources know of its process."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from termyard.agents.backend import Capability
from termyard.agents.status_sources import AgentEvent
from termyard.features.status.models import ModelTracker
from termyard.model import clock
from termyard.model.choices import ModeInForce
from termyard.model.signals import Closed, Prompted, Signal
from termyard.model.status import Source
from termyard.sessions.model import MAX_TITLE_LENGTH
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import Annotations, Conversation, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate
from termyard.store.database import Row

MAX_SIDE_CONVERSATIONS = 32
COLLECTED_PROMPTS = 20
# The CLIs round their timestamps down to this.
TIMESTAMP_STEP = timedelta(milliseconds=1)


class SourceRow(Row):
    """What the status sources remember about a session's process."""

    # The process whose hooks count. Hooks that name no process are matched by conversation instead.
    hook_pid: int | None = None
    hook_conversation: str | None = None
    # The conversations of nested agents.
    ignored_conversations: list[str] = []
    # Conversations that the CLI shows beside the session's own.
    side_conversations: list[str] = []
    # The agent should have fired a hook by now, and has not.
    hooks_are_silent: bool = False


class SourceStates(ProcessState[SourceRow]):
    row_type = SourceRow

    def annotations(self, row: SourceRow) -> Annotations:
        return {"hooks_are_silent": row.hooks_are_silent}


class AgentEventHandler:
    def __init__(self, sessions: SessionStore, states: SourceStates, models: ModelTracker) -> None:
        self._sessions = sessions
        self._states = states
        self._models = models
        self._prompts: dict[str, tuple[datetime, deque[AgentEvent]]] = {}

    @contextmanager
    def collecting_prompts(self, record: SessionRecord) -> Iterator[deque[AgentEvent]]:
        """Collect events about prompts that the CLI takes or blocks. A session allows one collector at a time."""
        prompts: deque[AgentEvent] = deque(maxlen=COLLECTED_PROMPTS)
        self._prompts[record.id] = clock.now() - TIMESTAMP_STEP, prompts
        try:
            yield prompts
        finally:
            del self._prompts[record.id]

    def handle(
        self, record: SessionRecord, event: AgentEvent, source: Source, at: datetime, *, is_unreliable: bool = False
    ) -> None:
        at = clock.from_wall(event.at) if event.at else at
        if event.resolves_prompt and (wanted := self._prompts.get(record.id)) and at >= wanted[0]:
            wanted[1].append(event)
        # The conversation of an agent that was started by hand is not the session's, and a restart would not resume it.
        if not record.can_host_agents:
            # A process that is being parked, or has been replaced, must not switch the conversation.
            may_switch = at >= record.tracked.started_at and not record.run.is_parked
            conversation = record.conversation
            with self._states.edit(record) as state:
                _update_conversation(record, state, event, may_switch=may_switch)
            if record.conversation is not conversation:  # The transcript that would tell of their end is read no more.
                for command in record.tracked.background:
                    if command.source is Source.TRANSCRIPT:
                        self._sessions.report(record, Closed(command.id), Source.TRANSCRIPT)
            record.mode.is_used |= may_switch and isinstance(event.fact, Prompted)
            if event.permission_mode:
                _update_mode(record, event.permission_mode, at)
            if event.model and event.conversation_id in (None, record.conversation.id):
                self._models.apply(record, event.model, at)
        if event.fact and not (event.is_fallback and record.conversation.has_transcript):
            self._sessions.signal(record, Signal(event.fact, source, at, event.detail, event.turn, is_unreliable))
        self._sessions.save(record)


def _update_mode(record: SessionRecord, reading: ModeInForce, at: datetime) -> None:
    """Apply a mode unless it is stale. A transcript also covers earlier processes, and a hook can arrive late."""
    known, modes = record.mode, record.backend.modes
    is_current = at >= max(record.tracked.started_at, known.read_at)
    if is_current and modes and Capability.PERMISSION_MODES in record.capabilities:
        known.read = modes.interpret(reading, known.launched.mode, known.unseen_flags)
        known.read_at, known.is_in_doubt = at, False


def _update_conversation(record: SessionRecord, state: SourceRow, event: AgentEvent, *, may_switch: bool) -> None:
    conversation = record.conversation
    if event.conversation_id in state.side_conversations:
        return
    if event.is_side_conversation and conversation.id:
        state.side_conversations = [*state.side_conversations, conversation.id][-MAX_SIDE_CONVERSATIONS:]
        may_switch = True
    is_another = event.conversation_id != conversation.id and (event.conversation_id or event.is_cleared)
    if is_another and not may_switch:
        return
    if is_another:
        # A fork may get its id only at its first turn. That is not a switch of conversation.
        fork_of = None if conversation.id or event.is_cleared else conversation.fork_of
        cleared = None if event.conversation_id else conversation.id
        conversation = record.conversation = Conversation(id=event.conversation_id, fork_of=fork_of, cleared=cleared)
        record.title_is_passed = not record.is_renamed
    elif event.is_cleared and may_switch and conversation.id is None:
        conversation.fork_of = None
    conversation.has_history |= event.has_history and conversation.id is not None
    if event.last_message:
        conversation.last_message = truncate(event.last_message)
    if event.usage:
        conversation.usage = conversation.usage.updated(event.usage)
    if not record.is_renamed and (title := " ".join((event.title or "").split())):
        record.title = truncate(title, MAX_TITLE_LENGTH)
