"""Finds the files and commits that exist only in one worktree, and would be lost with it."""

import asyncio
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from termyard.features.git.ignored_files import is_copy, walk
from termyard.git.command import Git
from termyard.git.files import SUBMODULE
from termyard.git.repository import WorktreeEntry
from termyard.git.status import Status, common_folder, git_folder, is_checkout, read_pointer, read_status
from termyard.git.submodules import stored_repositories, unpushed_commits
from termyard.launch.folders import printable, real_path
from termyard.model.errors import Conflict, TooLarge

MAX_LISTING_BYTES = 32 * 1024 * 1024
# At most this many files are stamped in a folder that git lists as a whole, such as `node_modules`.
MAX_STAMPED_FILES = 100_000


@dataclass
class UniqueFiles:
    """The paths start at the worktree's root, and include those in its submodules."""

    edits: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # The submodules that are checked out.
    submodules: list[str] = field(default_factory=list)
    # It changes when any of these files does.
    digest: str = ""

    def include(self, folder: str, inner: "UniqueFiles") -> None:
        self.edits += [f"{folder}/{name}" for name in inner.edits]
        self.untracked += [f"{folder}/{name}" for name in inner.untracked]
        self.ignored += [f"{folder}/{name}" for name in inner.ignored]
        self.submodules += [f"{folder}/{name}" for name in inner.submodules]
        self.digest += inner.digest


async def unique_files(git: Git, root: Path, others: list[Path]) -> UniqueFiles:
    options = ("--ignored=matching", "--ignore-submodules=dirty")
    status = await read_status(git, root, *options, max_bytes=MAX_LISTING_BYTES, max_stamps=0)
    tracked = await git.run(root, "ls-files", "-z", "-v", "--stage", max_bytes=MAX_LISTING_BYTES)
    if status.is_truncated or tracked.is_truncated:
        raise TooLarge("It has too many files to list. Remove it with `git worktree remove`.")
    files = await asyncio.to_thread(lambda: _classify(root, others, status, tracked.fields))
    for name in list(files.submodules):
        if name == "./":  # Git did not accept the submodule's `.git`, and has listed the checkout around it.
            raise Conflict(f"The `.git` folder in {printable(str(root))} is damaged. Repair or delete that first.")
        files.include(name, await unique_files(git, root / name, [other / name for other in others]))
    return files


async def unique_commits(git: Git, main: Path, tree: WorktreeEntry) -> list[str]:
    if not tree.commit.strip("0"):  # Its branch has no commit.
        return []
    elsewhere = (*([f"--exclude={tree.branch}"] if tree.branch else []), "--branches", "--remotes", "--tags")
    log = await git.run(
        main, "log", "-z", "--format=%h %s", tree.commit, "--not", *elsewhere, "--", max_bytes=MAX_LISTING_BYTES
    )
    return log.fields


async def unique_submodule_commits(
    git: Git, main: Path, root: Path, others: list[Path], files: UniqueFiles
) -> list[str]:
    """Each worktree has its own repository for each submodule, which is deleted with it."""
    commits = []
    for repository, (name, copies) in (await asyncio.to_thread(_repositories, main, root, others, files)).items():
        commits += [f"{name}: {each}" for each in await unpushed_commits(git, repository, copies, MAX_LISTING_BYTES)]
    return commits


def submodule_worktrees(main: Path, root: Path, files: UniqueFiles) -> list[Path]:
    """List the worktrees that were made of its submodules, and need their repositories. This blocks on the disk."""
    pointers = (each for folder in _repositories(main, root, [], files) for each in folder.glob("worktrees/*/gitdir"))
    return [link.parent for each in pointers if (link := real_path(each.parent / read_pointer(each))).is_file()]


def _repositories(main: Path, root: Path, others: list[Path], files: UniqueFiles) -> dict[Path, tuple[str, list[Path]]]:
    """Map each submodule's repository to its name, and to where the other checkouts would have theirs."""
    found = {}
    # It is looked up from the main checkout, because the worktree's folder may be gone.
    shared = common_folder(main) if os.path.lexists(main / ".git") else main
    for pointer in shared.glob("worktrees/*/gitdir"):
        if real_path(pointer.parent / read_pointer(pointer)) == root / ".git":
            for repository in stored_repositories(pointer.parent):
                below = repository.relative_to(pointer.parent)
                name = str(below).removeprefix("modules/").replace("/modules/", "/")
                found[real_path(repository)] = name, [git_folder(other) / below for other in others]
    for name in files.submodules:
        copies = found.get(repository := real_path(git_folder(root / name)), (name, []))[1]
        found[repository] = name, list({*copies, *(git_folder(other / name) for other in others)})
    return found


def _classify(root: Path, others: list[Path], status: Status, index: list[str]) -> UniqueFiles:
    def own(names: list[str]) -> list[str]:
        return [name for name in names if os.path.lexists(root / name) and not is_copy(name, root, others)]

    # `git status` omits a file that is marked assume-unchanged or skip-worktree.
    unwatched = [entry.partition("\t")[2] for entry in index if entry[0].islower() or entry[0] == "S"]
    submodules = sorted({entry.partition("\t")[2] for entry in index if entry.startswith(SUBMODULE, 2)})
    filled = [name for name in submodules if not (root / name).is_symlink() and is_checkout(root / name)]
    # Git says nothing of files in the folder of a submodule that is not checked out.
    strays = [f"{name}/" for name in submodules if name not in filled and any(walk(root / name))]
    files = UniqueFiles(
        edits=sorted({*status.tracked, *own(unwatched)}),
        untracked=[*status.untracked, *strays],
        ignored=own(status.ignored),
        submodules=filled,
    )
    digest = hashlib.sha256(ascii(status).encode())
    for name in (*files.edits, *files.untracked, *files.ignored):
        below = islice(walk(root / name), MAX_STAMPED_FILES) if name.endswith("/") else ()
        for path in (root / name, *below):
            digest.update(os.fsencode(f"{path} {_size_and_mtime(path)}"))
    files.digest = digest.hexdigest()
    return files


def _size_and_mtime(path: Path) -> tuple[int, int] | None:
    """Leave out the ctime, which changes when a package manager hard-links the file elsewhere."""
    with suppress(OSError):
        return (found := path.lstat()).st_size, found.st_mtime_ns
    return None
