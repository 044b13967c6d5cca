"""Builds the patch of one changed file, as lines that can be displayed."""

import asyncio
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import dropwhile

from termyard.features.diffs.model import MAX_LINE_LENGTH, FilePatch, Hunk
from termyard.features.git.snapshots import Snapshot
from termyard.git.changes import Change
from termyard.git.files import MAX_FILE_BYTES, SUBMODULE, is_binary, read_file

CUT = "…"

MAX_PATCH_BYTES = 2 * 2**20
MAX_PATCH_LINES = 20_000
USUAL_CONTEXT = 3
HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
NO_NEWLINE = b"\\ No newline at end of file"

TOO_LARGE = FilePatch(notes=["This change is too large to show."])
BINARY = FilePatch(notes=["A binary file is not shown."])
UNREADABLE = FilePatch(notes=["This file can't be read."])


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


async def build_patch(snapshot: Snapshot, change: Change) -> FilePatch:
    if not change.is_downloaded:
        return FilePatch(notes=["This partial clone has not downloaded both versions. A diff in a terminal gets them."])
    if change.kind == "huge":
        return FilePatch(notes=[f"A file of over {MAX_FILE_BYTES // 2**20} MiB is not shown."])
    if change.kind == "binary":
        return BINARY
    if change.kind == "submodule" and change.status == "untracked":
        return FilePatch(notes=["This folder is a repository of its own."])
    if change.counts == (0, 0) and change.kind != "submodule":
        return FilePatch()
    if change.old_blob and change.new_mode and change.kind != "submodule":
        return await _compare(snapshot, change, change.old_blob)
    old = await _content(snapshot, change.path, change.old_mode, change.old_blob)
    new = await _content(snapshot, change.path, change.new_mode, change.new_blob)
    if old is None or new is None:
        return UNREADABLE
    if change.new_mode == SUBMODULE and change.state and change.state.split(" ")[2][2] == "M":
        new = new.replace(b"\n", b"-dirty\n")
    return await asyncio.to_thread(_replacement, old, new, change)


async def _compare(snapshot: Snapshot, change: Change, old_blob: str) -> FilePatch:
    """Compare two versions directly. A diff of a commit that is limited to one path would still walk the whole tree."""
    # Git would follow a folder that has become a symlink since the file was listed.
    if not change.new_blob and await asyncio.to_thread(read_file, snapshot.root, change.path, first=1) is None:
        return UNREADABLE
    sides = (old_blob, change.new_blob, "--") if change.new_blob else (old_blob, "--", f":(literal){change.path}")
    # Send the whole file if it fits, and otherwise only the lines around its changes.
    for context in (MAX_PATCH_LINES, USUAL_CONTEXT):
        options = (f"--unified={context}", "--text", "--diff-algorithm=myers")
        printed = await snapshot.git.run(snapshot.root, "diff", *options, *sides, max_bytes=MAX_PATCH_BYTES)
        if not printed.is_truncated and printed.stdout.count(b"\n") <= MAX_PATCH_LINES:
            lines = dropwhile(lambda line: line[:2] != b"@@", split_lines(printed.stdout))
            return await asyncio.to_thread(_parse, lines, change)
    return TOO_LARGE


async def _content(snapshot: Snapshot, path: str, mode: str | None, blob: str | None) -> bytes | None:
    """Read one side of a change. Return None if its file can't be read."""
    if not mode:
        return b""
    if mode == SUBMODULE:
        return f"Subproject commit {blob or 'unknown'}\n".encode()
    if blob:
        return (await snapshot.git.run(snapshot.root, "cat-file", "blob", blob, max_bytes=MAX_PATCH_BYTES + 1)).stdout
    return await asyncio.to_thread(read_file, snapshot.root, path)


def _replacement(old: bytes, new: bytes, change: Change) -> FilePatch:
    """Build a patch that removes all of one text, and adds all of another."""
    if is_binary(old) or is_binary(new):
        return BINARY
    if len(old) + len(new) > MAX_PATCH_BYTES or old.count(b"\n") + new.count(b"\n") > MAX_PATCH_LINES:
        return TOO_LARGE
    lines = [b"@@ -1 +1 @@"] if old or new else []
    for sign, content in ((b"-", old), (b"+", new)):
        lines += [sign + line for line in split_lines(content)]
        if content and not content.endswith(b"\n"):
            lines.append(NO_NEWLINE)
    return _parse(lines, change)


def _parse(lines: Iterable[bytes], change: Change) -> FilePatch:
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
