"""Reads a table's rows, and sets aside those that can't be read, so that one bad row locks nobody out."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from termyard.store.damaged import DamagedFolder
from termyard.store.schema import ROW_COLUMNS, SQL_ERRORS, columns_of, migrate_row, quoted, version_of

TOPIC = "database.rows"
MAX_NAMED_ROWS = 3

# It raises if the document is not a valid row.
Parse = Callable[[str], Any]


class StoredRow(NamedTuple):
    table: str
    rowid: int
    id: str
    document: bytes


def read_table(connection: sqlite3.Connection, table: str, parse: Parse) -> tuple[dict[str, Any], list[StoredRow]]:
    """Return the parsed rows by id, oldest first, and the rows that can't be read."""
    rows, unreadable = {}, []
    # As bytes, since text that is not UTF-8 would fail the whole query.
    columns = "rowid, CAST(id AS BLOB), CAST(document AS BLOB)"
    for rowid, id, document in connection.execute(f"SELECT {columns} FROM {quoted(table)} ORDER BY rowid"):
        try:
            rows[id.decode()] = parse(document.decode())
        except Exception:
            unreadable.append(StoredRow(table, rowid, (id or b"").decode(errors="replace"), document or b""))
    return rows, unreadable


def describe(rows: Sequence[StoredRow]) -> str:
    names = [f"{row.id[:60]!r} in {row.table}" for row in rows[:MAX_NAMED_ROWS]]
    more = f", and {len(rows) - len(names)} more" if len(rows) > len(names) else ""
    what = "A saved item" if len(rows) == 1 else f"{len(rows)} saved items"
    return f"{what} can't be read: {', '.join(names)}{more}."


class UnreadableRows:
    """Moves rows between the database and the folder `damaged`. Every method blocks."""

    def __init__(self, damaged: DamagedFolder, tell: Callable[[str, str, str], None]) -> None:
        self._damaged = damaged
        self._tell = tell
        self._found: dict[tuple[str, str], StoredRow] = {}

    @property
    def were_found(self) -> bool:
        return bool(self._found)

    def set_aside(self, connection: sqlite3.Connection, rows: Sequence[StoredRow]) -> None:
        """Name the rows in a notice, and move each to a file. On a full disk, they stay where they are."""
        for row in rows:
            self._found[row.table, row.id] = row._replace(document=b"")
            with suppress(OSError, *SQL_ERRORS):
                self._damaged.keep_row(row.table, row.id, row.document, version_of(connection))
                _delete(connection, row)
        if rows:
            remedy = f"You will find the text in {self._damaged.rows}. What you correct there is back after a restart."
            self._tell(TOPIC, f"{describe(list(self._found.values()))} Everything else is in use.", remedy)

    def set_aside_malformed(self, connection: sqlite3.Connection, *, is_copy: bool) -> None:
        """Set aside the rows that are not JSON objects, at which a migration would stop."""
        for table in (name for name, columns in columns_of(connection).items() if columns == ROW_COLUMNS):
            _, malformed = read_table(connection, table, parse_object)
            self.set_aside(connection, malformed)
            for row in malformed if is_copy else ():
                _delete(connection, row)

    def put_back(self, connection: sqlite3.Connection, table: str, parse: Parse) -> None:
        """Put back the rows that can be read again, thanks to an edit or an upgrade, unless their ids are in use."""
        for row in self._damaged.read_rows(table):
            with suppress(Exception):
                parse(document := migrate_row(table, row.id, row.document, row.version))
                with connection:
                    connection.execute(f"INSERT INTO {quoted(table)} VALUES (?, ?)", [row.id, document])
                row.file.unlink()


def parse_object(document: str) -> None:
    # SQLite refuses the constants, such as NaN, that Python accepts.
    if not isinstance(json.loads(document, parse_constant=int), dict):
        raise TypeError


def _delete(connection: sqlite3.Connection, row: StoredRow) -> None:
    with connection:
        connection.execute(f"DELETE FROM {quoted(row.table)} WHERE rowid = ?", [row.rowid])
