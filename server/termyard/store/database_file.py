"""The database's file. Whatever happens to it, the server keeps a database to work with."""

import errno
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from termyard.model.errors import Problem, Unavailable
from termyard.store import schema
from termyard.store.backups import (
    LOCK_SECONDS,
    Backups,
    companions_of,
    copy_to_memory,
    drafted,
    open_for_reading,
    salvage,
    time_of,
)
from termyard.store.damaged import DamagedFolder
from termyard.store.schema import ACCESS_ERRORS, MIGRATIONS, SQL_ERRORS, error_code, find_damage, quoted, version_of
from termyard.store.unreadable import Parse, UnreadableRows, read_table

FILE_ERRORS = (*SQL_ERRORS, OSError)
# The topics of notices.
RESTORED, REWRITTEN = "database.restored", "database.rewritten"
MISSING = "it is missing"
# This many changes pile up only if backups keep failing.
MAX_REMEMBERED_CHANGES = 100_000
# With less room than this, a failed write is put down to a full disk.
LOW_SPACE_BYTES = 2**20


class Change(NamedTuple):
    table: str
    id: str
    # None deletes the row.
    document: str | None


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
    """Opens, repairs and backs up the file. Every method blocks, and all but `is_in_place` need the same thread.

    A database in memory is only read. Writes fail until it is in its file again.
    """

    def __init__(
        self, path: Path, tables: Collection[str], claim: Callable[[], None], tell: Callable[[str, str, str], None]
    ) -> None:
        """`claim` raises unless the folder is still ours. `tell` gets the topic, message and remedy of a repair."""
        self.path = path
        self.size = 0
        # What was stored last may be missing, and what was deleted last may be back.
        self.is_outdated = False
        self._tables = tables
        self._claim, self._tell = claim, tell
        self._backups, self._damaged = Backups(path.parent), DamagedFolder(path.parent)
        self._unreadable = UnreadableRows(self._damaged, tell)
        self._place = Place.FILE
        self._identity: tuple[int, ...] = ()
        # The changes since the last backup. If that is `_has_baseline`, the two make up the whole database.
        self._changes: dict[tuple[str, str], Change] = {}
        self._has_baseline = False
        self._failure = ""
        self._repair: tuple[str, str] | None = None

    def open(self) -> None:
        """Open and migrate the file, or restore it. This raises only if the file is of a newer Termyard."""
        try:
            if damage := examine(self.path):
                self._restore(damage)
            else:
                self._open_sound_file()
        except FILE_ERRORS as error:
            self._failure = f"The database {self.path} can't be read: {error}."
            self._connection, _ = self._rebuild()
            self._place, self.is_outdated = Place.STAND_IN, True
        with suppress(Problem, *FILE_ERRORS):  # The first write reports the cause.
            self.put_in_place()

    def close(self) -> None:
        self._connection.close()

    @property
    def needs_backup(self) -> bool:
        return self._place is Place.FILE and (bool(self._changes) or not self._has_baseline)

    def is_whole(self) -> bool:
        return not (self.is_outdated or self._unreadable.were_found) and self._damaged.is_empty()

    def is_in_place(self) -> bool:
        """Whether writes reach the file that the next start would open."""
        with suppress(OSError):
            is_same = self._place is Place.FILE and self._identity == _identity_of(self.path)
            return is_same and self.path.stat().st_size >= self.size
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

    def write(self, changes: Collection[Change]) -> None:
        """Store the changes in one transaction. Without any, this tests whether the file can be written."""
        self.put_in_place()
        try:
            _apply(self._connection, changes)
        except SQL_ERRORS as error:
            if error_code(error) in ACCESS_ERRORS or not self._repair_if_damaged():
                raise
            _apply(self._connection, changes)
        self._changes |= {(each.table, each.id): each for each in changes}
        if len(self._changes) > MAX_REMEMBERED_CHANGES:
            self._changes, self._has_baseline = {}, False

    def back_up(self, *, keeps_earlier: bool) -> None:
        self.put_in_place()
        self._repair_if_damaged()
        self._backups.save(self._connection, keeps_earlier=keeps_earlier)
        self._changes, self._has_baseline = {}, True
        # SQLite ignores a damaged log. The file without its log must not be older than the backup.
        self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self.size = self.path.stat().st_size

    def put_in_place(self) -> None:
        """Make sure that writes reach the file that the next start would open, or raise."""
        if self._place is Place.STAND_IN:
            remedy = "Fix that and restart the server, or move the file away to have its backup restored."
            raise Unavailable(f"{self._failure} {remedy}", code="storage")
        if self.is_in_place():
            return
        self._claim()
        if self._place is Place.FILE:
            self._leave_file()
        if self._place is Place.REPLACEMENT or not self.path.exists():
            self._replace_file()
        if self._place is Place.COPY:
            copy, self._connection, self._place = self._connection, self._connect(), Place.FILE
            copy.close()

    def _open_sound_file(self) -> None:
        try:
            self._connection = self._connect()
        except FILE_ERRORS:
            with closing(open_for_reading(self.path)) as source:
                self._connection, self._place = self._prepare(copy_to_memory(source)), Place.COPY

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True, timeout=LOCK_SECONDS)
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            _apply(self._prepare(connection, is_copy=False), ())
            self._identity, self.size = _identity_of(self.path), self.path.stat().st_size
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
            if self._identity == _identity_of(self.path):  # Another program has vacuumed it.
                self.size = 0
                return
        # The open connection still reads the deleted file.
        deleted, self._connection = self._connection, copy_to_memory(self._connection)
        deleted.close()
        message = "The database was deleted or replaced while the server ran. Termyard has written it again, whole."
        self._place, self._repair = Place.REPLACEMENT, (REWRITTEN, message)

    def _repair_if_damaged(self) -> bool:
        self._connection.execute("PRAGMA shrink_memory")  # Cached pages would hide what has happened to the file.
        if damage := find_damage(self._connection, self.path):
            with closing(self._connection):
                self._restore(damage)
            self.put_in_place()
        return bool(damage)

    def _restore(self, damage: str) -> None:
        (self._connection, backup), self._place = self._rebuild(), Place.REPLACEMENT
        if damage == MISSING and not self._backups.exist():
            return
        _apply(self._connection, self._changes.values())
        if self._has_baseline and backup == self._backups.files[0]:
            outcome = "Termyard has rebuilt it, and nothing is lost."
        elif backup:
            outcome = f"Termyard has restored the backup of {time_of(backup):%Y-%m-%d %H:%M %Z}."
            self.is_outdated = True
        else:
            outcome = "There was no backup, so Termyard has kept what it could read."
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
        with drafted(self._connection, self.path) as draft:
            kept = self._damaged.keep_file(self.path, *companions_of(self.path)) if self.path.exists() else None
            for companion in companions_of(self.path):  # SQLite would apply the log of another file to this one.
                companion.unlink(missing_ok=True)
            draft.replace(self.path)
        self._place, self._has_baseline = Place.COPY, False
        if self._repair:
            self._tell(*self._repair, f"The old file is kept in {kept.parent}." if kept else "")
            self._repair = None


