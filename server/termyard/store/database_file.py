"""The database's file. Whatever happens to it, the server keeps a database to work with."""

import errno
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, suppress
from enum import Enum, auto
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from termyard.model.errors import Problem, Unavailable
from termyard.store import schema
from termyard.store.backups import (
    LOCK_SECONDS,
    AccessChange,
    Backups,
    Change,
    companions_of,
    copy_to_memory,
    drafted,
    is_marked,
    open_for_reading,
    salvage,
    set_mark,
    time_of,
)
from termyard.store.damaged import DamagedFolder
from termyard.store.failures import FILE_ERRORS, explain_unreadable
from termyard.store.schema import MIGRATIONS, SQL_ERRORS, error_code, find_damage, is_damage, quoted, version_of
from termyard.store.unreadable import Parse, UnreadableRows, read_table

# The topics of notices.
RESTORED, REWRITTEN = "database.restored", "database.rewritten"
WRITTEN_AGAIN = "The database was deleted or replaced while the server ran. Termyard has written it again, whole."
MISSING = "it is missing"
# This many changes pile up only if backups keep failing.
MAX_REMEMBERED_CHANGES = 100_000
# A start waits about this many seconds for a program that keeps even readers out.
OPEN_TRIES = 5


class FileState(NamedTuple):
    """While a file is open, no other can have its inode, and our own writes never shrink it."""

    inode: int
    size: int


class Place(Enum):
    """Where the open database is."""

    FILE = auto()
    # In memory, while its file is sound but can't be written.
    COPY = auto()
    # In memory, until it can be written in place of a file that is damaged or gone.
    REPLACEMENT = auto()
    # In memory for good. The file could not be read, so it may hold more than the server knows.
    STAND_IN = auto()


