"""What exists only in one worktree, and would go with it."""

import asyncio
import hashlib
import os
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from termyard.features.git.copies import is_copy, walk
from termyard.git.command import Git
from termyard.git.repository import Tree
from termyard.git.status import SUBMODULE, Status, read_status, stamp_of
from termyard.model.errors import TooLarge

MAX_LISTING_BYTES = 32 * 1024 * 1024
# In each folder that is listed as a whole, such as `node_modules`.
MAX_STAMPED_FILES = 100_000


@dataclass
class OwnFiles:
    edits: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # Submodules whose folders are not empty. Git doesn't say what is in them.
    submodules: list[str] = field(default_factory=list)
    # It changes with any of them.
    digest: str = ""


async def own_files(git: Git, root: Path, others: list[Path]) -> OwnFiles:
    options = ("--ignored=matching", "--ignore-submodules=none")
    status = await read_status(git, root, *options, max_bytes=MAX_LISTING_BYTES)
    tracked = await git.run(root, "ls-files", "-z", "-v", "--stage", max_bytes=MAX_LISTING_BYTES)
    if status.is_cut or tracked.is_cut:
        raise TooLarge("It has too many files to list. Remove it with `git worktree remove`.")
    return await asyncio.to_thread(lambda: _sort_out(root, others, status, tracked.fields))


async def own_commits(git: Git, main: Path, tree: Tree) -> list[str]:
    if not tree.commit.strip("0"):  # Its branch has no commit.
        return []
    elsewhere = (*([f"--exclude={tree.branch}"] if tree.branch else []), "--branches", "--remotes", "--tags")
    log = await git.run(
        main, "log", "-z", "--format=%h %s", tree.commit, "--not", *elsewhere, "--", max_bytes=MAX_LISTING_BYTES
    )
    return log.fields


def _sort_out(root: Path, others: list[Path], status: Status, index: list[str]) -> OwnFiles:
    def own(names: list[str]) -> list[str]:
        return [name for name in names if os.path.lexists(root / name) and not is_copy(name, root, others)]

    # `git status` keeps quiet about a file that is marked assume-unchanged or skip-worktree.
    unwatched = [entry.partition("\t")[2] for entry in index if entry[0].islower() or entry[0] == "S"]
    submodules = (entry.partition("\t")[2] for entry in index if entry.startswith(SUBMODULE, 2))
    files = OwnFiles(
        edits=sorted({*status.edited, *status.conflicted, *own(unwatched)}),
        untracked=status.untracked,
        ignored=own(status.ignored),
        submodules=[name for name in submodules if any(walk(root / name))],
    )
    digest = hashlib.sha256(status.printed)
    for name in (*files.edits, *files.untracked, *files.ignored):
        below = islice(walk(root / name), MAX_STAMPED_FILES) if name.endswith("/") else ()
        for path in (root / name, *below):
            digest.update(os.fsencode(f"{path} {stamp_of(path)}"))
    files.digest = digest.hexdigest()
    return files
