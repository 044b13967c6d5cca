"""Turns the edits that an agent asks to make into a diff for the user to read.

Each file has a heading with its full path. No other line begins with a letter, so no content can pass for a heading.
"""

import difflib
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import assert_never

from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.model.edits import Delete, Edit, EditCell, Patch, Replace, Replacement, Write

MAX_FILE_BYTES = 4 * 1024 * 1024
# Comparing can take the product of both lengths in steps. Beyond this, all lines count as replaced.
MAX_COMPARISONS = 25_000_000
CONTEXT_LINES = 3
LINE = re.compile(r"[^\n]*\n|[^\n]+")


class UnreadableError(Exception):
    """The file exists, but its text can't be shown. The message says why."""


def diff_of(edits: Iterable[Edit]) -> str:
    """Return the diff of the edits against the files on disk. Blocking."""
    return "\n".join(line for edit in edits for line in _describe(edit))


def hunks_of(diff: str) -> str:
    """Strip the header from a CLI's diff of one file."""
    first = re.search(r"^@@", diff, re.MULTILINE)
    return diff[first.start() :].rstrip("\n") if first else ""


def _describe(edit: Edit) -> Iterator[str]:
    match edit:
        case Write():
            yield from _write(edit)
        case Replace():
            yield from _replace(edit)
        case EditCell():
            yield from _edit_cell(edit)
        case Delete():
            yield _heading("Delete", edit.path)
            with suppress(UnreadableError):
                yield from _compare(_read(edit.path) or "", "")
        case Patch():
            yield from _patch(edit)
        case _:
            assert_never(edit)


def _patch(edit: Patch) -> Iterator[str]:
    move = ""
    if edit.moves_to:
        move = f", and move it {'over' if os.path.lexists(edit.moves_to) else 'to'} {edit.moves_to}"
    is_new = edit.hunks.startswith(("@@ -0,0 ", "@@ -1,0 ")) and not os.path.lexists(edit.path)
    yield _heading("Create" if is_new else "Edit", edit.path, move)
    yield from (line if line[:1] in "+- @\\" else f" {line}" for line in edit.hunks.split("\n"))


def _write(edit: Write) -> Iterator[str]:
    try:
        old = _read(edit.path)
        yield _heading("Create" if old is None else "Edit" if edit.is_edit else "Overwrite", edit.path)
    except UnreadableError as why:
        old = None
        yield _heading("Overwrite", edit.path, f", {why}")
    yield from _compare(old or "", edit.content)


def _replace(edit: Replace) -> Iterator[str]:
    with suppress(UnreadableError):
        old = _read(edit.path)
        if (new := _apply(old or "", edit.replacements)) is not None:
            yield _heading("Create" if old is None else "Edit", edit.path)
            yield from _compare(old or "", new)
            return
    # The CLI may match more loosely than we do, so the texts are shown without their place in the file.
    yield _heading("Edit", edit.path)
    for each in edit.replacements:
        yield "@@ everywhere in the file @@" if each.is_everywhere else "@@"
        yield from (f"-{line}" for line in each.old.split("\n"))
        yield from (f"+{line}" for line in each.new.split("\n"))


def _apply(text: str, replacements: Iterable[Replacement]) -> str | None:
    """Apply the replacements, or return None if the result is uncertain."""
    for each in replacements:
        if not (each.old or text):
            text = each.new
            continue
        count = text.count(each.old) if each.old else 0
        if count == 0 or (count > 1 and not each.is_everywhere) or len(text) + count * len(each.new) > MAX_FILE_BYTES:
            return None
        text = text.replace(each.old, each.new)
    return text


def _edit_cell(edit: EditCell) -> Iterator[str]:
    old = ""
    if edit.mode == "insert":
        place = f": insert a cell after {edit.cell}" if edit.cell else ": insert a first cell"
    else:
        place = f": {edit.mode} the cell {edit.cell}"
        with suppress(UnreadableError, *PARSE_ERRORS):
            cells = json.loads(_read(edit.path) or "")["cells"]
            named = [cell for cell in cells if cell.get("id") == edit.cell]
            old = "".join((named[0] if named else cells[int(edit.cell.removeprefix("cell-"))])["source"])
    yield _heading("Edit", edit.path, place)
    new = "" if edit.mode == "delete" else edit.source
    yield from _compare(old and f"{old}\n", new and f"{new}\n")


def _heading(action: str, path: str, more: str = "") -> str:
    with suppress(OSError, ValueError):
        if (real := os.path.realpath(path)) != path and Path(path).is_absolute():
            more = f" (which is {real}){more}"
    return f"{action} {path}{more}".replace("\n", "\\n")


def _read(path: str) -> str | None:
    """Return the file's text, or None if it doesn't exist."""
    if not Path(path).is_absolute():
        raise UnreadableError("if it exists")
    try:
        found = Path(path).stat()
        if not stat.S_ISREG(found.st_mode):
            raise UnreadableError("which is not a plain file")
        if found.st_size > MAX_FILE_BYTES:
            raise UnreadableError(f"whose {found.st_size:,} bytes are too many to show")
        with Path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES).decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise UnreadableError("whose present content is not text") from None
    except (OSError, ValueError):
        raise UnreadableError("whose present content can't be read") from None


def _compare(old: str, new: str) -> Iterator[str]:
    before, after = LINE.findall(old), LINE.findall(new)
    # Skipping the common start and end keeps a small edit of a large file quick.
    head = _count_shared(before, after)
    tail = _count_shared(reversed(before[head:]), reversed(after[head:]))
    head, tail = max(0, head - CONTEXT_LINES), max(0, tail - CONTEXT_LINES)
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    if len(before) * len(after) > MAX_COMPARISONS:
        groups = [[("replace", 0, len(before), 0, len(after))]]
    else:
        groups = [[*group] for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES)]
    for group in groups:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(head + old_start, old_end - old_start)} +{_span(head + new_start, new_end - new_start)} @@"
        for action, old_start, old_end, new_start, new_end in group:
            yield from _marked(" " if action == "equal" else "-", before[old_start:old_end])
            if action != "equal":
                yield from _marked("+", after[new_start:new_end])


def _count_shared(first: Iterable[str], second: Iterable[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _span(start: int, count: int) -> str:
    return f"{start + bool(count)},{count}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
