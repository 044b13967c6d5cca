"""Edits a TOML file while keeping the user's layout and comments."""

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
    bare, comments = _take_comments(text.removeprefix(BOM).replace("\r\n", "\n"))
    change(intended := tomllib.loads(text.removeprefix(BOM)))
    result = None
    with suppress(LookupError, ValueError, TOMLKitError):  # tomlkit fails on dotted keys and split tables.
        change(document := tomlkit.parse(bare))
        result = _put_comments(tomlkit.dumps(document), comments)
    if result is None or not _parses_to(result, intended):
        raise Conflict("The config file is laid out in a way that can't be edited from here. Change it in an editor.")
    return BOM * text.startswith(BOM) + result.replace("\n", "\r\n" if "\r\n" in text else "\n")


def set_entry(document: Document, table: str, id: str, values: dict[str, Any]) -> None:
    if table not in document:
        document[table] = tomlkit.table(is_super_table=True)
    entries = document[table]
    if id not in entries:
        entries[id] = tomlkit.inline_table() if isinstance(entries, InlineTable) else tomlkit.table()
    if "backend" in entries[id]:  # Keep the user's name for this key.
        values = {"backend" if key == "base" else key: value for key, value in values.items()}
    _assign(entries[id], values)


def _parses_to(text: str, intended: Document) -> bool:
    def without_empty_tables(document: Document) -> Document:
        return {key: value for key, value in document.items() if value != {}}

    try:
        return without_empty_tables(tomllib.loads(text)) == without_empty_tables(intended)
    except tomllib.TOMLDecodeError:
        return False


def _assign(table: Document, values: dict[str, Any]) -> None:
    """Update a table key by key, so that an unchanged value keeps its layout and comments."""
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict):
            if key not in table:
                table[key] = tomlkit.inline_table()
            _assign(table[key], value)
        elif table.get(key) != value:
            table[key] = value


def _take_comments(text: str) -> tuple[str, dict[str, str]]:
    """Remove and return the comments and blank lines above each header. tomlkit ties them to the previous table."""
    kept, comments, pending = list[str](), dict[str, str](), ""
    for line in (f"{line}\n" for line in text.removesuffix("\n").split("\n") if text):
        if line.lstrip()[:1] in ("", "#"):
            pending += line
            continue
        if HEADER.fullmatch(line) and line not in comments and kept:
            comments[line], pending = pending, ""
        kept.append(pending + line)
        pending = ""
    return ("".join(kept), comments | {END: pending}) if kept else (pending, {})


def _put_comments(text: str, comments: dict[str, str]) -> str:
    """Put the comments back. Those above a deleted table move to the next one."""
    text, orphaned = f"\n{text}", ""
    for header, comment in comments.items():
        if header == END:
            text += orphaned + comment
        elif f"\n{header}" in text:
            text, orphaned = text.replace(f"\n{header}", f"\n{orphaned}{comment}{header}", 1), ""
        elif comment.strip():
            orphaned += comment
    return text[1:]
