"""Listing worktrees, and removing one when the user has seen what goes with it."""

import asyncio
import hashlib
import os
from contextlib import suppress
from pathlib import Path

from termyard.features.git.losses import OwnFiles, own_commits, own_files
from termyard.features.git.model import Excerpt, Losses, Worktree
from termyard.features.git.repositories import Repositories
from termyard.features.git.whereabouts import locate, running_below
from termyard.features.projects import Projects
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import Checkouts, Tree
from termyard.git.status import find_root, git_folder
from termyard.launch.folders import find_folder, printable
from termyard.model.errors import Conflict, NotFound, Stale
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate

MAX_LISTED, MAX_LINE_LENGTH = 200, 400
# They are in no list of stashes, and go with the worktree.
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


class Worktrees:
    def __init__(
        self, git: Git, checkouts: Checkouts, repositories: Repositories, sessions: SessionStore, projects: Projects
    ) -> None:
        self._git = git
        self._checkouts = checkouts
        self._repositories = repositories
        self._sessions = sessions
        self._projects = projects

    async def all(self) -> list[Worktree]:
        """Of each repository that a project, a session or an earlier worktree is in."""
        folders = [project.folder for project in self._projects.all]
        roots = [*map(Path, self._repositories.habits), *(await locate(self._sessions)).values()]
        roots += await asyncio.to_thread(lambda: [find_root(str(Path(each).expanduser())) for each in folders])
        seen: set[Path] = set()
        worktrees = []
        for root in roots:
            if root and root not in seen:
                with suppress(Conflict):  # The repository may be gone.
                    main, *linked = await self._checkouts.trees(root)
                    if main.path not in seen:
                        worktrees += [await self._view(main, tree) for tree in linked]
                    seen |= {root, main.path, *(tree.path for tree in linked)}
        return sorted(worktrees, key=lambda each: (each.repository, each.path))

    async def losses(self, repository: str, path: str) -> Losses:
        return await self._losses(*await self._find(repository, path))

    async def remove(self, repository: str, path: str, fingerprint: str, *, delete_branch: bool) -> None:
        trees, tree = await self._find(repository, path)
        losses = await self._losses(trees, tree)
        if losses.obstacle:
            raise Conflict(losses.obstacle, code="worktree_kept")
        if losses.fingerprint != fingerprint:
            raise Stale("The worktree has changed since that list was made, so nothing was removed. Look again.")
        await self._git.run(trees[0].path, "worktree", "remove", "--force", str(tree.path), seconds=WRITE_SECONDS)
        if delete_branch and tree.branch:
            await self._git.run(trees[0].path, "branch", "-D", "--", tree.branch)

    async def _find(self, repository: str, path: str) -> tuple[list[Tree], Tree]:
        trees = await self._checkouts.trees(await asyncio.to_thread(find_folder, repository))
        wanted = await asyncio.to_thread(lambda: os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
        if tree := next((each for each in trees[1:] if printable(str(each.path)) in (path, wanted)), None):
            return trees, tree
        raise NotFound(f"{repository} has no worktree at {path}.")

    async def _losses(self, trees: list[Tree], tree: Tree) -> Losses:
        main = trees[0]
        others = [each.path for each in trees if not each.path.is_relative_to(tree.path)]
        is_readable = await asyncio.to_thread(os.path.lexists, tree.path / ".git")
        files = await own_files(self._git, tree.path, others) if is_readable else OwnFiles()
        commits = await own_commits(self._git, main.path, tree)
        fault = await asyncio.to_thread(_fault_of, tree, trees, files)
        worktree = await self._view(main, tree)  # Last, so that a session which has started meanwhile counts.
        if titles := [f"“{record.title}”" for record in self._sessions if record.id in worktree.sessions]:
            fault = f"It is in use by {', '.join(titles)}. Close {'that' if len(titles) == 1 else 'those'} first."
        return Losses(
            worktree=worktree,
            edits=_excerpt(files.edits),
            untracked=_excerpt(files.untracked),
            ignored=_excerpt(files.ignored),
            commits=_excerpt(commits),
            obstacle=fault,
            fingerprint=hashlib.sha256(ascii((tree, files.digest, commits)).encode()).hexdigest(),
        )

    async def _view(self, main: Tree, tree: Tree) -> Worktree:
        return Worktree(
            path=printable(str(tree.path)),
            repository=printable(str(main.path)),
            branch=tree.branch and printable(tree.branch),
            commit=tree.commit,
            is_missing=not await asyncio.to_thread(os.path.lexists, tree.path),
            is_locked=tree.is_locked,
            sessions=await asyncio.to_thread(running_below, tree.path, list(self._sessions)),
        )


def _fault_of(tree: Tree, trees: list[Tree], files: OwnFiles) -> str | None:
    if tree.is_locked:
        return "It is locked. `git worktree unlock` frees it."
    if os.path.lexists(tree.path) and not os.path.lexists(tree.path / ".git"):
        return "Its `.git` file is gone, so git can't tell what it holds. `git worktree repair` mends that."
    for other in trees:
        if tree.path in other.path.parents and os.path.lexists(other.path):
            return f"The checkout {printable(str(other.path))} lies inside it. Remove or move that first."
    folder = git_folder(tree.path)
    if files.submodules or os.path.lexists(folder / "modules"):
        return "Its submodules may hold work of their own. Check them, and use `git worktree remove --force`."
    if any(os.path.lexists(folder / name) for name in AUTOSTASHES):
        return "A rebase or merge has put its uncommitted edits aside. Finish or abort that first."
    return None


def _excerpt(lines: list[str]) -> Excerpt:
    return Excerpt(count=len(lines), first=[truncate(printable(line), MAX_LINE_LENGTH) for line in lines[:MAX_LISTED]])
