"""Puts what a backend has made of a hook, a transcript or a title into the session."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from termyard.agents.backend import Capability
from termyard.agents.status_sources import AgentEvent
from termyard.features.sessions.model import MAX_TITLE_LENGTH
from termyard.features.sessions.record import Conversation, Record
from termyard.features.sessions.roster import Roster
from termyard.model.choices import ModeInForce
from termyard.model.signals import Fact, Prompted, Signal
from termyard.model.status import Source
from termyard.status.bus import StatusBus
from termyard.status.tracked import truncate

REMEMBERED_ASIDES = 32
COLLECTED_PROMPTS = 20
# The CLIs round their times down to this.
TIMESTAMP_STEP = timedelta(milliseconds=1)


class Witness:
    def __init__(self, roster: Roster, bus: StatusBus) -> None:
        self._roster = roster
        self._bus = bus
        self._prompts: dict[str, tuple[datetime, deque[AgentEvent]]] = {}

    @contextmanager
    def collecting_prompts(self, record: Record) -> Iterator[deque[AgentEvent]]:
        """Those that the CLI is heard to take or to block from now on. One caller at a time may ask for a session."""
        prompts: deque[AgentEvent] = deque(maxlen=COLLECTED_PROMPTS)
        self._prompts[record.id] = datetime.now(UTC) - TIMESTAMP_STEP, prompts
        try:
            yield prompts
        finally:
            del self._prompts[record.id]

    def hear(
        self, record: Record, meaning: AgentEvent, source: Source, at: datetime, *, is_unreliable: bool = False
    ) -> None:
        at = min(meaning.at or at, datetime.now(UTC))
        if meaning.resolves_prompt and (wanted := self._prompts.get(record.id)) and at >= wanted[0]:
            wanted[1].append(meaning)
        # A hand-typed agent's conversation is not the session's, and a restart would not bring it back.
        if not record.takes_guests:
            # What a process says as we end it, or after another has taken its place, is no choice of the user's.
            may_switch = at >= record.tracked.started_at and not record.run.is_parked
            _follow_conversation(record, meaning, may_switch=may_switch)
            record.mode.is_used |= may_switch and isinstance(meaning.fact, Prompted)
            if meaning.permission_mode:
                _follow_mode(record, meaning.permission_mode, at)
        if meaning.fact and not (meaning.is_fallback and record.conversation.has_transcript):
            self.signal(record, Signal(meaning.fact, source, at, meaning.detail, meaning.turn, is_unreliable))
        self._roster.changed(record)

    def note(self, record: Record, fact: Fact, source: Source, detail: str = "") -> None:
        self.signal(record, Signal(fact, source, datetime.now(UTC), detail))

    def signal(self, record: Record, signal: Signal) -> None:
        self._bus.signal(record.id, signal)


def _follow_mode(record: Record, reading: ModeInForce, at: datetime) -> None:
    """A transcript also tells of earlier processes, and a hook can arrive late."""
    known, modes = record.mode, record.backend.modes
    is_news = at >= max(record.tracked.started_at, known.read_at)
    if is_news and modes and Capability.PERMISSION_MODES in record.capabilities:
        known.read = modes.interpret(reading, known.launched.mode, known.unseen_flags)
        known.read_at, known.is_in_doubt = at, False


def _follow_conversation(record: Record, meaning: AgentEvent, *, may_switch: bool) -> None:
    conversation = record.conversation
    if meaning.conversation_id in record.run.asides:
        return
    if meaning.is_side_conversation and conversation.id:
        record.run.asides = [*record.run.asides, conversation.id][-REMEMBERED_ASIDES:]
        may_switch = True
    is_another = meaning.conversation_id != conversation.id and (meaning.conversation_id or meaning.is_cleared)
    if is_another and not may_switch:
        return
    if is_another:
        # A CLI that names a branch only at its first turn has not left the conversation.
        fork_of = None if conversation.id or meaning.is_cleared else conversation.fork_of
        cleared = None if meaning.conversation_id else conversation.id
        conversation = record.conversation = Conversation(id=meaning.conversation_id, fork_of=fork_of, cleared=cleared)
        record.title_is_passed = not record.is_renamed
    elif meaning.is_cleared and may_switch and conversation.id is None:
        conversation.fork_of = None
    conversation.has_history |= meaning.has_history and conversation.id is not None
    if meaning.last_message:
        conversation.last_message = truncate(meaning.last_message)
    if meaning.usage:
        conversation.usage = conversation.usage.updated(meaning.usage)
    if not record.is_renamed and (title := " ".join((meaning.title or "").split())):
        record.title = truncate(title, MAX_TITLE_LENGTH)