class DatabaseFile:
    """Opens, repairs and backs up the file. Every method blocks, and all that use the connection need the same thread.

    A database in memory is only read. Writes fail until it is in its file again.
    """

    def __init__(
        self, path: Path, tables: Collection[str], claim: Callable[[], None], tell: Callable[[str, str, str], None]
    ) -> None:
        """`claim` raises unless the folder is still ours. `tell` gets the topic, message and remedy of a repair."""
        self._path = path
        # What was stored last may be missing, and what was deleted last may be back.
        self.is_outdated = False
        # The features have stored what follows from `is_outdated`, so the file can lose the mark of a backup.
        self.has_started = False
        self._tables = tables
        self._claim, self._tell = claim, tell
        self._backups, self._damaged = Backups(path.parent, tables), DamagedFolder(path.parent)
        self._unreadable = UnreadableRows(self._damaged, tell)
        self._place = Place.FILE
        self._seen = (FileState(0, 0), FileState(0, 0))
        self._is_marked = self._has_saved_old_format = False
        # The changes since the last backup. If that is `_has_baseline`, the two make up the whole database.
        self._changes: dict[tuple[str, str], Change] = {}
        self._has_baseline = False
        self._failure = ""
        self._repair: tuple[str, str] | None = None
        self._unusable_backups: list[Path] = []

    @property
    def path(self) -> Path:
        return self._path.resolve()  # It may be a link to another disk.

    @property
    def size(self) -> int:
        return self._seen[0].size

    def open(self) -> None:
        """Open and migrate the file, or restore it. This raises only if the file is of a newer Termyard."""
        try:
            if damage := self._examine_when_unlocked():
                self._restore(damage)
            else:
                self._open_sound_file()
        except FILE_ERRORS as error:
            self._failure = " ".join(explain_unreadable(error, self.path))
            self._connection, _ = self._rebuild()
            self._place, self.is_outdated = Place.STAND_IN, True
        with suppress(Problem, *FILE_ERRORS):  # The first write reports the cause.
            self.put_in_place()

    def close(self) -> None:
        self._connection.close()

    @property
    def needs_backup(self) -> bool:
        return self._place is Place.FILE and (bool(self._changes) or not self._has_baseline)

    def lacks_backup(self) -> bool:
        """Whether damage would now lose something."""
        self._has_baseline &= os.path.exists(self._backups.files[0])  # noqa: PTH110 (this one never raises)
        return not self._has_baseline

    def is_whole(self) -> bool:
        return not (self.is_outdated or self._unreadable.were_found) and self._damaged.is_empty()

    def is_in_place(self) -> bool:
        """Whether writes reach the file that the next start would open."""
        with suppress(OSError):
            pairs = zip(self._seen, _state_of(self.path), strict=True)
            return self._place is Place.FILE and all(a.inode == b.inode and a.size <= b.size for a, b in pairs)
        return False

    def query(self, statement: str) -> list[Any]:
        return self._connection.execute(statement).fetchall()

    def load(self, table: str, parse: Parse) -> dict[str, Any]:
        before = self._connection.total_changes
        if self._place is Place.FILE:
            self._unreadable.put_back(self._connection, table, parse)
        rows, unreadable = read_table(self._connection, table, parse)
        self._unreadable.set_aside(self._connection, unreadable)
        self._has_baseline &= self._connection.total_changes == before
        return rows

    def write(self, changes: Collection[Change], *, to_backups: Collection[AccessChange]) -> None:
        """Store the changes in one transaction. Without any, this tests whether the file can be written."""
        self.put_in_place()
        try:
            _apply(self._connection, changes)
        except SQL_ERRORS as error:
            if not (is_damage(error) and self._repair_if_damaged()):
                raise
            _apply(self._connection, changes)
        if to_backups:
            self._backups.amend(to_backups)
        with suppress(*FILE_ERRORS):  # The changes are stored, so the caller must not hear of a failure.
            if self._is_marked and self.has_started:
                set_mark(self._connection, is_backup=False)
                self._is_marked = False
            self._note_growth()
        self._changes |= {(each.table, each.id): each for each in changes}
        if len(self._changes) > MAX_REMEMBERED_CHANGES:
            self._changes, self._has_baseline = {}, False

    def back_up(self) -> None:
        self.put_in_place()
        self._repair_if_damaged()
        self._backups.save(self._connection)
        self._changes, self._has_baseline = {}, True
        # SQLite ignores a damaged log. The file without its log must not be older than the backup.
        self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._note_growth()

    def put_in_place(self) -> None:
        """Make sure that writes reach the file that the next start would open, or raise."""
        if self._place is Place.STAND_IN:
            raise Unavailable(self._failure, code="storage")
        if self.is_in_place():
            return
        self._claim()
        if self._place is Place.FILE:
            self._leave_file()
        if self._place is Place.COPY and examine(self.path, self._tables):
            self._place, self._repair = Place.REPLACEMENT, (REWRITTEN, WRITTEN_AGAIN)
        if self._place is Place.REPLACEMENT:
            self._replace_file()
        if self._place is Place.COPY:
            copy, self._connection, self._place = self._connection, self._connect(), Place.FILE
            copy.close()

    def _note_growth(self) -> None:
        if self.is_in_place():
            self._seen = _state_of(self.path)

    def _examine_when_unlocked(self) -> str | None:
        for _ in range(OPEN_TRIES - 1):
            try:
                return examine(self.path, self._tables)
            except sqlite3.Error as error:
                if error_code(error) != sqlite3.SQLITE_BUSY:
                    raise
        return examine(self.path, self._tables)

    def _open_sound_file(self) -> None:
        try:
            self._connection = self._connect()
        except FILE_ERRORS:
            with closing(open_for_reading(self.path)) as source:
                self._connection, self._place = self._prepare(copy_to_memory(source)), Place.COPY
        if is_marked(self._connection):
            self.is_outdated = self._backups.keeps_newest = True
            self._tell(RESTORED, "The database has been replaced by a backup, so recent changes may be missing.", "")

    def _connect(self) -> sqlite3.Connection:
        if unwritable := find_unwritable(self.path):  # SQLite would create its log with the same permissions.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(unwritable))
        connection = sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True, timeout=LOCK_SECONDS)
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            # With this backup, the user can go back to their release.
            if version_of(connection) < len(MIGRATIONS) and not self._has_saved_old_format:
                with suppress(*FILE_ERRORS):
                    self._backups.keeps_newest = True
                    self._backups.save(connection)
                    self._backups.keeps_newest = self._has_saved_old_format = True
            _apply(self._prepare(connection, is_copy=False), ())
            self._seen, self._is_marked = _state_of(self.path), is_marked(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: sqlite3.Connection, *, is_copy: bool = True) -> sqlite3.Connection:
        """Migrate a database, and create the tables that it lacks."""
        if version_of(connection) < len(MIGRATIONS):
            self._unreadable.set_aside_malformed(connection, is_copy=is_copy)
            schema.migrate(connection)
        schema.create_tables(connection, self._tables)
        return connection

    def _leave_file(self) -> None:
        """Take the database into memory, if its file has been deleted, replaced or cut short."""
        if self._repair_if_damaged():
            return
        with suppress(FileNotFoundError):
            state = _state_of(self.path)
            if [each.inode for each in state] == [each.inode for each in self._seen]:  # Another program vacuumed it.
                self._seen = state
                return
        # The open connection still reads the deleted file.
        deleted, self._connection = self._connection, copy_to_memory(self._connection)
        deleted.close()
        self._place, self._repair = Place.REPLACEMENT, (REWRITTEN, WRITTEN_AGAIN)

    def _repair_if_damaged(self) -> bool:
        self._connection.execute("PRAGMA shrink_memory")  # Cached pages would hide what has happened to the file.
        if damage := find_damage(self._connection, self.path, self._tables):
            with closing(self._connection):
                self._restore(damage)
            self.put_in_place()
        return bool(damage)

    def _restore(self, damage: str) -> None:
        (self._connection, backup), self._place = self._rebuild(), Place.REPLACEMENT
        if damage == MISSING and not self._backups.exist():
            return
        self._unusable_backups = list(takewhile(lambda file: file != backup, self._backups.files))
        _apply(self._connection, self._changes.values())
        if self._has_baseline and backup == self._backups.files[0]:
            outcome = "Termyard has rebuilt it, and nothing is lost."
        elif backup:
            outcome = f"Termyard has restored the backup of {time_of(backup):%Y-%m-%d %H:%M %Z}."
            self.is_outdated = True
        else:
            outcome = "There was no backup that could be used, so Termyard has kept what it could read."
            self.is_outdated = True
        self._repair = RESTORED, f"The database could not be used: {damage}. {outcome}"
        self._tell(*self._repair, "")

    def _rebuild(self) -> tuple[sqlite3.Connection, Path | None]:
        """Return the best database that can be had, in memory, and the backup that it is from."""
        for backup in self._backups.sound_ones():
            with suppress(*SQL_ERRORS), closing(open_for_reading(backup)) as source:
                return self._prepare(copy_to_memory(source)), backup
        with suppress(*FILE_ERRORS):
            if self.path.stat().st_size:  # Opening an empty file would delete its log.
                return self._prepare(salvage(self.path)), None
        return self._prepare(sqlite3.connect(":memory:")), None

    def _replace_file(self) -> None:
        path = self.path
        with drafted(self._connection, path, is_backup=self.is_outdated and not self.has_started) as draft:
            # The log must go too, or SQLite would apply it to the new file.
            kept = self._damaged.keep_files(path, *companions_of(path), *self._unusable_backups)
            draft.replace(path)
        self._place, self._has_baseline, self._unusable_backups = Place.COPY, False, []
        if self._repair:
            self._tell(*self._repair, f"The old files are kept in {kept}." if kept else "")
            self._repair = None


