"""Which files differ between a commit and the working tree. Nothing here writes to the repository."""

import asyncio
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from termyard.features.diffs.model import MAX_FILE_BYTES, MAX_FILES, ChangedFile, FileKind, FileStatus
from termyard.features.diffs.status import MAX_LISTING_BYTES, CheckoutStatus
from termyard.features.diffs.worktree import SYMLINK, Stamp, read_file, stamp_of
from termyard.git.command import Git
from termyard.git.files import is_binary
from termyard.git.status import SUBMODULE

# Of untracked files, which git does not count for us. Those past it are listed without a count.
MAX_COUNTED_BYTES = 64 * 2**20
NO_MODE = "000000"
STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
# What the repository's settings could otherwise change.
DIFF_INDEX = ("diff-index", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")


@dataclass(frozen=True)
class Change:
    """Its paths are those of the file system, which need not be text."""

    path: str
    status: FileStatus
    old_path: str | None = None
    old_mode: str | None = None
    new_mode: str | None = None
    old_blob: str | None = None
    # Added and removed lines.
    counts: tuple[int, int] | None = None
    is_binary: bool = False
    stamp: Stamp | None = None
    # What else its patch depends on.
    state: str | None = None

    @property
    def kind(self) -> FileKind:
        if SUBMODULE in (self.old_mode, self.new_mode):
            return "submodule"
        if (self.new_mode or self.old_mode) == SYMLINK:
            return "symlink"
        return "huge" if self.stamp and self.stamp.size > MAX_FILE_BYTES else "binary" if self.is_binary else "text"

    def view(self) -> ChangedFile:
        added, removed = self.counts or (None, None)
        return ChangedFile(
            path=shown(self.path),
            old_path=self.old_path and shown(self.old_path),
            status=self.status,
            kind=self.kind,
            old_mode=self.old_mode,
            new_mode=self.new_mode,
            added=added,
            removed=removed,
            version=digest(self),
        )


def shown(path: str) -> str:
    """Bytes that are no UTF-8 are spelt out, so that two such names stay apart."""
    return os.fsencode(path).decode(errors="backslashreplace")


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()


async def list_changes(git: Git, root: Path, commit: str, status: CheckoutStatus) -> tuple[list[Change], int]:
    """Also returns how many are past the limit. Untracked files are the first to be left out."""
    options = ("--raw", "--numstat", "--no-abbrev", "-z")
    listing = await git.run(root, *DIFF_INDEX, *options, commit, "--", max_bytes=MAX_LISTING_BYTES)
    tracked = await asyncio.to_thread(lambda: _parse(iter(listing.fields)))
    # Git also counts a binary file that was only touched. One that the status leaves out is as the index has it.
    if doubtful := {path for path, change in tracked.items() if change.is_binary and path not in status.tracked}:
        command = ("diff-index", "--cached", "--name-only", "-z", commit, "--")
        staged = await git.run(root, *command, max_bytes=MAX_LISTING_BYTES)
        for path in doubtful.difference(staged.fields):
            del tracked[path]
    return await asyncio.to_thread(_combine, root, tracked, status, len(commit))


def _parse(fields: Iterator[str]) -> dict[str, Change]:
    """A file that was only touched has a raw record, and no count."""
    raw, changes = {}, {}
    for record in fields:
        if record.startswith(":"):
            old_mode, new_mode, old_blob, _, letters = record[1:].split(" ")
            old_path = next(fields, "") if letters[0] == "R" else None
            path = next(fields, "")
            old, new = (None if mode == NO_MODE else mode for mode in (old_mode, new_mode))
            raw[path] = Change(path, STATUSES.get(letters[0], "modified"), old_path, old, new, old and old_blob)
            continue
        added, removed, path = record.split("\t", 2)
        if not path:
            _, path = next(fields, ""), next(fields, "")
        if path in raw:
            counts = None if added == "-" else (int(added), int(removed))
            changes[path] = replace(raw[path], counts=counts, is_binary=counts is None)
    return changes


def _combine(
    root: Path, tracked: dict[str, Change], status: CheckoutStatus, id_length: int
) -> tuple[list[Change], int]:
    for path in sorted(status.conflicted):
        tracked[path] = replace(tracked.get(path) or Change(path, "conflicted", counts=(0, 0)), status="conflicted")
    changes = {
        path: replace(change, stamp=stamp_of(root, path), state=status.tracked.get(path))
        for path, change in list(tracked.items())[:MAX_FILES]
    }
    untracked = status.untracked[: MAX_FILES - len(changes)]
    omitted = len(tracked) - len(changes) + len(status.untracked) - len(untracked)
    deleted = {each.old_blob: each for each in changes.values() if each.status == "deleted" and each.counts != (0, 0)}
    budget = MAX_COUNTED_BYTES
    for path in untracked:
        if not (stamp := status.stamps[path]):
            continue
        change = Change(path, "untracked", new_mode=stamp.mode, stamp=stamp)
        if stamp.size <= min(budget, MAX_FILE_BYTES) and (measured := _measure(root, path, stamp, id_length)):
            budget -= stamp.size
            blob, lines = measured
            change = replace(change, counts=None if lines is None else (lines, 0), is_binary=lines is None)
            # Moved with `mv`, which git sees only once it is staged.
            if (source := deleted.pop(blob, None)) and source.path != path:
                changes.pop(source.path)
                change = replace(change, status="renamed", old_path=source.path, old_mode=source.old_mode)
                change = replace(change, old_blob=blob, counts=(0, 0))
        changes[path] = change
    return sorted(changes.values(), key=lambda change: change.path.rpartition("/")[::2]), omitted


@lru_cache(maxsize=4 * MAX_FILES)
def _measure(root: Path, path: str, _: Stamp, id_length: int) -> tuple[str, int | None] | None:
    """The id that git would give the file, and its number of lines unless it is binary."""
    if (content := read_file(root, path)) is None:
        return None
    blob = hashlib.new("sha1" if id_length == 40 else "sha256", b"blob %d\0" % len(content), usedforsecurity=False)
    blob.update(content)
    return blob.hexdigest(), None if is_binary(content) else content.count(b"\n") + (content[-1:] not in b"\n")