def examine(path: Path) -> str | None:
    """Return what is wrong with a database's file, without changing it. Raise if it can't be read, or is too new."""
    try:
        if not path.stat().st_size:
            return "it is empty"
    except FileNotFoundError:
        return MISSING
    with closing(open_for_reading(path)) as connection:
        return find_damage(connection, path)


def explain(error: Exception, path: Path) -> Unavailable:
    """Say why a file in the data folder can't be written, and what to do."""
    if error_code(error) == sqlite3.SQLITE_BUSY:
        message = f"The database {path} is locked by another program. Close that."
    elif is_nearly_full(path.parent) or _is_out_of_space(error):
        message = f"The disk that holds {path.parent} is full. Free some space."
    else:
        cause, path = (error.strerror, error.filename or path) if isinstance(error, OSError) else (error, path)
        message = f"{path} can't be written: {cause}. Check its owner, its permissions and its disk."
    return Unavailable(message, code="storage")


def is_nearly_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < LOW_SPACE_BYTES
    return False


def _is_out_of_space(error: Exception) -> bool:
    return error_code(error) == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)


def _identity_of(path: Path) -> tuple[int, ...]:
    """An open file keeps its inode, so no other file can have the same one."""
    return path.stat().st_ino, companions_of(path)[0].stat().st_ino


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
