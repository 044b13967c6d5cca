"""Lists worktrees, shows what would be lost with one, and removes it once the user has seen that."""

import asyncio
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from termyard.features.git.creation import WorktreeOptions
from termyard.features.git.ignored_files import is_copy, walk
from termyard.features.git.model import Excerpt, Losses, Worktree
from termyard.features.git.session_checkout import locate, running_below
from termyard.features.projects import Projects
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.files import SUBMODULE
from termyard.git.repository import Checkouts, WorktreeEntry
from termyard.git.status import Status, find_root, git_folder, read_status
from termyard.launch.folders import find_folder, printable
from termyard.model.errors import Conflict, NotFound, Stale, TooLarge
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate

MAX_LISTING_BYTES = 32 * 1024 * 1024
# At most this many files are stamped in a folder that git lists as a whole, such as `node_modules`.
MAX_STAMPED_FILES = 100_000

MAX_LISTED, MAX_LINE_LENGTH = 200, 400
# These stashes are in no stash list, and would be deleted with the worktree.
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


@dataclass
class UniqueFiles:
    """The files that exist only in one worktree, and would be lost with it."""

    edits: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # Submodules whose folders are not empty. Git doesn't say what is in them.
    submodules: list[str] = field(default_factory=list)
    # It changes when any of these files does.
    digest: str = ""


async def unique_files(git: Git, root: Path, others: list[Path]) -> UniqueFiles:
    options = ("--ignored=matching", "--ignore-submodules=none")
    status = await read_status(git, root, *options, max_bytes=MAX_LISTING_BYTES, max_stamps=0)
    tracked = await git.run(root, "ls-files", "-z", "-v", "--stage", max_bytes=MAX_LISTING_BYTES)
    if status.is_truncated or tracked.is_truncated:
        raise TooLarge("It has too many files to list. Remove it with `git worktree remove`.")
    return await asyncio.to_thread(lambda: _classify(root, others, status, tracked.fields))


async def unique_commits(git: Git, main: Path, tree: WorktreeEntry) -> list[str]:
    if not tree.commit.strip("0"):  # Its branch has no commit.
        return []
    elsewhere = (*([f"--exclude={tree.branch}"] if tree.branch else []), "--branches", "--remotes", "--tags")
    log = await git.run(
        main, "log", "-z", "--format=%h %s", tree.commit, "--not", *elsewhere, "--", max_bytes=MAX_LISTING_BYTES
    )
    return log.fields


def _classify(root: Path, others: list[Path], status: Status, index: list[str]) -> UniqueFiles:
    def own(names: list[str]) -> list[str]:
        return [name for name in names if os.path.lexists(root / name) and not is_copy(name, root, others)]

    # `git status` omits a file that is marked assume-unchanged or skip-worktree.
    unwatched = [entry.partition("\t")[2] for entry in index if entry[0].islower() or entry[0] == "S"]
    submodules = (entry.partition("\t")[2] for entry in index if entry.startswith(SUBMODULE, 2))
    files = UniqueFiles(
        edits=sorted({*status.tracked, *own(unwatched)}),
        untracked=status.untracked,
        ignored=own(status.ignored),
        submodules=[name for name in submodules if any(walk(root / name))],
    )
    digest = hashlib.sha256(ascii(status).encode())
    for name in (*files.edits, *files.untracked, *files.ignored):
        below = islice(walk(root / name), MAX_STAMPED_FILES) if name.endswith("/") else ()
        for path in (root / name, *below):
            digest.update(os.fsencode(f"{path} {_size_and_mtime(path)}"))
    files.digest = digest.hexdigest()
    return files


@dataclass(eq=False)
class Worktrees:
    _git: Git
    _checkouts: Checkouts
    _options: WorktreeOptions
    _sessions: SessionStore
    _projects: Projects

    async def all(self) -> list[Worktree]:
        """List the worktrees of every repository that has a project, a session or an earlier worktree."""
        folders = [project.folder for project in self._projects.all]
        roots = [*map(Path, self._options.defaults), *(await locate(self._sessions)).values()]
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

    async def _find(self, repository: str, path: str) -> tuple[list[WorktreeEntry], WorktreeEntry]:
        trees = await self._checkouts.trees(await asyncio.to_thread(find_folder, repository))
        wanted = await asyncio.to_thread(lambda: os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
        if tree := next((each for each in trees[1:] if printable(str(each.path)) in (path, wanted)), None):
            return trees, tree
        raise NotFound(f"{repository} has no worktree at {path}.")

    async def _losses(self, trees: list[WorktreeEntry], tree: WorktreeEntry) -> Losses:
        main = trees[0]
        others = [each.path for each in trees if not each.path.is_relative_to(tree.path)]
        is_readable = await asyncio.to_thread(os.path.lexists, tree.path / ".git")
        files = await unique_files(self._git, tree.path, others) if is_readable else UniqueFiles()
        commits = await unique_commits(self._git, main.path, tree)
        fault = await asyncio.to_thread(_obstacle_of, tree, trees, files)
        worktree = await self._view(main, tree)  # This comes last, to catch a session that has just started.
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

    async def _view(self, main: WorktreeEntry, tree: WorktreeEntry) -> Worktree:
        return Worktree(
            path=printable(str(tree.path)),
            repository=printable(str(main.path)),
            branch=tree.branch and printable(tree.branch),
            commit=tree.commit,
            is_missing=not await asyncio.to_thread(os.path.lexists, tree.path),
            is_locked=tree.is_locked,
            sessions=await asyncio.to_thread(running_below, tree.path, list(self._sessions)),
        )


def _obstacle_of(tree: WorktreeEntry, trees: list[WorktreeEntry], files: UniqueFiles) -> str | None:
    if tree.is_locked:
        return "It is locked. `git worktree unlock` frees it."
    if os.path.lexists(tree.path) and not os.path.lexists(tree.path / ".git"):
        return "Its `.git` file is gone, so git can't tell what it holds. `git worktree repair` fixes that."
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


def _size_and_mtime(path: Path) -> tuple[int, int] | None:
    """Leave out the ctime, which changes when a package manager hard-links the file elsewhere."""
    with suppress(OSError):
        return (found := path.lstat()).st_size, found.st_mtime_ns
    return None
