"""Copies of the database: its backups, copies in memory, and what can be salvaged from a damaged file."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from termyard.model.errors import Conflict
from termyard.store.damaged import DamagedFolder
from termyard.store.schema import (
    MIGRATIONS,
    ROW_COLUMNS,
    SQL_ERRORS,
    columns_of,
    create_tables,
    error_code,
    find_damage,
    migrate,
    quoted,
    version_of,
)

KEPT_BACKUPS = 3
# Only another program can hold SQLite's lock, and all of our writes queue behind the one that waits for it.
LOCK_SECONDS = 1
MAX_ROWID = 2**63 - 1
BACKUP_MARK = int.from_bytes(b"TYbk")


class Change(NamedTuple):
    table: str
    id: str
    # None deletes the row.
    document: str | None


class AccessChange(NamedTuple):
    """A change to a row that gives access, such as a sign-in. It is made in the backups too."""

    change: Change
    # The fields of the row that say what it allows.
    fields: tuple[str, ...]


class Backups:
    """`1.db` is the newest. The others are the last of earlier days. Every method blocks on the disk."""

    def __init__(self, data_folder: Path, tables: Collection[str]) -> None:
        self.folder = data_folder / "backups"
        self.files = [self.folder / f"{number}.db" for number in range(1, KEPT_BACKUPS + 1)]
        # The next backup must not replace the newest, even on the same day.
        self.keeps_newest = False
        self._tables = tables
        self._damaged = DamagedFolder(data_folder)

    def exist(self) -> bool:
        return any(map(os.path.exists, self.files))

    def save(self, source: sqlite3.Connection) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        newest = self.files[0]
        # An earlier release would never remove the mark.
        with drafted(source, newest, is_backup=version_of(source) == len(MIGRATIONS)) as draft:
            if newest.exists() and (self.keeps_newest or time_of(newest).date() != time_of(draft).date()):
                for older, newer in pairwise(reversed(self.files)):
                    with suppress(FileNotFoundError):
                        newer.replace(older)
            draft.replace(newest)
        self.keeps_newest = False

    def amend(self, changes: Collection[AccessChange]) -> None:
        """Take away in every backup what these changes take away. One that can't be changed is no longer a backup."""
        for file in filter(os.path.exists, self.files):
            with suppress(OSError):
                before = file.stat()
                try:
                    _amend(file, changes)
                except SQL_ERRORS:
                    try:
                        self._damaged.keep_files(file)
                    finally:
                        file.unlink(missing_ok=True)
                os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def sound_ones(self) -> Iterator[Path]:
        """Yield the backups that can be restored, newest first."""
        for file in self.files:
            try:
                with closing(open_for_reading(file)) as backup:
                    is_sound = not find_damage(backup, file, self._tables)
            except (*SQL_ERRORS, Conflict):
                continue
            if is_sound:
                yield file


def _amend(file: Path, changes: Collection[AccessChange]) -> None:
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as backup:
        is_current, tables = version_of(backup) == len(MIGRATIONS), columns_of(backup)
        needed = [change for change, fields in changes if change.table in tables and _differs(backup, change, fields)]
    if not needed:
        return
    with closing(sqlite3.connect(file, timeout=LOCK_SECONDS)) as backup, backup:
        backup.execute("PRAGMA journal_mode = MEMORY")  # So that this needs no room on the disk.
        for table, id, document in needed:
            if document is not None and is_current:
                backup.execute(f"UPDATE {quoted(table)} SET document = ? WHERE id = ?", [document, id])
            else:
                backup.execute(f"DELETE FROM {quoted(table)} WHERE id = ?", [id])


def _differs(backup: sqlite3.Connection, change: Change, fields: Collection[str]) -> bool:
    """Whether a backup has the row, and the change deletes it or gives one of the fields another value."""
    tests = (
        f"ifnull(json_extract(document, '$.{each}'), 0) != ifnull(json_extract(:new, '$.{each}'), 0)" for each in fields
    )
    condition = " OR ".join([":new IS NULL", "NOT json_valid(document)", *tests])
    select = f"SELECT 1 FROM {quoted(change.table)} WHERE id = :id AND ({condition})"
    return bool(backup.execute(select, {"id": change.id, "new": change.document}).fetchone())


