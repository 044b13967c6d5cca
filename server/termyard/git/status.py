"""What `git status` and the files in `.git` say of a checkout."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from termyard.git.command import Git, GitResult
from termyard.git.repository import LOCAL

Undertaking = Literal["rebase", "merge", "cherry-pick", "revert", "bisect"]

# The number of fields before the path, in the entry of an edited and of a conflicted file.
FIELDS = {"1": 8, "u": 10}
MARKERS: dict[str, Undertaking] = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
MAX_POINTER_BYTES = 8192
SUBMODULE = "160000"


@dataclass
class Status:
    printed: bytes
    is_cut: bool
    branch: str | None = None
    commit: str | None = None
    # Each with its entry, which has its modes and its blobs.
    edited: dict[str, str] = field(default_factory=dict)
    conflicted: dict[str, str] = field(default_factory=dict)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


async def read_status(git: Git, root: Path, *options: str, max_bytes: int) -> Status:
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    result = await git.run(root, "status", *flags, *options, max_bytes=max_bytes)
    return await asyncio.to_thread(_parse, result)


def _parse(result: GitResult) -> Status:
    status = Status(result.stdout, result.is_cut)
    for entry in result.fields:
        if (kind := entry[0]) in FIELDS:
            (status.edited if kind == "1" else status.conflicted)[entry.split(" ", FIELDS[kind])[-1]] = entry
        elif kind in "?!":
            (status.untracked if kind == "?" else status.ignored).append(entry[2:])
        elif entry.startswith("# branch.oid ") and not entry.endswith(" (initial)"):
            status.commit = entry.split(" ")[2]
        elif entry.startswith("# branch.head ") and not entry.endswith(" (detached)"):
            status.branch = entry.split(" ")[2]
    return status


def find_root(folder: str) -> Path | None:
    """As `Checkouts.root_of`, for the price of a few `stat` calls. Blocks on the disk."""
    with suppress(OSError, RuntimeError):
        path = Path(folder).resolve(strict=True)
        roots = (each for each in (path, *path.parents) if (each / ".git/HEAD").exists() or (each / ".git").is_file())
        return next(roots, None)
    return None


def git_folder(root: Path) -> Path:
    """The checkout's own, to which a worktree or a submodule has only a pointer. Blocks on the disk."""
    pointer = _read_pointer(root / ".git")
    return root / (pointer.removeprefix("gitdir: ") if pointer else ".git")


def undertaking_in(folder: Path) -> tuple[Undertaking | None, str | None]:
    """What is half done there, and the branch that a rebase will return to. Blocks on the disk."""
    for name, undertaking in MARKERS.items():
        if os.path.lexists(folder / name):
            head = _read_pointer(folder / name / "head-name")
            return undertaking, head.removeprefix(LOCAL) if head.startswith(LOCAL) else None
    return None, None


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It changes whenever the file is written."""
    with suppress(OSError):
        found = path.lstat()
        return found.st_size, found.st_mtime_ns
    return None


def _read_pointer(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(MAX_POINTER_BYTES)).rstrip("\r\n")
    return ""
