"""Keeps a copy of each session's transcript, since some CLIs delete theirs after 30 days."""

import asyncio
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from termyard.agents.status_sources import TranscriptSpec
from termyard.agents.transcripts.tail import SAFE_ID, find_transcript
from termyard.core.container import Service
from termyard.core.events import on
from termyard.model.errors import Conflict
from termyard.sessions.events import SessionChanged, SessionClosed, SessionClosing, SessionDeleted, SessionEvent
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

MAX_TOTAL_BYTES = 4 * 2**30
MAX_FILES_EACH = 5000
# A running session is copied only after this long without a change. No CLI deletes anything so new.
QUIET_SECONDS = 600


@dataclass(frozen=True)
class Backup:
    """One conversation's files, in the CLI's folder and in a copy with the same layout. Every method is blocking."""

    original: Path
    copy: Path
    conversation: str
    transcripts: TranscriptSpec
    patterns: tuple[str, ...]

    def save(self, make_room: Callable[[int], int]) -> None:
        """Copy what has changed. `make_room` takes the bytes that are needed, and returns those that are free."""
        if not (transcript := self._transcript_in(self.original)):
            return
        others = (path for pattern in self.patterns for path in self.original.glob(pattern))
        names = [path.relative_to(self.original) for path in islice(_files([transcript, *others]), MAX_FILES_EACH)]
        growth = {
            name: _size(self.original / name) - _size(self.copy / name)
            for name in names
            if _version(self.original / name) != _version(self.copy / name)
        }
        if not growth:
            return
        # A conversation that has moved to another folder, or that has been cleared, leaves an outdated copy.
        if not (self.copy / names[0]).exists():
            _remove(self.copy.parent)
        free = make_room(sum(growth.values()))
        for name, size in growth.items():
            if (free := free - size) < 0:
                log.warning("The backups of conversations are full, so %s has no whole one.", self.conversation)
                return
            with suppress(FileNotFoundError):
                _copy(self.original / name, self.copy / name, keeps_time=True)

    def restore(self) -> None:
        """Put back what the CLI has deleted, and mark the transcript as new, so that a starting CLI leaves it."""
        transcript, kept = self._transcript_in(self.original), self._transcript_in(self.copy)
        if transcript:
            with suppress(OSError):
                os.utime(transcript)
        is_moved = transcript and kept and transcript.relative_to(self.original) != kept.relative_to(self.copy)
        if kept and not is_moved and self.original.is_dir():
            for path in _files([self.copy]):
                if not os.path.lexists(target := self.original / path.relative_to(self.copy)):
                    _copy(path, target, keeps_time=False)

    def _transcript_in(self, folder: Path) -> Path | None:
        return find_transcript(self.transcripts, folder, self.conversation)


