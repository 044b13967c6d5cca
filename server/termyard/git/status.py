"""Reads a checkout's state from `git status`, from the changed files' metadata and from `.git`."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from termyard.git.command import Git, GitResult
from termyard.git.files import Stamp, stamp_of
from termyard.git.repository import LOCAL
from termyard.launch.folders import real_path

GitOperation = Literal["rebase", "merge", "cherry-pick", "revert", "bisect"]

# The number of fields before the path, in the entries of edited and of conflicted files.
FIELDS = {"1": 8, "u": 10}
MARKERS: dict[str, GitOperation] = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
MAX_POINTER_BYTES = 8192


@dataclass
class Status:
    """A checkout's state. Two are equal only if HEAD and the changed files are the same."""

    is_truncated: bool
    branch: str | None = None
    commit: str | None = None
    # Maps each edited or conflicted file to its entry, which has its modes and blobs.
    tracked: dict[str, str] = field(default_factory=dict)
    conflicted: list[str] = field(default_factory=list)
    # A nested repository ends in a slash.
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    stamps: dict[str, Stamp | None] = field(default_factory=dict)
    # The commits that changed submodules are at. `git status` doesn't say, so `CheckoutReader` adds them.
    submodule_commits: dict[str, str] = field(default_factory=dict)

    def is_edited(self, path: str) -> bool:
        """Whether a tracked file differs from the index."""
        return path in self.tracked and self.tracked[path][3] != "."


async def read_status(git: Git, root: Path, *options: str, max_bytes: int, max_stamps: int | None = None) -> Status:
    """Run `git status` once. Stamp up to `max_stamps` tracked files, and as many untracked ones."""
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    result = await git.run(root, "status", *flags, *options, max_bytes=max_bytes)
    return await asyncio.to_thread(_parse, root, result, max_stamps)


def _parse(root: Path, result: GitResult, max_stamps: int | None) -> Status:
    status = Status(result.is_truncated)
    for entry in result.fields:
        if (kind := entry[0]) in FIELDS:
            status.tracked[path := entry.split(" ", FIELDS[kind])[-1]] = entry
            if kind == "u":
                status.conflicted.append(path)
        elif kind in "?!":
            (status.untracked if kind == "?" else status.ignored).append(entry[2:])
        elif entry.startswith("# branch.oid ") and not entry.endswith(" (initial)"):
            status.commit = entry.split(" ")[2]
        elif entry.startswith("# branch.head ") and not entry.endswith(" (detached)"):
            status.branch = entry.split(" ")[2]
    paths = (*islice(status.tracked, max_stamps), *status.untracked[:max_stamps])
    status.stamps = {path: stamp_of(root / path) for path in paths}
    return status


def find_root(folder: str) -> Path | None:
    """Find a checkout's root like `Checkouts.root_of`, but without running git. This blocks on the disk."""
    with suppress(OSError, RuntimeError):
        path = real_path(Path(folder).resolve(strict=True))
        return next(filter(is_checkout, (path, *path.parents)), None)
    return None


def is_checkout(folder: Path) -> bool:
    """Git passes over a `.git` folder that has no HEAD. This blocks on the disk."""
    return os.path.lexists(folder / ".git/HEAD") or os.path.isfile(folder / ".git")  # noqa: PTH113 (Path's can raise)


def git_folder(root: Path) -> Path:
    """Return the checkout's own git folder. A worktree or submodule only points to it. This blocks on the disk."""
    pointer = read_pointer(root / ".git")
    return root / (pointer.removeprefix("gitdir: ") if pointer else ".git")


def common_folder(root: Path) -> Path:
    """Return the git folder that all checkouts of a repository share. This blocks on the disk."""
    folder = git_folder(root)
    return folder / read_pointer(folder / "commondir")


def worktree_identity(root: Path) -> str:
    """Tell a worktree from an earlier one at its path. Other folders get an empty string. This blocks on the disk."""
    with suppress(OSError):
        return str((git_folder(root) / "commondir").stat().st_mtime_ns)  # Git writes this file only once.
    return ""


def operation_in_progress(folder: Path) -> tuple[GitOperation | None, str | None]:
    """Return the unfinished operation, and the branch that a rebase will return to. This blocks on the disk."""
    for name, operation in MARKERS.items():
        if os.path.lexists(folder / name):
            head = read_pointer(folder / name / "head-name")
            return operation, head.removeprefix(LOCAL) if head.startswith(LOCAL) else None
    return None, None


def read_pointer(path: Path) -> str:
    """Read one of git's small files, or return an empty string. This blocks on the disk."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(MAX_POINTER_BYTES)).rstrip("\r\n")
    return ""
