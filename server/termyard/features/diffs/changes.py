"""Lists the files that differ between a commit and the working tree. Nothing here writes to the repository."""

import asyncio
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from termyard.core.tasks import KeyedLocks
from termyard.features.diffs.model import MAX_FILES, Against, ChangedFile, FileKind, FileStatus
from termyard.git.command import Git
from termyard.git.files import MAX_FILE_BYTES, SUBMODULE, SYMLINK, Stamp, count_lines, read_file, stamp_of
from termyard.git.repository import Checkouts
from termyard.git.status import Status, read_status
from termyard.model.errors import Conflict, NotFound, Problem

MAX_LISTING_BYTES = 16 * 2**20
# Untracked files past this total are listed without a line count.
MAX_COUNTED_BYTES = 64 * 2**20
NO_MODE = "000000"
STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
# These flags override the repository's own settings.
DIFF_INDEX = ("diff-index", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")

MAX_CACHED = 32
MAX_MOVED_SUBMODULES = 20


@dataclass(frozen=True)
class Change:
    """One changed file. Its paths are as the file system has them, and may not be valid UTF-8."""

    path: str
    status: FileStatus
    old_path: str | None = None
    old_mode: str | None = None
    new_mode: str | None = None
    old_blob: str | None = None
    # The numbers of added and removed lines.
    counts: tuple[int, int] | None = None
    is_binary: bool = False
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

    def view(self) -> ChangedFile:
        added, removed = self.counts or (None, None)
        return ChangedFile(
            path=display_path(self.path),
            old_path=self.old_path and display_path(self.old_path),
            status=self.status,
            kind=self.kind,
            old_mode=self.old_mode,
            new_mode=self.new_mode,
            added=added,
            removed=removed,
            version=digest(self),
        )


def display_path(path: str) -> str:
    """Escape the bytes that are not UTF-8, so that two such names stay distinct."""
    return os.fsencode(path).decode(errors="backslashreplace")


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()


async def list_changes(git: Git, root: Path, commit: str, status: Status) -> tuple[list[Change], int]:
    """Return the changed files, and how many more are past the limit. Untracked files are left out first."""
    options = ("--raw", "--numstat", "--no-abbrev", "-z")
    listing = await git.run(root, *DIFF_INDEX, *options, commit, "--", max_bytes=MAX_LISTING_BYTES)
    tracked = await asyncio.to_thread(lambda: _parse(iter(listing.fields)))
    # Git also lists a binary file that was only touched. If the status omits it, it matches the index.
    if doubtful := {path for path, change in tracked.items() if change.is_binary and path not in status.tracked}:
        command = ("diff-index", "--cached", "--name-only", "-z", commit, "--")
        staged = await git.run(root, *command, max_bytes=MAX_LISTING_BYTES)
        for path in doubtful.difference(staged.fields):
            del tracked[path]
    return await asyncio.to_thread(_combine, root, tracked, status, len(commit))


def _parse(fields: Iterator[str]) -> dict[str, Change]:
    """Parse `--raw --numstat` output. A file that was only touched has a raw record but no count, and is left out."""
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


def _combine(root: Path, tracked: dict[str, Change], status: Status, id_length: int) -> tuple[list[Change], int]:
    for path in sorted(status.conflicted):
        tracked[path] = replace(tracked.get(path) or Change(path, "conflicted", counts=(0, 0)), status="conflicted")
    changes = {
        path: replace(change, stamp=stamp_of(root / path), state=status.tracked.get(path))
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


@dataclass(frozen=True)
class Snapshot:
    root: Path
    version: str
    base: str | None = None
    # The commit that the working tree is compared with.
    commit: str = ""
    status: Status | None = None
    # The keys are the paths that clients see. A request can reach a file only through this.
    changes: dict[str, Change] = field(default_factory=dict)
    files: list[ChangedFile] = field(default_factory=list)
    omitted: int = 0
    problem: str | None = None

    def change(self, path: str) -> Change:
        if path not in self.changes:
            raise NotFound("That file is not in the diff. It may have been committed or restored.")
        return self.changes[path]


class SnapshotCache:
    """Computes a checkout's changes on demand, and again only if its status has changed."""

    def __init__(self, git: Git, checkouts: Checkouts) -> None:
        self._git = git
        self._checkouts = checkouts
        self._cache: dict[tuple[Path, Against], Snapshot] = {}
        self._locks = KeyedLocks()

    async def containing(self, root: Path, against: Against, path: str) -> Snapshot:
        """Return the cached snapshot if it lists `path`, because a page asks for many files at once."""
        last = self._cache.get((root, against))
        return last if last and path in last.changes else await self.fresh(root, against)

    async def fresh(self, root: Path, against: Against) -> Snapshot:
        key = (root, against)
        async with self._locks[root]:
            try:
                snapshot = await self._take(root, against, self._cache.get(key))
            except Problem as problem:
                is_there = await asyncio.to_thread(os.path.isdir, root)
                reason = str(problem) if is_there else f"The folder {display_path(str(root))} has gone."
                snapshot = Snapshot(root, digest(against, reason), problem=reason)
            self._cache.pop(key, None)
            self._cache[key] = snapshot
            if len(self._cache) > MAX_CACHED:
                del self._cache[next(iter(self._cache))]
            return snapshot

    async def _take(self, root: Path, against: Against, last: Snapshot | None) -> Snapshot:
        status = await read_status(self._git, root, max_bytes=MAX_LISTING_BYTES, max_stamps=MAX_FILES)
        # Git says that a submodule is at another commit, but not at which.
        moved = [path for path, entry in status.tracked.items() if entry.split(" ")[2].startswith("SC")]
        for path in moved[:MAX_MOVED_SUBMODULES]:
            status.tracked[path] += (await self._git.run(root / path, "rev-parse", "HEAD", accept=None)).text
        is_unchanged = last is not None and last.status == status
        if last and is_unchanged and (against == "head" or await self._merge_base(root, last.base) == last.commit):
            return last
        # Without its `.git`, the folder would show the changes of a repository around it.
        if await self._checkouts.root_of(root) != root:
            raise Conflict(f"{display_path(str(root))} is no longer a git checkout.")
        base = await self._checkouts.base_of(root)
        if status.commit is None:
            commit = (await self._git.run(root, "hash-object", "-t", "tree", os.devnull)).text
        elif against == "head":
            commit = status.commit
        elif not (commit := await self._merge_base(root, base)):
            reason = "There is no base branch."
            if base:
                reason = f"This branch has no commit in common with {display_path(base)}."
            return Snapshot(root, digest(reason), base, status=status, problem=f"{reason} Compare with HEAD instead.")
        changes, omitted = await list_changes(self._git, root, commit, status)
        files = await asyncio.to_thread(lambda: [change.view() for change in changes])
        version = digest(against, base, commit, status.commit, omitted, [file.version for file in files])
        by_path = {file.path: change for file, change in zip(files, changes, strict=True)}
        return Snapshot(root, version, base, commit, status, by_path, files, omitted)

    async def _merge_base(self, root: Path, base: str | None) -> str:
        """Return the merge base of HEAD and `base`, or an empty string."""
        return (await self._git.run(root, "merge-base", "HEAD", base, accept=None)).text if base else ""
