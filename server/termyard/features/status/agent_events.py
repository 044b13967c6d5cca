"""Puts what a backend has made of a hook, a transcript or a title into the session."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from termyard.agents.backend import Capability
from termyard.agents.status_sources import AgentEvent
from termyard.features.status.source_state import SourceRow, SourceStates
from termyard.model.choices import ModeInForce
from termyard.model.signals import Prompted, Signal
from termyard.model.status import Source
from termyard.sessions.model import MAX_TITLE_LENGTH
from termyard.sessions.record import Conversation, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate

MAX_SIDE_CONVERSATIONS = 32
COLLECTED_PROMPTS = 20
# The CLIs round their times down to this.
TIMESTAMP_STEP = timedelta(milliseconds=1)


class AgentEventHandler:
    def __init__(self, sessions: SessionStore, states: SourceStates) -> None:
        self._sessions = sessions
        self._states = states
        self._prompts: dict[str, tuple[datetime, deque[AgentEvent]]] = {}

    @contextmanager
    def collecting_prompts(self, record: SessionRecord) -> Iterator[deque[AgentEvent]]:
        """Those that the CLI is heard to take or to block from now on. One caller at a time may ask for a session."""
        prompts: deque[AgentEvent] = deque(maxlen=COLLECTED_PROMPTS)
        self._prompts[record.id] = datetime.now(UTC) - TIMESTAMP_STEP, prompts
        try:
            yield prompts
        finally:
            del self._prompts[record.id]

    def handle(
        self, record: SessionRecord, event: AgentEvent, source: Source, at: datetime, *, is_unreliable: bool = False
    ) -> None:
        at = min(event.at or at, datetime.now(UTC))
        if event.resolves_prompt and (wanted := self._prompts.get(record.id)) and at >= wanted[0]:
            wanted[1].append(event)
        # A hand-typed agent's conversation is not the session's, and a restart would not bring it back.
        if not record.can_host_agents:
            # What a process says as we end it, or after another has taken its place, is no choice of the user's.
            may_switch = at >= record.tracked.started_at and not record.run.is_parked
            with self._states.edit(record) as state:
                _follow_conversation(record, state, event, may_switch=may_switch)
            record.mode.is_used |= may_switch and isinstance(event.fact, Prompted)
            if event.permission_mode:
                _follow_mode(record, event.permission_mode, at)
        if event.fact and not (event.is_fallback and record.conversation.has_transcript):
            self._sessions.signal(record, Signal(event.fact, source, at, event.detail, event.turn, is_unreliable))
        self._sessions.save(record)


def _follow_mode(record: SessionRecord, reading: ModeInForce, at: datetime) -> None:
    """A transcript also tells of earlier processes, and a hook can arrive late."""
    known, modes = record.mode, record.backend.modes
    is_news = at >= max(record.tracked.started_at, known.read_at)
    if is_news and modes and Capability.PERMISSION_MODES in record.capabilities:
        known.read = modes.interpret(reading, known.launched.mode, known.unseen_flags)
        known.read_at, known.is_in_doubt = at, False


def _follow_conversation(record: SessionRecord, state: SourceRow, event: AgentEvent, *, may_switch: bool) -> None:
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
        # A CLI that names a branch only at its first turn has not left the conversation.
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
