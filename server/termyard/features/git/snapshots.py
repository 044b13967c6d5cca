"""Takes snapshots of a checkout's changes. A session's header and its diff both show these."""

import asyncio
import os
import secrets
import shutil
import threading
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from termyard.core.container import Service
from termyard.git.base import Base, OwnWork, find_base, find_own_work, merge_commits
from termyard.git.changes import Change, digest, display_path, list_changes
from termyard.git.command import Git
from termyard.git.reader import CheckoutReader
from termyard.git.repository import Checkouts
from termyard.git.status import Status, git_folder, operation_in_progress, read_pointer
from termyard.model.errors import Conflict, NotFound, Problem
from termyard.store.folder import DataFolder

Against = Literal["head", "base"]

# Beside the checkouts that are being watched, this many of the last used keep their snapshots.
MAX_CACHED = 32


@dataclass(frozen=True)
class Snapshot:
    root: Path
    # It can read every blob that the changes name.
    git: Git
    version: str
    base: str | None = None
    # The commit that the working tree is compared with.
    commit: str = ""
    status: Status | None = None
    # The keys are the paths that clients see. A request can reach a file only through this.
    changes: dict[str, Change] = field(default_factory=dict)
    omitted: int = 0
    problem: str | None = None

    def change(self, path: str) -> Change:
        if path not in self.changes:
            raise NotFound("That file is not in the diff. It may have been committed or restored.")
        return self.changes[path]


class CheckoutSnapshots:
    """Computes one checkout's changes on demand, and again only if its status or its base has changed."""

    def __init__(self, git: Git, checkouts: Checkouts, root: Path, scratch: Path) -> None:
        self.root = root
        self._git = git
        self._checkouts = checkouts
        self._reader = CheckoutReader(git, root, scratch)
        self._lock = asyncio.Lock()
        self._last: dict[Against, Snapshot] = {}
        # What each of those was computed from.
        self._taken_for: dict[Against, object] = {}
        self._work: tuple[object, OwnWork] | None = None

    async def containing(self, against: Against, path: str) -> Snapshot:
        """Return the last snapshot if it lists `path`, because a page asks for many files at once."""
        last = self._last.get(against)
        return last if last and path in last.changes else await self.fresh(against)

    async def fresh(self, against: Against) -> Snapshot:
        async with self._lock:
            try:
                self._last[against] = await self._take(against)
            except (Problem, OSError) as problem:
                is_there = await asyncio.to_thread(os.path.isdir, self.root)
                reason = display_path(str(problem) if is_there else f"The folder {self.root} has gone.")
                self._last[against] = Snapshot(self.root, self._git, digest(against, reason), problem=reason)
                self._taken_for.pop(against, None)
            return self._last[against]

    async def ahead(self, status: Status) -> tuple[str | None, int]:
        """Return the name of the base branch, and the number of this branch's own commits."""
        base, work = await self._own_work(status)
        return base.name if base else None, work.commits

    async def _take(self, against: Against) -> Snapshot:
        root, status = self.root, await self._reader.status()
        compared = await self._own_work(status) if against == "base" else None
        if self._taken_for.get(against) == (status, compared, self._reader.generation):
            return self._last[against]
        # Without its `.git`, the folder would show the changes of a repository around it.
        if await self._checkouts.root_of(root) != root:
            raise Conflict(f"{root} is no longer a git checkout.")
        base, work = compared or (await find_base(self._git, root, status.branch), None)
        name = display_path(base.name) if base else None
        if status.commit is None:
            commit = (await self._git.run(root, "hash-object", "-t", "tree", os.devnull)).text
        elif not work:
            commit = status.commit
        elif not work.fork_points:
            reason = f"This branch has no commit in common with {name}." if base else "There is no base branch."
            self._taken_for.pop(against, None)
            problem = f"{reason} Compare with HEAD instead."
            return Snapshot(root, self._git, digest(reason), name, status=status, problem=problem)
        else:
            if len(work.fork_points) > 1:
                await self._reader.allow_objects()
            commit = await merge_commits(self._reader.git, root, work.fork_points)
        changes, omitted = await list_changes(self._reader.git, root, commit, status)
        version = await asyncio.to_thread(digest, against, name, commit, status.commit, omitted, changes)
        by_path = {display_path(change.path): change for change in changes}
        # A missing blob can arrive without any change of status.
        is_final = all(change.is_downloaded for change in changes)
        self._taken_for[against] = is_final and (status, compared, self._reader.generation)
        return Snapshot(root, self._reader.git, version, name, commit, status, by_path, omitted)

    async def _own_work(self, status: Status) -> tuple[Base | None, OwnWork]:
        rebased, merging = await asyncio.to_thread(self._unfinished)
        base = await find_base(self._git, self.root, status.branch or rebased)
        if not (base and status.commit):
            return base, OwnWork(0, ())
        if not self._work or self._work[0] != (base, status.commit, merging):
            work = await find_own_work(self._git, self.root, base, status.commit, merging)
            self._work = (base, status.commit, merging), work
        return base, self._work[1]

    def _unfinished(self) -> tuple[str | None, list[str]]:
        """Return the branch that is being rebased, and the commits that are being merged."""
        folder = git_folder(self.root)
        return operation_in_progress(folder)[1], list(filter(str.isalnum, read_pointer(folder / "MERGE_HEAD").split()))


class SnapshotCache(Service):
    """Holds the snapshots of the checkouts that are in use, and deletes their scratch folders afterwards."""

    def __init__(self, git: Git, checkouts: Checkouts, folder: DataFolder) -> None:
        self._git = git
        self._checkouts = checkouts
        self._scratch = folder.path / "git"
        self._in_use: weakref.WeakValueDictionary[Path, CheckoutSnapshots] = weakref.WeakValueDictionary()
        self._recent: dict[Path, CheckoutSnapshots] = {}

    async def start(self) -> None:
        await self.stop()  # A server that was killed leaves its folders.

    async def stop(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self._scratch, ignore_errors=True)

    def of(self, root: Path) -> CheckoutSnapshots:
        if not (snapshots := self._in_use.get(root)):
            scratch = self._scratch / secrets.token_hex(6)
            snapshots = self._in_use[root] = CheckoutSnapshots(self._git, self._checkouts, root, scratch)
            weakref.finalize(snapshots, _delete_soon, scratch).atexit = False
        self._recent.pop(root, None)
        self._recent[root] = snapshots
        if len(self._recent) > MAX_CACHED:
            del self._recent[next(iter(self._recent))]
        return snapshots


def _delete_soon(folder: Path) -> None:
    threading.Thread(target=shutil.rmtree, args=(folder, True), daemon=True).start()