def is_marked(connection: sqlite3.Connection) -> bool:
    """Whether a database is a backup. The mark stays when a user copies one into place."""
    return bool(connection.execute("PRAGMA application_id").fetchone() == (BACKUP_MARK,))


def set_mark(connection: sqlite3.Connection, *, is_backup: bool) -> None:
    connection.execute(f"PRAGMA application_id = {BACKUP_MARK if is_backup else 0}")


def time_of(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime).astimezone()


def companions_of(path: Path) -> tuple[Path, Path, Path]:
    """Return the files that SQLite keeps beside a database. The first is its write-ahead log."""
    path = path.resolve()
    return Path(f"{path}-wal"), Path(f"{path}-shm"), Path(f"{path}-journal")


def open_for_reading(path: Path) -> sqlite3.Connection:
    """Open a database without changing it. This works on a full disk too."""

    def connect(options: str) -> sqlite3.Connection:
        return sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=LOCK_SECONDS)

    if not companions_of(path)[0].exists():  # Otherwise SQLite would create a log and its index, and leave them.
        return connect("immutable=1")
    # Closing a writable connection would fold a newer server's log into the file.
    connection = connect("mode=ro")
    try:
        version_of(connection)
    except SQL_ERRORS as error:
        if error_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            # There is no room for the index of the log. This way keeps it in memory.
            connection.close()
            connection = connect("mode=rw")
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def copy_to_memory(source: sqlite3.Connection) -> sqlite3.Connection:
    version_of(source)  # This fails if the source is locked, where copying would wait for ever.
    source.backup(copy := sqlite3.connect(":memory:"))
    return copy


@contextmanager
def drafted(source: sqlite3.Connection, target: Path, *, is_backup: bool) -> Iterator[Path]:
    """Copy a database to a private file beside `target`. The block must move it into place, or it is deleted."""
    draft = target.with_suffix(".draft")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft)) as copy:
            # A draft needs no journal. Its header, which is the source's, must not ask for a log either.
            copy.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF")
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = OFF")
            set_mark(copy, is_backup=is_backup)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def salvage(path: Path) -> sqlite3.Connection:
    """Return a database in memory, with the rows of a damaged file that can still be read."""
    target = sqlite3.connect(":memory:", isolation_level="DEFERRED")
    with suppress(*SQL_ERRORS), closing(open_for_reading(path)) as source:
        source.execute("PRAGMA writable_schema = ON")  # SQLite then reads a file that has been cut short.
        if 1 <= (version := version_of(source)) <= len(MIGRATIONS):
            migrate(target, up_to=version)
            create_tables(target, (name for name, columns in columns_of(source).items() if columns == ROW_COLUMNS))
            source.text_factory = lambda text: text.decode(errors="replace")
            for table, columns in columns_of(target).items():
                names, marks = ", ".join(["rowid", *columns]), ", ?" * len(columns)
                for row in _readable_rows(source, f"SELECT {names} FROM {quoted(table)}"):
                    with suppress(sqlite3.IntegrityError):
                        target.execute(f"INSERT OR REPLACE INTO {quoted(table)} ({names}) VALUES (?{marks})", row)
    target.commit()
    return target


def _readable_rows(source: sqlite3.Connection, select: str) -> Iterator[Any]:
    """Read a table from both ends, up to the damage."""
    for rowid, sign, clause in ((0, 1, "> ? ORDER BY rowid"), (MAX_ROWID, -1, "< ? ORDER BY rowid DESC")):
        with suppress(*SQL_ERRORS):
            # A damaged table can lead back to an earlier row.
            while (row := source.execute(f"{select} WHERE rowid {clause} LIMIT 1", [rowid]).fetchone()) and (
                (row[0] - rowid) * sign > 0
            ):
                yield row
                rowid = row[0]