def examine(path: Path, tables: Collection[str]) -> str | None:
    """Return what is wrong with a database's file, without changing it. Raise if it can't be read, or is too new."""
    try:
        if not path.stat().st_size:
            return "it is empty"
    except FileNotFoundError:
        return MISSING
    with closing(open_for_reading(path)) as connection:
        return find_damage(connection, path, tables)


def find_unwritable(path: Path) -> Path | None:
    """Return the file of a database that this user may not write."""
    return next((each for each in (path, *companions_of(path)) if each.exists() and not os.access(each, os.W_OK)), None)


def _state_of(path: Path) -> tuple[FileState, FileState]:
    """Return the state of a database's file and of its log."""
    file, log = path.stat(), companions_of(path)[0].stat()
    return FileState(file.st_ino, file.st_size), FileState(log.st_ino, log.st_size)


def _apply(connection: sqlite3.Connection, changes: Iterable[Change]) -> None:
    upsert = "INSERT INTO {} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET document = excluded.document"
    with connection:
        for table, id, document in changes:
            if document is None:
                connection.execute(f"DELETE FROM {quoted(table)} WHERE id = ?", [id])
            else:
                connection.execute(upsert.format(quoted(table)), [id, document])
        if not connection.in_transaction:  # This changes nothing, but has to write a page.
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
