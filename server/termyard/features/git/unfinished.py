"""Records each worktree while it is being made, and clears away those that a killed server has left unfinished."""

import asyncio
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import psutil

from termyard.core.container import Service
from termyard.core.tasks import cancel_and_wait
from termyard.features.git.losses import UniqueFiles, unique_files, unique_submodule_commits
from termyard.features.git.users import FolderUsers
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import LOCAL, Checkouts, WorktreeEntry
from termyard.git.status import git_folder, is_checkout
from termyard.model.errors import Problem
from termyard.store.database import Database, Row

log = logging.getLogger(__name__)

# Git and its hooks outlive a killed server. This variable proves which processes they are.
MARK = "TERMYARD_NEW_WORKTREE"
# Git gives this reason for the lock that it holds during a checkout.
GITS_LOCK = "initializing"


class UnfinishedWorktree(Row):
    """The paths are percent-encoded, since they may not be valid UTF-8."""

    repository: str
    path: str
    branch: str
    commit: str
    # The branch was made for it, and goes with it.
    is_new: bool = True


@dataclass(eq=False)
class UnfinishedWorktrees(Service):
    _git: Git
    _checkouts: Checkouts
    _users: FolderUsers
    _database: Database

    def __post_init__(self) -> None:
        self._table = self._database.table(UnfinishedWorktree)
        self._left: dict[str, UnfinishedWorktree] = {}
        self._making: set[Path] = set()
        self._clearing: list[asyncio.Task[None]] = []
        self._lock = asyncio.Lock()

    async def start(self) -> None:
        left = await self._table.load()
        if self._database.is_outdated:  # They may have been finished since the backup.
            for id in left:
                self._table.delete_soon(id)
        elif left:
            self._left, self._clearing = left, [asyncio.create_task(self._clear_all())]

    async def stop(self) -> None:
        await cancel_and_wait(self._clearing)

    def __contains__(self, path: Path) -> bool:
        return path in self._making or any(_decode(row.path) == path for row in self._left.values())

    @asynccontextmanager
    async def making(
        self, repository: Path, path: Path, branch: str, commit: str, *, is_new: bool
    ) -> AsyncIterator[Git]:
        """Record a worktree for as long as the block runs. Yield the git to make it with."""
        id = secrets.token_hex(8)
        row = UnfinishedWorktree(
            repository=_encode(repository), path=_encode(path), branch=branch, commit=commit, is_new=is_new
        )
        await self._table.save(id, row)
        self._making.add(path)
        try:
            yield self._git.using(**{MARK: id})
        except Exception:  # A cancelled block may not have undone everything, and so keeps its record.
            self._table.delete_soon(id)
            raise
        finally:
            self._making.discard(path)
        self._table.delete_soon(id)

    async def free(self, root: Path, branch: str) -> None:
        """Give up a branch that is left from an unfinished worktree, because the user is trying it again."""
        async with self._lock:
            for id, row in list(self._left.items()):
                if row.branch == branch and _decode(row.repository) == (await self._checkouts.trees(root))[0].path:
                    await self._clear(id, row, is_branch_wanted=True)

    async def _clear_all(self) -> None:
        async with self._lock:
            for id, row in list(self._left.items()):
                await self._clear(id, row, is_branch_wanted=False)

    async def _clear(self, id: str, row: UnfinishedWorktree, *, is_branch_wanted: bool) -> None:
        await asyncio.to_thread(_kill_marked, id)
        try:
            if not await self._undo(row, is_branch_wanted=is_branch_wanted):
                return
        except Problem as problem:
            log.warning("The unfinished worktree %s was not cleared away: %s", _decode(row.path), problem)
        del self._left[id]
        self._table.delete_soon(id)

    async def _undo(self, row: UnfinishedWorktree, *, is_branch_wanted: bool) -> bool:
        """Delete the folder and the branch, unless someone has used them since. Return whether that is settled."""
        repository, path = _decode(row.repository), _decode(row.path)
        commit = await self._checkouts.commit_of(repository, LOCAL + row.branch)
        trees = await self._checkouts.trees(repository)
        tree = next((each for each in trees if each.path == path), None)
        has_moved = commit not in (None, row.commit) or (tree and tree.branch not in (None, row.branch))
        if has_moved or (await self._users.read()).below(path):
            return True
        if not tree:
            await asyncio.to_thread(remove_if_empty, path)
        elif not await self._may_hold_work(trees, tree, row.commit):
            removal = ("worktree", "remove", "--force", "--force", str(path))
            await self._git.run(repository, *removal, seconds=WRITE_SECONDS)
        elif not is_branch_wanted:
            return False
        elif tree.branch:  # The files may be the hook's or the user's, so they stay in a worktree with no branch.
            await self._git.run(path, "update-ref", "--no-deref", "HEAD", row.commit)
        if commit and row.is_new:
            await self._git.run(repository, "branch", "-D", "--", row.branch)
        return True

    async def _may_hold_work(self, trees: list[WorktreeEntry], tree: WorktreeEntry, commit: str) -> bool:
        """Whether the user would be warned before removing it, apart from files that were never checked out."""
        if (tree.is_locked and tree.lock_reason != GITS_LOCK) or tree.commit.strip("0") not in ("", commit.strip("0")):
            return True
        files, others = UniqueFiles(), [each.path for each in trees if each != tree]
        if await asyncio.to_thread(is_checkout, tree.path):
            # Git writes the index once it has checked everything out.
            if not await asyncio.to_thread(lambda: (git_folder(tree.path) / "index").exists()):
                await asyncio.to_thread(lambda: (git_folder(tree.path) / "index.lock").unlink(missing_ok=True))
                await self._git.run(tree.path, "read-tree", commit, seconds=WRITE_SECONDS)
            files = await unique_files(self._git, tree.path, others)
        edits = await asyncio.to_thread(lambda: [name for name in files.edits if os.path.lexists(tree.path / name)])
        commits = await unique_submodule_commits(self._git, trees[0].path, tree.path, others, files)
        return bool(edits or files.untracked or files.ignored or commits)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _kill_marked(id: str) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == id:
                process.kill()


def _encode(path: Path) -> str:
    return quote(os.fsencode(path))


def _decode(text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text)))
