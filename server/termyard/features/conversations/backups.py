"""Keeps a copy of each conversation that a session can resume, since some CLIs delete theirs after 30 days."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from termyard.agents.transcripts.tail import SAFE_ID
from termyard.core.container import Service
from termyard.core.events import on
from termyard.features.conversations.backup_files import Backup, BackupFolder
from termyard.model.errors import Conflict
from termyard.sessions.events import SessionChanged, SessionClosed, SessionClosing, SessionDeleted, SessionEvent
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

# A running session is copied only after this long without a change. No CLI deletes anything so new.
QUIET_SECONDS = 600
# A stopping server waits this long for the copies that are due.
STOP_SECONDS = 3


class TranscriptBackups(Service):
    """Sessions that share a conversation, as a new fork and its parent do, share its backup too."""

    def __init__(self, sessions: SessionStore, folder: DataFolder) -> None:
        self._sessions = sessions
        self._folder = BackupFolder(folder.conversations)
        # One thread keeps the copies, restores and removals in order.
        self._thread = ThreadPoolExecutor(1, "backups")
        # What each session needs, whether it is open or closed.
        self._backups: dict[str, Backup] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}

    async def stop(self) -> None:
        if due := [self._save_now(session) for session in list(self._timers)]:
            await asyncio.wait(due, timeout=STOP_SECONDS)
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    def adopt(self, closed: Collection[SessionRecord]) -> None:
        """Take on the open sessions and these closed ones, at start-up."""
        for record in (*self._sessions, *closed):
            self._save_later(record)

    def remove_ownerless(self) -> None:
        self._in_thread(partial(self._folder.remove_all_but, {each.copy for each in self._backups.values()}))

    def folder_of(self, record: SessionRecord) -> Path | None:
        """Return a folder from which the transcript can be read, as from the CLI's own."""
        return backup.copy if (backup := self._backup_of(record)) else None

    async def save(self, record: SessionRecord) -> None:
        if self._track(record.id, self._backup_of(record)):
            await self._save_now(record.id)

    async def restore(self, record: SessionRecord) -> None:
        if backup := self._backup_of(record):
            renew = record.backend.resuming.renew_transcript
            try:
                await asyncio.get_running_loop().run_in_executor(self._thread, backup.restore, renew)
            except OSError as error:
                raise Conflict(f"The conversation could not be put back in {backup.original}: {error}.") from None

    async def remove(self, sessions: Collection[str]) -> None:
        for session in sessions:
            self._track(session, None)
        await self._in_thread(lambda: None)

    @on(SessionChanged, SessionClosed)
    def note_change(self, event: SessionEvent) -> None:
        self._save_later(event.session)

    @on(SessionClosing)
    async def save_before_close(self, event: SessionEvent) -> None:
        await self.save(event.session)

    @on(SessionDeleted)
    def remove_deleted(self, event: SessionEvent) -> None:
        self._track(event.session.id, None)

    def _track(self, session: str, backup: Backup | None) -> bool:
        """Note the backup that a session needs, if any. Its previous one is removed unless another needs that."""
        if timer := self._timers.pop(session, None):
            timer.cancel()
        previous = self._backups.pop(session, None)
        if backup:
            self._backups[session] = backup
        if previous and previous != backup and all(each.copy != previous.copy for each in self._backups.values()):
            self._in_thread(previous.remove)
        return backup is not None

    def _save_later(self, record: SessionRecord) -> None:
        if self._track(record.id, self._backup_of(record)):
            seconds = QUIET_SECONDS if record.is_running and record in self._sessions else 0
            self._timers[record.id] = asyncio.get_running_loop().call_later(seconds, self._save_now, record.id)

    def _save_now(self, session: str) -> asyncio.Future[None]:
        self._track(session, backup := self._backups[session])
        needed = {each.copy for id, each in self._backups.items() if id == session or self._sessions.find(id)}
        return self._in_thread(partial(backup.save, partial(self._folder.make_room, needed)))

    def _backup_of(self, record: SessionRecord) -> Backup | None:
        id, transcripts = record.saved_conversation, record.backend.transcripts
        patterns = record.backend.resuming.expiring_files
        if not (patterns and transcripts and record.cli_folder and id and SAFE_ID.fullmatch(id)):
            return None
        # A conversation may have been copied to another account, and go on differently there.
        name = f"{id}-{hashlib.sha256(record.cli_folder.encode(errors='replace')).hexdigest()[:8]}"
        return Backup(Path(record.cli_folder), self._folder.path / name, transcripts.pattern(id), patterns(id))

    def _in_thread(self, work: Callable[[], None]) -> asyncio.Future[None]:
        def run() -> None:
            try:
                work()
            except OSError as error:  # A full disk must not stop a close.
                log.warning("A conversation could not be backed up: %s", error)

        return asyncio.get_running_loop().run_in_executor(self._thread, run)
