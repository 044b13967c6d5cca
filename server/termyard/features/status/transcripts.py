"""Tails each session's transcript, for the events that its hooks and its terminal leave out."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from termyard.agents.status_sources import AgentEvent
from termyard.agents.transcripts.tail import TranscriptTail, TranscriptUpdate, find_transcript
from termyard.features.status.agent_events import AgentEventHandler
from termyard.model import clock
from termyard.model.status import Source
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import NEVER

# Without reports, a transcript may be the only sign of an interrupt, so this is how late the status can be.
IN_TURN_SECONDS = 0.15
WITH_REPORTS_SECONDS = 1
IDLE_SECONDS = 5
# A turn's last records, and the title, may be written after it has ended.
AFTER_TURN = timedelta(seconds=3)


@dataclass
class OpenTranscript:
    # A new process may write the conversation to another file.
    subject: tuple[str, int | None]
    tail: TranscriptTail
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class TranscriptWatch(Poller):
    def __init__(self, sessions: SessionStore, agent_events: AgentEventHandler) -> None:
        super().__init__(sessions)
        self._agent_events = agent_events
        # It has its own threads, so that long transcripts can't keep a hook waiting for one.
        self._readers = ThreadPoolExecutor(2, "transcripts")
        self._open: dict[str, OpenTranscript] = {}
        # What each session's CLI last said about its process.
        self._processes: dict[str, AgentEvent] = {}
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
        if clock.now() - record.status.since < AFTER_TURN or record.conversation is not conversation:
            return IN_TURN_SECONDS
        if record.status.state in ACTIVE_STATES:
            return WITH_REPORTS_SECONDS if Source.REPORT in record.tracked.heard else IN_TURN_SECONDS
        return IDLE_SECONDS

    def postpone(self, record: SessionRecord, step: Callable[[], None]) -> None:
        """Run `step` once everything that is now in the transcript has been applied."""
        self._postponed[record.id] = step
        if self._is_running and self.should_poll(record):
            self.wake(record)
        else:
            self.release(record)

    def release(self, record: SessionRecord) -> None:
        if step := self._postponed.pop(record.id, None):
            step()

    def forget(self, session: str) -> None:
        self._open.pop(session, None)
        self._processes.pop(session, None)
        self._postponed.pop(session, None)

    async def catch_up(self, record: SessionRecord) -> None:
        await self._follow_process(record)
        conversation = record.conversation
        if not (transcript := self._open_transcript(record)):
            return
        async with transcript.lock:
            update = await self._read(record, transcript)
            folder = await self._folder_of(record, update.move)
            if record.conversation is not conversation:
                self._open.pop(record.id, None)  # Start a new tail, which will read these events again.
                return
            if not conversation.id:
                update = TranscriptUpdate(switch=update.switch)
            conversation.has_transcript |= bool(conversation.id) and transcript.tail.is_found
            if transcript.tail.is_found:
                conversation.read_bytes = transcript.tail.offset
            if folder:
                self._sessions.set_folder(record, folder)
            for event in update:
                conversation.read_until = max(conversation.read_until, event.at or NEVER)
                self._agent_events.handle(record, event, Source.TRANSCRIPT, clock.now())

    async def has_vanished(self, record: SessionRecord) -> bool:
        transcripts, conversation = record.backend.transcripts, record.conversation
        if not (transcripts and record.cli_folder and conversation.id and conversation.has_transcript):
            return False
        return not await asyncio.to_thread(find_transcript, transcripts, Path(record.cli_folder), conversation.id)

    async def _read(self, record: SessionRecord, transcript: OpenTranscript) -> TranscriptUpdate:
        """Read to the end, since a part of a long transcript would show an old message and old counts."""
        update, loop = TranscriptUpdate(), asyncio.get_running_loop()
        try:
            while await loop.run_in_executor(self._readers, transcript.tail.read_some, update):
                pass
        except asyncio.CancelledError:
            self._open.pop(record.id, None)  # A new tail will read these events again.
            raise
        return update

    async def _follow_process(self, record: SessionRecord) -> None:
        """Follow the conversation and the folder that the CLI notes for its process, when they change."""
        transcripts, pid, conversation = record.backend.transcripts, record.pid, record.conversation
        if not (transcripts and transcripts.read_process and record.cli_folder and pid and record.is_running):
            return
        found = await asyncio.to_thread(transcripts.read_process, Path(record.cli_folder), pid)
        if not found or found == self._processes.get(record.id):
            return
        id, folder = found.conversation_id or conversation.id, await self._folder_of(record, found)
        # A CLI that is still loading a resumed conversation may have a passing id, which gets no transcript.
        is_real = not id or id == conversation.id
        is_real = is_real or bool(
            await asyncio.to_thread(find_transcript, transcripts, Path(record.cli_folder), str(id))
        )
        if is_real and record.pid == pid and record.conversation is conversation:
            self._processes[record.id] = found
            self._sessions.set_folder(record, folder or record.folder)
            if id != conversation.id:
                self._agent_events.handle(record, found, Source.TRANSCRIPT, clock.now())

    async def _folder_of(self, record: SessionRecord, move: AgentEvent | None) -> str | None:
        """Return the folder to which this process has moved. A CLI resolves the links in its launch folder."""
        if not (move and move.folder) or (move.at and clock.from_wall(move.at) < record.tracked.started_at):
            return None
        return record.cwd if move.folder == await asyncio.to_thread(os.path.realpath, record.cwd) else move.folder

    def _open_transcript(self, record: SessionRecord) -> OpenTranscript | None:
        transcripts, conversation = record.backend.transcripts, record.conversation
        if not (transcripts and record.cli_folder and (id := conversation.id or conversation.cleared)):
            return None
        subject, transcript = (id, record.pid), self._open.get(record.id)
        if not transcript or transcript.subject != subject:
            tail = TranscriptTail(
                transcripts, Path(record.cli_folder), id, conversation.read_until, conversation.read_bytes
            )
            transcript = self._open[record.id] = OpenTranscript(subject, tail)
        return transcript
