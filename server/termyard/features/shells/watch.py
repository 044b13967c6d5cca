"""Looks at a shell's folder and foreground process after a key or a mark. A shell at its prompt is not polled."""

import asyncio
import math
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from termyard.core.events import on
from termyard.core.module import Module
from termyard.features.shells.commands import ShellRow
from termyard.features.shells.foreground import Foreground, folder_of, read_foreground, spelled_from
from termyard.features.shells.tracker import MARK_KINDS, ShellTracker
from termyard.model import clock
from termyard.sessions.events import SessionClosed, SessionEvent
from termyard.sessions.host_connection import TerminalInput
from termyard.sessions.host_sync import ReplayEnded, TerminalEvent
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord

# The keys that start or end a command: Enter, Ctrl+C, Ctrl+D, Ctrl+O, Ctrl+Z and Ctrl+\.
COMMAND_KEYS = re.compile(rb"[\r\n\x03\x04\x0f\x1a\x1c]")
# A shell is watched for this long after a key or a mark, with pauses that double from the shortest to the longest.
SETTLE_SECONDS, SHORTEST_PAUSE, LONGEST_PAUSE = 1.5, 0.1, 2.0


@dataclass(eq=False)
class ForegroundWatch(Poller):
    _tracker: ShellTracker

    def __post_init__(self) -> None:
        super().__post_init__()
        # The sessions that are being watched, each with the time of its last key or mark.
        self._active_at: dict[str, float] = {}
        # When each was first seen without the job that it had.
        self._jobless_at: dict[str, float] = {}

    @on(TerminalInput)
    def watch_after_key(self, event: TerminalInput) -> None:
        if COMMAND_KEYS.search(event.data) and (record := self._sessions.find(event.terminal)):
            self._watch(record)

    @on(TerminalEvent)
    def watch_after_mark(self, event: TerminalEvent) -> None:
        if event.event.kind in ("start", *MARK_KINDS):
            self._watch(event.session)

    @on(ReplayEnded)
    def look_after_replay(self, event: SessionEvent) -> None:
        """Look once. All shells are replayed together, and watching each settle would hold up the first keys."""
        if event.session.backend.is_shell and event.session.is_running:
            self._active_at.setdefault(event.session.id, -math.inf)
            self.wake(event.session)

    @on(SessionClosed)
    def forget_closed(self, event: SessionEvent) -> None:
        self.forget(event.session.id)

    def should_poll(self, record: SessionRecord) -> bool:
        return record.is_running and record.id in self._active_at

    def forget(self, session: str) -> None:
        self._active_at.pop(session, None)
        self._jobless_at.pop(session, None)

    async def poll(self, record: SessionRecord) -> float | None:
        await self._look(record)
        if record.id in self._jobless_at:
            return SHORTEST_PAUSE
        elapsed = time.monotonic() - self._active_at.get(record.id, 0)
        if elapsed < SETTLE_SECONDS or self._tracker.of(record).may_end_unmarked:
            return min(max(elapsed, SHORTEST_PAUSE), LONGEST_PAUSE)
        self.forget(record.id)
        return None

    def _watch(self, record: SessionRecord) -> None:
        if record.backend.is_shell and record.is_running:
            self._active_at[record.id] = time.monotonic()
            self.wake(record)

    async def _look(self, record: SessionRecord) -> None:
        pid, cursor, jobless_at = record.pid, record.cursor, self._jobless_at.pop(record.id, None)
        if pid is None:
            return
        if not self._tracker.of(record).needs_foreground:
            folder = await asyncio.to_thread(folder_of, pid)
        elif found := await asyncio.to_thread(read_foreground, pid):
            folder = found.folder
            if record.cursor == cursor:  # Otherwise a mark may have come, and is newer.
                self._apply(record, found, jobless_at)
        else:
            return
        folder = folder and await asyncio.to_thread(spelled_from, record.cwd, folder)
        if folder and record.pid == pid and record.is_running:
            self._sessions.set_folder(record, folder)

    def _apply(self, record: SessionRecord, found: Foreground, jobless_at: float | None) -> None:
        with self._tracker.edit(record) as row:
            if job := found.job:
                row.see_job(job, clock.from_wall(datetime.fromtimestamp(job.started_at, UTC)), clock.now())
            elif row.may_end_unmarked and time.monotonic() - (jobless_at or time.monotonic()) < SHORTEST_PAUSE:
                # A shell has no job between two commands of a line, nor just before it marks the end.
                self._jobless_at[record.id] = jobless_at or time.monotonic()
            else:
                row.see_no_job(clock.now(), is_shell=found.is_shell)
        self._tracker.clear_old_result(record)


module = Module(services=[ShellTracker, ForegroundWatch], tables={"shells": ShellRow})
