"""Follows each session's transcript, for what its hooks and its terminal leave out."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from termyard.agents.transcripts.tail import TranscriptTail, TranscriptUpdate, find_transcript
from termyard.features.status.agent_events import AgentEventHandler
from termyard.model.status import Source
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import NEVER

# Without reports, a transcript may be the only sign of an interrupt, and this is then the delay of its badge.
IN_A_TURN_SECONDS = 0.15
BESIDE_REPORTS_SECONDS = 1
AT_REST_SECONDS = 5
# A turn's last records, and the title, may be written after it has ended.
AFTERMATH = timedelta(seconds=3)


@dataclass
class Following:
    # A new process may write the conversation to another file.
    subject: tuple[str, int | None]
    tail: TranscriptTail
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class TranscriptWatch(Poller):
    def __init__(self, sessions: SessionStore, agent_events: AgentEventHandler) -> None:
        super().__init__(sessions)
        self._agent_events = agent_events
        # Its own, so that long transcripts can't keep a hook waiting for a thread.
        self._readers = ThreadPoolExecutor(2, "transcripts")
        self._followed: dict[str, Following] = {}
        self._postponed: dict[str, Callable[[], None]] = {}

    def should_poll(self, record: SessionRecord) -> bool:
        return bool(record.backend.transcripts and record.cli_folder and not record.sign_in)

    async def poll(self, record: SessionRecord) -> float | None:
        postponed, conversation = self._postponed.get(record.id), record.conversation
        await self.catch_up(record)
        # After a switch of conversation, the new transcript has yet to be read.
        if postponed is self._postponed.get(record.id) and record.conversation is conversation:
            self.release(record)
        if not record.is_running:
            self.forget(record.id)
            return None
        if datetime.now(UTC) - record.status.since < AFTERMATH or record.conversation is not conversation:
            return IN_A_TURN_SECONDS
        if record.status.state in ACTIVE_STATES:
            return BESIDE_REPORTS_SECONDS if Source.REPORT in record.tracked.heard else IN_A_TURN_SECONDS
        return AT_REST_SECONDS

    def postpone(self, record: SessionRecord, step: Callable[[], None]) -> None:
        """Takes the step once all that the transcript holds by now has been heard."""
        self._postponed[record.id] = step
        if self._is_running and self.should_poll(record):
            self.wake(record)
        else:
            self.release(record)

    def release(self, record: SessionRecord) -> None:
        if step := self._postponed.pop(record.id, None):
            step()

    def forget(self, session: str) -> None:
        self._followed.pop(session, None)
        self._postponed.pop(session, None)

    async def catch_up(self, record: SessionRecord) -> None:
        conversation = record.conversation
        if not (following := self._following(record)):
            return
        async with following.lock:
            news = await asyncio.get_running_loop().run_in_executor(self._readers, following.tail.read)
            if record.conversation is not conversation:
                self._followed.pop(record.id, None)  # What it has just read must not be missed by the next.
                return
            if not conversation.id:
                news = TranscriptUpdate(switch=news.switch)
            conversation.has_transcript |= bool(conversation.id) and following.tail.is_found
            for event in news:
                conversation.read_until = max(conversation.read_until, event.at or NEVER)
                self._agent_events.handle(record, event, Source.TRANSCRIPT, datetime.now(UTC))

    async def has_vanished(self, record: SessionRecord) -> bool:
        transcripts, conversation = record.backend.transcripts, record.conversation
        if not (transcripts and record.cli_folder and conversation.id and conversation.has_transcript):
            return False
        return not await asyncio.to_thread(find_transcript, transcripts, Path(record.cli_folder), conversation.id)

    def _following(self, record: SessionRecord) -> Following | None:
        transcripts, conversation = record.backend.transcripts, record.conversation
        if not (transcripts and record.cli_folder and (id := conversation.id or conversation.cleared)):
            return None
        subject, following = (id, record.pid), self._followed.get(record.id)
        if not following or following.subject != subject:
            tail = TranscriptTail(transcripts, Path(record.cli_folder), id, conversation.read_until)
            following = self._followed[record.id] = Following(subject, tail)
        return following
