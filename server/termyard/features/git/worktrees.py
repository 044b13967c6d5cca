"""Lists worktrees, shows what would be lost with one, and removes it once the user has seen that."""

import asyncio
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from termyard.core.events import Event, Events
from termyard.features.git.losses import (
    UniqueFiles,
    submodule_worktrees,
    unique_commits,
    unique_files,
    unique_submodule_commits,
)
from termyard.features.git.model import Excerpt, Losses, Worktree
from termyard.features.git.options import WorktreeOptions
from termyard.features.git.session_checkout import locate
from termyard.features.git.users import FolderUsers, FolderUses
from termyard.features.projects import Projects
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import Checkouts, WorktreeEntry
from termyard.git.status import common_folder, find_root, git_folder
from termyard.launch.folders import find_folder, printable, real_path
from termyard.model.errors import Conflict, NotFound, Stale
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate

MAX_LISTED, MAX_LINE_LENGTH = 200, 400
# These stashes are in no stash list, and would be deleted with the worktree.
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


@dataclass(frozen=True)
class LossesWanted(Event):
    """The user is asking what would be lost with a worktree. Listeners add their unsent comments on it."""

    path: Path
    comments: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class WorktreeRemoved(Event):
    path: Path


@dataclass(eq=False)
class Worktrees:
    _git: Git
    _checkouts: Checkouts
    _options: WorktreeOptions
    _sessions: SessionStore
    _projects: Projects
    _users: FolderUsers
    _events: Events

    def __post_init__(self) -> None:
        self._removing = asyncio.Lock()

    async def all(self) -> list[Worktree]:
        """List the worktrees of every repository that has a project, a session or an earlier worktree."""
        folders = [project.folder for project in self._projects.all]
        known = [*map(Path, self._options.defaults), *(await locate(self._sessions)).values()]
        known += await asyncio.to_thread(lambda: [find_root(str(Path(each).expanduser())) for each in folders])
        roots = await asyncio.to_thread(
            lambda: [each for each in dict.fromkeys(known) if each and _has_worktrees(each)]
        )
        async with self._removing:  # A list that was made during a removal would be wrong a moment later.
            uses = await self._users.read()
        seen: set[Path] = set()
        worktrees = []
        for root in roots:
            if root not in seen:
                with suppress(Conflict):  # The repository may be gone.
                    main, *linked = await self._checkouts.trees(root)
                    if main.path not in seen:
                        worktrees += [await asyncio.to_thread(_view, main, tree, uses) for tree in linked]
                    seen |= {root, main.path, *(tree.path for tree in linked)}
        return sorted(worktrees, key=lambda each: (each.repository, each.path))

    async def losses(self, repository: str, path: str) -> Losses:
        async with self._removing:
            found = await self._find(repository, path)
        return await self._losses(*found)

    async def remove(self, repository: str, path: str, fingerprint: str, *, delete_branch: bool) -> None:
        async with self._removing:
            trees, tree = await self._find(repository, path)
            losses = await self._losses(trees, tree)
            if losses.obstacle:
                raise Conflict(losses.obstacle, code="worktree_kept")
            if losses.fingerprint != fingerprint:
                raise Stale("The worktree has changed since that list was made, so nothing was removed. Look again.")
            await self._git.run(trees[0].path, "worktree", "remove", "--force", str(tree.path), seconds=WRITE_SECONDS)
            await self._events.publish_and_wait(WorktreeRemoved(tree.path))
            if delete_branch and tree.branch:
                await self._git.run(trees[0].path, "branch", "-D", "--", tree.branch)

    async def _find(self, repository: str, path: str) -> tuple[list[WorktreeEntry], WorktreeEntry]:
        trees = await self._checkouts.trees(await asyncio.to_thread(find_folder, repository))
        wanted = await asyncio.to_thread(lambda: str(real_path(os.path.expanduser(path))))  # noqa: PTH111
        if tree := next((each for each in trees[1:] if printable(str(each.path)) in (path, wanted)), None):
            return trees, tree
        raise NotFound(f"{repository} has no worktree at {path}.")

    async def _losses(self, trees: list[WorktreeEntry], tree: WorktreeEntry) -> Losses:
        main = trees[0]
        others = [each.path for each in trees if not each.path.is_relative_to(tree.path)]
        is_readable = await asyncio.to_thread(os.path.lexists, tree.path / ".git")
        files = await unique_files(self._git, tree.path, others) if is_readable else UniqueFiles()
        commits = await unique_commits(self._git, main.path, tree)
        submodule_commits = await unique_submodule_commits(self._git, main.path, tree.path, others, files)
        fault = await asyncio.to_thread(_obstacle_of, tree, trees, files)
        await self._events.publish_and_wait(wanted := LossesWanted(tree.path))
        uses = await self._users.read()  # This comes last, to catch a session that has just started.
        users = uses.below(tree.path)
        if titles := [f"“{user.title}”" for user in users if user.kind == "running"]:
            fault = f"It is in use by {', '.join(titles)}. Close {'that' if len(titles) == 1 else 'those'} first."
        named = (tree, files.digest, commits, submodule_commits, wanted.comments, sorted(user.id for user in users))
        return Losses(
            worktree=await asyncio.to_thread(_view, main, tree, uses),
            edits=_excerpt(files.edits),
            untracked=_excerpt(files.untracked),
            ignored=_excerpt(files.ignored),
            commits=_excerpt(commits),
            submodule_commits=_excerpt(submodule_commits),
            comments=_excerpt(wanted.comments),
            obstacle=fault,
            fingerprint=hashlib.sha256(ascii(named).encode()).hexdigest(),
        )


def _has_worktrees(root: Path) -> bool:
    """Tell without running git. A bare repository is its own git folder. This blocks on the disk."""
    return any(os.path.lexists(folder / "worktrees") for folder in (common_folder(root), root))


def _view(main: WorktreeEntry, tree: WorktreeEntry, uses: FolderUses) -> Worktree:
    users = uses.below(tree.path)
    return Worktree(
        path=printable(str(tree.path)),
        repository=printable(str(main.path)),
        branch=tree.branch and printable(tree.branch),
        commit=tree.commit,
        is_missing=not os.path.lexists(tree.path),
        is_locked=tree.is_locked,
        sessions=[user.id for user in users if user.kind == "running"],
        needed_by=[user for user in users if user.kind != "running"],
    )


def _obstacle_of(tree: WorktreeEntry, trees: list[WorktreeEntry], files: UniqueFiles) -> str | None:
    if tree.is_locked:
        return "It is locked. `git worktree unlock` frees it."
    if os.path.lexists(tree.path) and not os.path.lexists(tree.path / ".git"):
        return "Its `.git` file is gone, so git can't tell what it holds. `git worktree repair` fixes that."
    for other in trees:
        if tree.path in other.path.parents and os.path.lexists(other.path):
            return f"The checkout {printable(str(other.path))} lies inside it. Remove or move that first."
    if dependants := submodule_worktrees(trees[0].path, tree.path, files):
        return f"{printable(str(dependants[0]))} is a worktree of one of its submodules. Remove that first."
    folders = [git_folder(tree.path / each) for each in ("", *files.submodules)]
    if any(os.path.lexists(folder / name) for folder in folders for name in AUTOSTASHES):
        return "A rebase or merge has put its uncommitted edits aside. Finish or abort that first."
    return None


def _excerpt(lines: list[str]) -> Excerpt:
    return Excerpt(count=len(lines), first=[truncate(printable(line), MAX_LINE_LENGTH) for line in lines[:MAX_LISTED]])
