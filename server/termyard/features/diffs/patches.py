"""The lines of one changed file."""

import asyncio
import re
from itertools import dropwhile

from termyard.features.diffs.listing import DIFF_INDEX, Change
from termyard.features.diffs.model import MAX_FILE_BYTES, FilePatch, Hunk
from termyard.features.diffs.snapshots import Snapshot
from termyard.features.diffs.text import readable, split_lines, unseen_in
from termyard.features.diffs.worktree import read_file
from termyard.git.command import Git
from termyard.git.files import is_binary

MAX_PATCH_BYTES = 2 * 2**20
MAX_PATCH_LINES = 20_000
USUAL_CONTEXT = 3
HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
NO_NEWLINE = b"\\ No newline at end of file"

TOO_LARGE = FilePatch(notes=["This change is too large to show."])
BINARY = FilePatch(notes=["A binary file is not shown."])


class Patches:
    def __init__(self, git: Git) -> None:
        self._git = git

    async def of(self, snapshot: Snapshot, change: Change) -> FilePatch:
        if change.kind == "huge":
            return FilePatch(notes=[f"A file of over {MAX_FILE_BYTES // 2**20} MiB is not shown."])
        if change.kind == "binary":
            return BINARY
        if change.status == "untracked":
            return await asyncio.to_thread(_untracked, snapshot, change)
        if change.counts == (0, 0) and change.kind != "submodule":
            return FilePatch()
        # Only a file that is too long to send whole goes without the stretches between its changes.
        for context in (MAX_PATCH_LINES, USUAL_CONTEXT):
            paths = (f":(literal){path}" for path in (change.old_path, change.path) if path)
            options = (f"--unified={context}", snapshot.commit, "--", *paths)
            printed = await self._git.run(snapshot.root, *DIFF_INDEX, *options, max_bytes=MAX_PATCH_BYTES)
            if not printed.is_cut and printed.stdout.count(b"\n") <= MAX_PATCH_LINES:
                return await asyncio.to_thread(_parse, _own_part(printed.stdout), change)
        return TOO_LARGE


def _own_part(patch: bytes) -> list[bytes]:
    """A path also matches the files of a folder that has taken its place. A change of type is two patches."""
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
            hunks[-1].lines.append(sign + readable(text))
            if sign != "+":
                old.append(text)
            if sign != "-":
                new.append(text)
    notes = unseen_in(old, new)
    if change.kind == "symlink":
        notes.append("A symlink: the line is what it points to.")
    elif "+" in unended:
        notes.append("No newline at the end of the file.")
    elif "-" in unended and new:
        notes.append("A newline was added at the end of the file.")
    return FilePatch(hunks=hunks, notes=notes)
