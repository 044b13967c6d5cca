"""Copies of the database: its backups, copies in memory, and what can be salvaged from a damaged file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from termyard.store.schema import (
    MIGRATIONS,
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


class Backups:
    """`1.db` is the newest. The others are the last of earlier days. Every method blocks on the disk."""

    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / "backups"
        self.files = [self.folder / f"{number}.db" for number in range(1, KEPT_BACKUPS + 1)]

    def exist(self) -> bool:
        return any(map(os.path.exists, self.files))

    def save(self, source: sqlite3.Connection, *, keeps_earlier: bool) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        newest = self.files[0]
        with drafted(source, newest) as draft:
            if not keeps_earlier:
                for file in self.files[1:]:
                    file.unlink(missing_ok=True)
            elif newest.exists() and time_of(newest).date() != time_of(draft).date():
                for older, newer in pairwise(reversed(self.files)):
                    with suppress(FileNotFoundError):
                        newer.replace(older)
            draft.replace(newest)

    def sound_ones(self) -> Iterator[Path]:
        """Yield the backups that can be restored, newest first."""
        for file in self.files:
            try:
                with closing(open_for_reading(file)) as backup:
                    is_sound = not find_damage(backup, file)
            except SQL_ERRORS:
                continue
            if is_sound:
                yield file


def time_of(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime).astimezone()


def companions_of(path: Path) -> tuple[Path, Path, Path]:
    """Return the files that SQLite keeps beside a database. The first is its write-ahead log."""
    return Path(f"{path}-wal"), Path(f"{path}-shm"), Path(f"{path}-journal")


def open_for_reading(path: Path) -> sqlite3.Connection:
    """Open a database without changing it. This works on a full disk too."""

    def connect(options: str) -> sqlite3.Connection:
        return sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=LOCK_SECONDS)

    # Closing a writable connection would fold a newer server's log into the file.
    connection = connect("mode=ro")
    try:
        version_of(connection)
    except SQL_ERRORS as error:
        if error_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            # There is no room for the index of the log. These two ways need none.
            connection.close()
            connection = connect("mode=rw" if companions_of(path)[0].exists() else "immutable=1")
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def copy_to_memory(source: sqlite3.Connection) -> sqlite3.Connection:
    version_of(source)  # This fails if the source is locked, where copying would wait for ever.
    source.backup(copy := sqlite3.connect(":memory:"))
    return copy


@contextmanager
def drafted(source: sqlite3.Connection, target: Path) -> Iterator[Path]:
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
            create_tables(target, (name for name, columns in columns_of(source).items() if "document" in columns))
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
