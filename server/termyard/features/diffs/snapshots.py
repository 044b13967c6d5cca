"""A checkout's changes, worked out only when somebody asks and only if something has changed."""

import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from termyard.features.diffs.listing import Change, digest, list_changes, shown
from termyard.features.diffs.model import Against, ChangedFile
from termyard.features.diffs.status import CheckoutStatus, look_at
from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.model.errors import Conflict, NotFound, Problem

MAX_KEPT = 32


@dataclass(frozen=True)
class Snapshot:
    root: Path
    version: str
    base: str | None = None
    # What the working tree is compared with.
    commit: str = ""
    status: CheckoutStatus | None = None
    # By the path that clients see, which is the only way from a request to a file.
    changes: dict[str, Change] = field(default_factory=dict)
    files: list[ChangedFile] = field(default_factory=list)
    omitted: int = 0
    problem: str | None = None

    def change(self, path: str) -> Change:
        if path not in self.changes:
            raise NotFound("That file is not in the diff. It may have been committed or restored.")
        return self.changes[path]


class Snapshots:
    def __init__(self, git: Git, checkouts: Checkouts) -> None:
        self._git = git
        self._checkouts = checkouts
        self._kept: dict[tuple[Path, Against], Snapshot] = {}
        self._turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    async def listing(self, root: Path, against: Against, path: str) -> Snapshot:
        """The last one, if that has `path`: a page asks for many files at once."""
        last = self._kept.get((root, against))
        return last if last and path in last.changes else await self.fresh(root, against)

    async def fresh(self, root: Path, against: Against) -> Snapshot:
        key = (root, against)
        async with self._turns.setdefault(root, asyncio.Lock()):
            try:
                snapshot = await self._take(root, against, self._kept.get(key))
            except Problem as problem:
                is_there = await asyncio.to_thread(os.path.isdir, root)
                reason = str(problem) if is_there else f"The folder {shown(str(root))} has gone."
                snapshot = Snapshot(root, digest(against, reason), problem=reason)
            self._kept.pop(key, None)
            self._kept[key] = snapshot
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            return snapshot

    async def _take(self, root: Path, against: Against, last: Snapshot | None) -> Snapshot:
        status = await look_at(self._git, root)
        is_as_it_was = last is not None and last.status == status
        if last and is_as_it_was and (against == "head" or await self._fork(root, last.base) == last.commit):
            return last
        # Without its `.git`, the folder would show the changes of a repository around it.
        if await self._checkouts.root_of(root) != root:
            raise Conflict(f"{shown(str(root))} is no longer a git checkout.")
        base = await self._checkouts.base_of(root)
        if status.head is None:
            commit = (await self._git.run(root, "hash-object", "-t", "tree", os.devnull)).text
        elif against == "head":
            commit = status.head
        elif not (commit := await self._fork(root, base)):
            reason = f"This branch has no commit in common with {shown(base)}." if base else "There is no base branch."
            return Snapshot(root, digest(reason), base, status=status, problem=f"{reason} Compare with HEAD instead.")
        changes, omitted = await list_changes(self._git, root, commit, status)
        files = await asyncio.to_thread(lambda: [change.view() for change in changes])
        version = digest(against, base, commit, status.head, omitted, [file.version for file in files])
        by_path = {file.path: change for file, change in zip(files, changes, strict=True)}
        return Snapshot(root, version, base, commit, status, by_path, files, omitted)

    async def _fork(self, root: Path, base: str | None) -> str:
        """Empty if there is none."""
        return (await self._git.run(root, "merge-base", "HEAD", base, accept=None)).text if base else ""
