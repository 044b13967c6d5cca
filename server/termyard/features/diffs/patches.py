"""Builds the patch of one changed file, as lines that can be displayed."""

import asyncio
import re
from codecs import BOM_UTF8
from itertools import dropwhile

from termyard.features.diffs.changes import DIFF_INDEX, Change, Snapshot
from termyard.features.diffs.model import MAX_LINE_LENGTH, FilePatch, Hunk
from termyard.git.command import Git
from termyard.git.files import MAX_FILE_BYTES, is_binary, read_file

CUT = "…"

MAX_PATCH_BYTES = 2 * 2**20
MAX_PATCH_LINES = 20_000
USUAL_CONTEXT = 3
HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
NO_NEWLINE = b"\\ No newline at end of file"

TOO_LARGE = FilePatch(notes=["This change is too large to show."])
BINARY = FilePatch(notes=["A binary file is not shown."])


def split_lines(content: bytes) -> list[bytes]:
    """Split only at line feeds, as git does."""
    return content.removesuffix(b"\n").split(b"\n") if content else []


def decode_line(line: bytes) -> str:
    line = line.removeprefix(BOM_UTF8).removesuffix(b"\r")
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = line.decode("cp1252", errors="replace")
    return text if len(text) <= MAX_LINE_LENGTH else text[:MAX_LINE_LENGTH] + CUT


def hidden_differences(old: list[bytes], new: list[bytes]) -> list[str]:
    """Describe the differences that `decode_line` hides, so that no two lines differ for an invisible reason."""
    notes = []
    if old and new:
        if (before := _line_ending(old)) != (after := _line_ending(new)):
            notes.append(f"Line endings changed from {before} to {after}.")
        if (has_mark := new[0].startswith(BOM_UTF8)) != old[0].startswith(BOM_UTF8):
            notes.append(f"A byte order mark was {'added' if has_mark else 'removed'}.")
    try:
        b"\n".join(old + new).decode()
    except UnicodeDecodeError:
        notes.append("Text that is not UTF-8 is shown as Windows-1252.")
    if any(len(line) > MAX_LINE_LENGTH and len(decode_line(line)) > MAX_LINE_LENGTH for line in old + new):
        notes.append(f"Lines are cut after {MAX_LINE_LENGTH:,} characters.")
    return notes


def _line_ending(lines: list[bytes]) -> str:
    # The last line may have no ending at all.
    with_return = {line.endswith(b"\r") for line in lines[:-1]} | ({True} if lines[-1].endswith(b"\r") else set())
    return "mixed" if len(with_return) == 2 else "CRLF" if True in with_return else "LF"


async def build_patch(git: Git, snapshot: Snapshot, change: Change) -> FilePatch:
    if change.kind == "huge":
        return FilePatch(notes=[f"A file of over {MAX_FILE_BYTES // 2**20} MiB is not shown."])
    if change.kind == "binary":
        return BINARY
    if change.status == "untracked":
        return await asyncio.to_thread(_untracked, snapshot, change)
    if change.counts == (0, 0) and change.kind != "submodule":
        return FilePatch()
    # Send the whole file if it fits, and otherwise only the lines around its changes.
    for context in (MAX_PATCH_LINES, USUAL_CONTEXT):
        paths = (f":(literal){path}" for path in (change.old_path, change.path) if path)
        options = (f"--unified={context}", snapshot.commit, "--", *paths)
        printed = await git.run(snapshot.root, *DIFF_INDEX, *options, max_bytes=MAX_PATCH_BYTES)
        if not printed.is_truncated and printed.stdout.count(b"\n") <= MAX_PATCH_LINES:
            return await asyncio.to_thread(_parse, _own_hunks(printed.stdout), change)
    return TOO_LARGE


def _own_hunks(patch: bytes) -> list[bytes]:
    """Return only this file's hunks. A path also matches a folder that replaced it. A type change is two patches."""
    first, *others = patch.split(b"\ndiff --git ")
    header = first.partition(b"\n")[0].removeprefix(b"diff --git ") + b"\n"
    own = (first, *(other for other in others if other.startswith(header)))
    return [line for part in own for line in dropwhile(lambda line: line[:2] != b"@@", split_lines(part))]


def _untracked(snapshot: Snapshot, change: Change) -> FilePatch:
    if change.kind == "submodule":
        return FilePatch(notes=["This folder is a repository of its own."])
    if (content := read_file(snapshot.root, change.path)) is None:
        return FilePatch(notes=["This file can't be read."])
    if is_binary(content):
        return BINARY
    if len(content) > MAX_PATCH_BYTES or content.count(b"\n") > MAX_PATCH_LINES:
        return TOO_LARGE
    if not content:
        return FilePatch()
    ending = [] if content.endswith(b"\n") else [NO_NEWLINE]
    return _parse([b"@@ -0,0 +1 @@", *(b"+" + line for line in split_lines(content)), *ending], change)


def _parse(lines: list[bytes], change: Change) -> FilePatch:
    hunks: list[Hunk] = []
    old, new, unended = [], [], set()
    for line in lines:
        if header := HUNK_HEADER.match(line):
            hunks.append(Hunk(old_start=max(int(header[1]), 1), new_start=max(int(header[2]), 1), lines=[]))
        elif line.startswith(b"\\"):
            unended.add(hunks[-1].lines[-1][0])
        else:
            sign, text = line[:1].decode() or " ", line[1:]
            hunks[-1].lines.append(sign + decode_line(text))
            if sign != "+":
                old.append(text)
            if sign != "-":
                new.append(text)
    notes = hidden_differences(old, new)
    if change.kind == "symlink":
        notes.append("A symlink: the line is what it points to.")
    elif "+" in unended:
        notes.append("No newline at the end of the file.")
    elif "-" in unended and new:
        notes.append("A newline was added at the end of the file.")
    return FilePatch(hunks=hunks, notes=notes)
