"""Finds what is wrong with a data folder, for `termyard doctor`. It needs no server, and changes nothing. Blocking."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from termyard.model.errors import BadUsage, Conflict, describe_errors
from termyard.store.backups import Backups, open_for_reading, time_of
from termyard.store.damaged import DamagedFolder, KeptRow
from termyard.store.database import Row
from termyard.store.database_file import MISSING, examine, find_unwritable
from termyard.store.failures import FILE_ERRORS, explain_unreadable, is_nearly_full
from termyard.store.folder import DataFolder
from termyard.store.schema import MIGRATIONS, columns_of, migrate_row, version_of
from termyard.store.unreadable import describe, parse_object, read_table

MAX_NAMED_FILES = 10


class Finding(NamedTuple):
    name: str
    verdict: Literal["ok", "warning", "problem"]
    message: str
    remedy: str | None = None


def inspect(folder: DataFolder, tables: Mapping[type[Row], str]) -> Iterator[Finding]:
    if is_nearly_full(folder.path):
        remedy = "Free some space. The server starts anyway, so you can do that in one of its terminals."
        yield Finding("disk", "problem", f"The disk that holds {folder.path} is full.", remedy)
    try:
        yield from _inspect_database(folder, tables)
    except Conflict:
        yield Finding("database", "problem", f"{folder.database} was written by a newer Termyard.", "Upgrade Termyard.")
    except FILE_ERRORS as error:
        yield Finding("database", "problem", *explain_unreadable(error, folder.database))
    if foreign := [each.name for each in folder.path.glob("*") if _is_out_of_reach(each)]:
        message = f"You may not use these in {folder.path}: {', '.join(sorted(foreign))}."
        yield Finding("permissions", "problem", message, "Fix their owner and permissions. Was it run with sudo?")
    try:
        if folder.token.exists():
            folder.stored_token()
    except (BadUsage, OSError):
        remedy = "The next start of the server makes a new token, which signs every browser out."
        yield Finding("token", "problem", f"{folder.token} is damaged, or too short.", remedy)
    yield from _inspect_kept(DamagedFolder(folder.path), tables)


def _inspect_database(folder: DataFolder, tables: Mapping[type[Row], str]) -> Iterator[Finding]:
    path, damage = folder.database, examine(folder.database, list(tables.values()))
    backup = next(Backups(folder.path, list(tables.values())).sound_ones(), None)
    backed_up = f"{time_of(backup):%Y-%m-%d %H:%M %Z}" if backup else None
    if damage == MISSING and not backup:
        return
    if damage:
        repair = f"restores the backup of {backed_up}" if backup else "keeps what it can read, as there is no backup"
        yield Finding("database", "problem", f"{path} can't be used: {damage}.", f"Start the server. It {repair}.")
        return
    if unwritable := find_unwritable(path):
        yield Finding("database", "problem", f"{unwritable} can't be written.", "Check its owner and its permissions.")
        return
    with closing(open_for_reading(path)) as connection:
        is_current, found = version_of(connection) == len(MIGRATIONS), columns_of(connection)
        parsers = {name: row.parse if is_current else parse_object for row, name in tables.items() if name in found}
        unreadable = [row for name, parse in parsers.items() for row in read_table(connection, name, parse)[1]]
    if unreadable:
        remedy = "Start the server, or restart it. It sets aside what it can't read, and uses the rest."
        yield Finding("database", "problem", describe(unreadable), remedy)
    else:
        yield Finding("database", "ok", f"Sound, and backed up at {backed_up}." if backup else "Sound.")


def _is_out_of_reach(path: Path) -> bool:
    return path.exists() and not os.access(path, os.R_OK | os.W_OK)


def _inspect_kept(damaged: DamagedFolder, tables: Mapping[type[Row], str]) -> Iterator[Finding]:
    if files := damaged.kept_files():
        message = f"Files that were replaced are kept in {damaged.path}: {', '.join(each.name for each in files)}."
        yield Finding("damaged files", "warning", message, "Delete them once you miss nothing.")
    if rows := damaged.kept_rows():
        faults = {
            each.file: _fault_of(each, name, row) for row, name in tables.items() for each in damaged.read_rows(name)
        }
        names = ", ".join(f"{each.name} ({faults.get(each, 'of no known table')})" for each in rows[:MAX_NAMED_FILES])
        names += ", …" if rows[MAX_NAMED_FILES:] else ""
        remedy = "Correct each and restart the server, which puts it back. Or delete it."
        yield Finding("damaged items", "warning", f"Set aside in {damaged.rows}: {names}.", remedy)


def _fault_of(kept: KeptRow, table: str, row: type[Row]) -> str:
    try:
        row.parse(migrate_row(table, kept.id, kept.document, kept.version))
    except Exception as error:
        return (describe_errors(error) if isinstance(error, ValidationError) else str(error))[:100]
    return "it can be read now"
