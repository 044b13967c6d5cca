"""Lists and counts the files that differ between a commit and the working tree."""

import asyncio
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal

from termyard.git.command import Git, GitResult
from termyard.git.files import MAX_FILE_BYTES, SUBMODULE, SYMLINK, Stamp, count_lines, read_file, stamp_of
from termyard.git.status import Status
from termyard.model.errors import Conflict

FileStatus = Literal["added", "untracked", "modified", "renamed", "deleted", "conflicted"]
FileKind = Literal["text", "binary", "huge", "symlink", "submodule"]

MAX_FILES = 3000
MAX_LISTING_BYTES = 16 * 2**20
# Untracked files past this total are listed without a line count.
MAX_COUNTED_BYTES = 64 * 2**20
STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
# These flags override the repository's own settings.
DIFF_INDEX = ("diff-index", "--no-ext-diff", "--no-textconv", "--no-color", "--no-abbrev", "-z")


@dataclass(frozen=True)
class Change:
    """One changed file. Its paths are as the file system has them, and may not be valid UTF-8."""

    path: str
    status: FileStatus
    old_path: str | None = None
    old_mode: str | None = None
    new_mode: str | None = None
    old_blob: str | None = None
    # It is None if the new content is only in the working tree. For a submodule, both blobs are commits.
    new_blob: str | None = None
    # The numbers of added and removed lines.
    counts: tuple[int, int] | None = None
    is_binary: bool = False
    # A partial clone may lack one of its blobs.
    is_downloaded: bool = True
    stamp: Stamp | None = None
    # The file's status entry, on which its patch also depends.
    state: str | None = None

    @property
    def kind(self) -> FileKind:
        if SUBMODULE in (self.old_mode, self.new_mode):
            return "submodule"
        if (self.new_mode or self.old_mode) == SYMLINK:
            return "symlink"
        return "huge" if self.stamp and self.stamp.size > MAX_FILE_BYTES else "binary" if self.is_binary else "text"


def display_path(path: str) -> str:
    """Escape the bytes that are not UTF-8, so that two such names stay distinct."""
    return os.fsencode(path).decode(errors="backslashreplace")


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()


async def list_changes(git: Git, root: Path, commit: str, status: Status) -> tuple[list[Change], int]:
    """Return the changed files, and how many more are past the limit. Untracked files are left out first."""

    async def diff_index(*options: str, without: Iterable[str] = ()) -> GitResult:
        excluded = (f":(exclude,literal){path}" for path in without)
        return await git.run(root, *DIFF_INDEX, *options, commit, "--", *excluded, max_bytes=MAX_LISTING_BYTES)

    counted = ("--find-renames", "--raw", "--numstat")
    try:
        listing, absent = await diff_index(*counted), {}
    except Conflict:
        if not (absent := await _not_downloaded(git, root, commit, await diff_index("--cached", "--raw"))):
            raise
        listing = await diff_index(*counted, without=absent)
    tracked = await asyncio.to_thread(lambda: _parse(iter(listing.fields))[1])
    # Git also lists a binary file or a submodule that was only touched. If the status omits it, it matches the index.
    uncounted = (path for path, change in tracked.items() if change.is_binary or change.kind == "submodule")
    if doubtful := {path for path in uncounted if path not in status.tracked}:
        for path in doubtful.difference((await diff_index("--cached", "--name-only")).fields):
            del tracked[path]
    return await asyncio.to_thread(_combine, root, tracked | absent, status, len(commit))


async def _not_downloaded(git: Git, root: Path, commit: str, raw: GitResult) -> dict[str, Change]:
    """Return the changes that need a blob which a partial clone lacks."""
    command = ("rev-list", "--objects", "--quiet", "--missing=print", "--no-walk", commit, "HEAD", "--")
    listing = await git.run(root, *command, max_bytes=MAX_LISTING_BYTES, accept=None)

    def select() -> dict[str, Change]:
        missing = set(listing.text.replace("?", "").split())
        changes = (each for each in _parse(iter(raw.fields))[0].values() if {each.old_blob, each.new_blob} & missing)
        return {each.path: replace(each, is_downloaded=False) for each in islice(changes, MAX_FILES)}

    return await asyncio.to_thread(select)


def _parse(fields: Iterator[str]) -> tuple[dict[str, Change], dict[str, Change]]:
    """Return the `--raw` records, and those that `--numstat` has counted. A file that was only touched has no count."""
    raw, changes = {}, {}
    for record in fields:
        if record.startswith(":"):
            old_mode, new_mode, old_blob, new_blob, letters = record[1:].split(" ")
            old_path = next(fields, "") if letters[0] == "R" else None
            path = next(fields, "")
            modes, blobs = (_given(old_mode), _given(new_mode)), (_given(old_blob), _given(new_blob))
            raw[path] = Change(path, STATUSES.get(letters[0], "modified"), old_path, *modes, *blobs)
            continue
        added, removed, path = record.split("\t", 2)
        if not path:
            _, path = next(fields, ""), next(fields, "")
        if path in raw:
            counts = None if added == "-" else (int(added), int(removed))
            changes[path] = replace(raw[path], counts=counts, is_binary=counts is None)
    return raw, changes


def _given(value: str) -> str | None:
    """Git writes zeros for a mode or a blob that it doesn't have."""
    return value if value.strip("0") else None


def _combine(root: Path, tracked: dict[str, Change], status: Status, id_length: int) -> tuple[list[Change], int]:
    for path in sorted(status.conflicted):
        tracked[path] = replace(tracked.get(path) or Change(path, "conflicted", counts=(0, 0)), status="conflicted")
    # To find renames, git works out the blobs of edited files, but it doesn't store them.
    changes = {
        path: replace(
            change,
            new_blob=status.submodule_commits.get(path, None if status.is_edited(path) else change.new_blob),
            stamp=stamp_of(root / path),
            state=status.tracked.get(path),
        )
        for path, change in list(tracked.items())[:MAX_FILES]
    }
    untracked = status.untracked[: MAX_FILES - len(changes)]
    omitted = len(tracked) - len(changes) + len(status.untracked) - len(untracked)
    deleted = {each.old_blob: each for each in changes.values() if each.status == "deleted" and each.counts != (0, 0)}
    budget = MAX_COUNTED_BYTES
    for listed in untracked:
        path = listed.removesuffix("/")
        if not (stamp := status.stamps[listed]):
            continue
        change = Change(path, "untracked", new_mode=stamp.mode, stamp=stamp)
        if stamp.size <= min(budget, MAX_FILE_BYTES) and (measured := _measure(root, path, stamp, id_length)):
            budget -= stamp.size
            blob, lines = measured
            change = replace(change, counts=None if lines is None else (lines, 0), is_binary=lines is None)
            # The file was moved with `mv`, which git sees only once it is staged.
            if (source := deleted.pop(blob, None)) and source.path != path:
                changes.pop(source.path)
                change = replace(change, status="renamed", old_path=source.path, old_mode=source.old_mode)
                change = replace(change, old_blob=blob, counts=(0, 0))
        changes[path] = change
    return sorted(changes.values(), key=lambda change: change.path.rpartition("/")[::2]), omitted


@lru_cache(maxsize=4 * MAX_FILES)
def _measure(root: Path, path: str, _: Stamp, id_length: int) -> tuple[str, int | None] | None:
    """Return the blob id that git would give the file, and its number of lines unless it is binary."""
    if (content := read_file(root, path)) is None:
        return None
    blob = hashlib.new("sha1" if id_length == 40 else "sha256", b"blob %d\0" % len(content), usedforsecurity=False)
    blob.update(content)
    return blob.hexdigest(), count_lines(content)
