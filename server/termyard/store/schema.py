"""The database's format: migrating it, and telling whether a file is sound."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

from termyard.model.errors import Conflict

# The nth file takes a database to version n. A released one never changes.
MIGRATIONS = [path.read_text() for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))]

# A version above this is damage, and not the work of a newer Termyard.
MAX_VERSION = 10_000
ROW_COLUMNS = ["id", "document"]

# These errors are about the disk or another program. They say nothing of the file's content.
ACCESS_ERRORS = {
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM),
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_NOMEM),
}
# SQLite's message about a damaged file can quote its bytes, which Python then fails to decode.
SQL_ERRORS = (sqlite3.Error, UnicodeDecodeError)


def error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # The other bits only refine the code.


def is_damage(error: Exception) -> bool:
    is_cut_short = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHORT_READ
    return is_cut_short or error_code(error) not in ACCESS_ERRORS


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def columns_of(connection: sqlite3.Connection) -> dict[str, list[str]]:
    """Return the names of each table's columns."""
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    select = "SELECT name FROM pragma_table_info(?)"
    return {table: [column for (column,) in connection.execute(select, [table])] for (table,) in tables}


def migrate(connection: sqlite3.Connection, *, up_to: int | None = None) -> None:
    version = version_of(connection)
    for number, script in enumerate(MIGRATIONS[version:up_to], start=version + 1):
        connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")


def migrate_row(table: str, id: str, document: str, version: int) -> str:
    """Bring one row of an earlier format up to date."""
    with closing(sqlite3.connect(":memory:")) as connection:
        migrate(connection, up_to=version)
        create_tables(connection, [table])
        connection.execute(f"INSERT INTO {quoted(table)} VALUES (?, ?)", [id, document])
        migrate(connection)
        # A migration may delete a row that refers to others.
        return str((connection.execute(f"SELECT document FROM {quoted(table)}").fetchone() or [document])[0])


def create_tables(connection: sqlite3.Connection, names: Iterable[str]) -> None:
    for name in names:
        connection.execute(f"CREATE TABLE IF NOT EXISTS {quoted(name)} (id TEXT PRIMARY KEY, document TEXT NOT NULL)")


def find_damage(connection: sqlite3.Connection, path: Path, tables: Iterable[str]) -> str | None:
    """Read the whole database, and return what is wrong with it. Raise if it can't be read, or is too new."""
    try:
        if len(MIGRATIONS) < (version := version_of(connection)) <= MAX_VERSION:
            raise Conflict(
                f"The database {path} was written by a newer Termyard (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}). Upgrade Termyard, or choose another --data-dir. Nothing was changed."
            )
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            return "its pages don't fit together"
        found = columns_of(connection)
    except SQL_ERRORS as error:
        if not is_damage(error):
            raise
        return "it is not a database" if error_code(error) == sqlite3.SQLITE_NOTADB else "parts of it can't be read"
    if not 1 <= version <= MAX_VERSION:
        return "it is not Termyard's" if found else "it is empty"
    expected = {table: ROW_COLUMNS for table in tables if table in found} | _columns_at(version)
    wrong = (table for table, columns in expected.items() if found.get(table) != columns)
    return next((f"its table {table} is missing or changed" for table in wrong), None)


@cache
def _columns_at(version: int) -> dict[str, list[str]]:
    with closing(sqlite3.connect(":memory:")) as connection:
        migrate(connection, up_to=version)
        return columns_of(connection)