class TranscriptBackups(Service):
    def __init__(self, sessions: SessionStore, folder: DataFolder) -> None:
        self._sessions = sessions
        self._folder = folder.conversations
        # One thread keeps each session's copies, restores and removals in order.
        self._thread = ThreadPoolExecutor(1, "backups")
        self._timers: dict[str, asyncio.TimerHandle] = {}

    async def start(self) -> None:
        for record in self._sessions:
            self._save_later(record)

    async def stop(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    def adopt(self, closed: Collection[SessionRecord]) -> None:
        """Take the sessions that can be reopened, at start-up. Any other closed session's backup is removed."""
        self._in_thread(partial(self._remove_all_but, {record.id for record in (*self._sessions, *closed)}))
        for record in closed:
            self._save_later(record, has_ended=True)

    def folder_of(self, record: SessionRecord) -> Path | None:
        """Return a folder from which the transcript can be read, as from the CLI's own."""
        return backup.copy if (backup := self._backup_of(record)) else None

    async def save(self, record: SessionRecord) -> None:
        await self._save_soon(record)

    async def restore(self, record: SessionRecord) -> None:
        if backup := self._backup_of(record):
            try:
                await asyncio.get_running_loop().run_in_executor(self._thread, backup.restore)
            except OSError as error:
                raise Conflict(f"The conversation could not be put back in {backup.original}: {error}.") from None

    def remove(self, session: str) -> asyncio.Future[None]:
        self._cancel_timer(session)
        return self._in_thread(partial(_remove, self._folder / session))

    @on(SessionChanged)
    def note_change(self, event: SessionEvent) -> None:
        self._save_later(event.session)

    @on(SessionClosing)
    async def save_before_close(self, event: SessionEvent) -> None:
        await self.save(event.session)

    @on(SessionClosed)
    def save_last_records(self, event: SessionEvent) -> None:
        self._save_later(event.session, has_ended=True)

    @on(SessionDeleted)
    def remove_deleted(self, event: SessionEvent) -> None:
        self.remove(event.session.id)

    def _save_later(self, record: SessionRecord, *, has_ended: bool = False) -> None:
        self._cancel_timer(record.id)
        if record.backend.resuming.expiring_files:
            seconds = QUIET_SECONDS if record.is_running and not has_ended else 0
            self._timers[record.id] = asyncio.get_running_loop().call_later(seconds, self._save_soon, record)

    def _save_soon(self, record: SessionRecord) -> asyncio.Future[None]:
        self._cancel_timer(record.id)
        if not (backup := self._backup_of(record)):
            return self.remove(record.id)
        needed = {each.id for each in (record, *self._sessions)}
        return self._in_thread(partial(backup.save, partial(self._make_room, needed)))

    def _cancel_timer(self, session: str) -> None:
        if timer := self._timers.pop(session, None):
            timer.cancel()

    def _backup_of(self, record: SessionRecord) -> Backup | None:
        id, transcripts = record.saved_conversation, record.backend.transcripts
        patterns = record.backend.resuming.expiring_files
        if not (patterns and transcripts and record.cli_folder and id and SAFE_ID.fullmatch(id)):
            return None
        return Backup(Path(record.cli_folder), self._folder / record.id / id, id, transcripts, patterns(id))

    def _in_thread(self, work: Callable[[], None]) -> asyncio.Future[None]:
        def run() -> None:
            try:
                work()
            except OSError as error:  # A full disk must not stop a close.
                log.warning("A conversation could not be backed up: %s", error)

        return asyncio.get_running_loop().run_in_executor(self._thread, run)

    def _make_room(self, kept: Collection[str], needed: int) -> int:
        """Remove the oldest backups of sessions other than `kept` until the bytes fit, and return those free."""
        sizes = {folder: sum(map(_size, _files([folder]))) for folder in self._folder.glob("*")}
        free = MAX_TOTAL_BYTES - sum(sizes.values())
        removable = sorted((each for each in sizes if each.name not in kept), key=lambda each: each.stat().st_mtime)
        if needed <= free + sum(sizes[each] for each in removable):
            while free < needed:
                _remove(oldest := removable.pop(0))
                free += sizes[oldest]
        return free

    def _remove_all_but(self, sessions: Collection[str]) -> None:
        for folder in self._folder.glob("*"):
            if folder.name not in sessions:
                _remove(folder)


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the regular files among and below these paths. A link could lead to any file of the user's."""
    for path in paths:
        if path.is_symlink():
            continue
        if path.is_dir():
            yield from _files(path.iterdir())
        elif path.is_file():
            yield path


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (found := path.stat()).st_size, found.st_mtime_ns
    return None


def _size(path: Path) -> int:
    return (_version(path) or (0,))[0]


def _copy(source: Path, target: Path, *, keeps_time: bool) -> None:
    """Copy a file atomically, for its owner alone."""
    for folder in reversed([each for each in target.parents if not each.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    draft, before = target.with_name(f".{target.name}.draft"), source.stat()
    try:
        draft.touch(mode=0o600)
        shutil.copyfile(source, draft)
        if keeps_time:
            os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
