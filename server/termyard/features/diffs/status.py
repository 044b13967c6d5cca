"""The cheap look at a checkout that tells whether anything in it has changed."""

import asyncio
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from termyard.features.diffs.model import MAX_FILES
from termyard.features.diffs.worktree import Stamp, stamp_of
from termyard.git.command import Git
from termyard.git.status import Status, read_status

MAX_LISTING_BYTES = 16 * 2**20
MAX_MOVED_SUBMODULES = 20


@dataclass
class CheckoutStatus:
    """Two are equal only if the files and HEAD are."""

    head: str | None
    branch: str | None
    tracked: dict[str, str]
    conflicted: set[str]
    untracked: list[str]
    stamps: dict[str, Stamp | None]


async def look_at(git: Git, root: Path) -> CheckoutStatus:
    status = await asyncio.to_thread(_stamped, root, await read_status(git, root, max_bytes=MAX_LISTING_BYTES))
    # Git says that a submodule is at another commit, but not at which.
    moved = [path for path, record in status.tracked.items() if record.split(" ")[2].startswith("SC")]
    for path in moved[:MAX_MOVED_SUBMODULES]:
        status.tracked[path] += (await git.run(root / path, "rev-parse", "HEAD", accept=None)).text
    return status


def _stamped(root: Path, status: Status) -> CheckoutStatus:
    tracked = status.edited | status.conflicted
    untracked = [path.removesuffix("/") for path in status.untracked]  # A repository within this one has the slash.
    stamps = {path: stamp_of(root, path) for path in (*islice(tracked, MAX_FILES), *untracked[:MAX_FILES])}
    return CheckoutStatus(status.commit, status.branch, tracked, set(status.conflicted), untracked, stamps)
