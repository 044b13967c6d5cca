"""Changing a TOML file that a person keeps, so that the rest of it stays as they wrote it."""

import re
import tomllib
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from termyard.model.errors import Conflict

BOM = "\ufeff"
HEADER = re.compile(r"\s*\[[^\[\],]+\]\s*(#.*)?\n")
END = ""

Document = MutableMapping[str, Any]


def edited(text: str, change: Callable[[Document], None]) -> str:
    bare, leads = _take_leads(text.removeprefix(BOM).replace("\r\n", "\n"))
    change(intended := tomllib.loads(text.removeprefix(BOM)))
    result = None
    with suppress(LookupError, ValueError, TOMLKitError):  # tomlkit stumbles over dotted keys, and tables in pieces.
        change(document := tomlkit.parse(bare))
        result = _put_leads(tomlkit.dumps(document), leads)
    if result is None or not _means(result, intended):
        raise Conflict("The config file is laid out in a way that can't be edited from here. Change it in an editor.")
    return BOM * text.startswith(BOM) + result.replace("\n", "\r\n" if "\r\n" in text else "\n")


def set_entry(document: Document, table: str, id: str, values: dict[str, Any]) -> None:
    if table not in document:
        document[table] = tomlkit.table(is_super_table=True)
    entries = document[table]
    if id not in entries:
        entries[id] = tomlkit.inline_table() if isinstance(entries, InlineTable) else tomlkit.table()
    if "backend" in entries[id]:  # The user's own spelling.
        values = {"backend" if key == "base" else key: value for key, value in values.items()}
    _assign(entries[id], values)


def _means(text: str, intended: Document) -> bool:
    def without_empty_tables(document: Document) -> Document:
        return {key: value for key, value in document.items() if value != {}}

    try:
        return without_empty_tables(tomllib.loads(text)) == without_empty_tables(intended)
    except tomllib.TOMLDecodeError:
        return False


def _assign(table: Document, values: dict[str, Any]) -> None:
    """Key by key, since a value that stays keeps its layout and its comments."""
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict):
            if key not in table:
                table[key] = tomlkit.inline_table()
            _assign(table[key], value)
        elif table.get(key) != value:
            table[key] = value


def _take_leads(text: str) -> tuple[str, dict[str, str]]:
    """Sets aside the comments and blank lines above each header, which tomlkit would move with the table before."""
    kept, leads, pending = list[str](), dict[str, str](), ""
    for line in (f"{line}\n" for line in text.removesuffix("\n").split("\n") if text):
        if line.lstrip()[:1] in ("", "#"):
            pending += line
            continue
        if HEADER.fullmatch(line) and line not in leads and kept:
            leads[line], pending = pending, ""
        kept.append(pending + line)
        pending = ""
    return ("".join(kept), leads | {END: pending}) if kept else (pending, {})


def _put_leads(text: str, leads: dict[str, str]) -> str:
    """Comments above a table that is gone pass to the next."""
    text, orphaned = f"\n{text}", ""
    for header, lead in leads.items():
        if header == END:
            text += orphaned + lead
        elif f"\n{header}" in text:
            text, orphaned = text.replace(f"\n{header}", f"\n{orphaned}{lead}{header}", 1), ""
        elif lead.strip():
            orphaned += lead
    return text[1:]
