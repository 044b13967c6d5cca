"""Copies a checkout's uncommitted work into a new worktree at the same commit. It only reads the checkout."""

import asyncio
import os
import shutil
from pathlib import Path

from termyard.features.git.ignored_files import walk
from termyard.features.git.losses import MAX_LISTING_BYTES
from termyard.git.command import Git
from termyard.git.files import SUBMODULE
from termyard.git.status import Status, is_checkout, read_status
from termyard.launch.folders import printable
from termyard.model.errors import Conflict, TooLarge

MAX_FILES, MAX_BYTES = 20_000, 2**30
TOO_MUCH = f"Its uncommitted files are over {MAX_FILES:,} or over 1 GiB, which is too much to copy. Ignore some in git."


async def copy_edits(git: Git, source: Path, target: Path) -> None:
    """Copy the edited and untracked files, also in submodules, and delete the deleted ones. Nothing arrives staged."""
    status = await read_status(git, source, "--ignore-submodules=none", max_bytes=MAX_LISTING_BYTES, max_stamps=0)
    if status.is_truncated:
        raise TooLarge(TOO_MUCH)
    if status.conflicted:
        raise Conflict(printable(f"{status.conflicted[0]} has conflicts. Resolve them first."))
    for name in (name for name in status.tracked if _mode_of(status, name) == SUBMODULE):
        roots = source / name, target / name
        are_filled = await asyncio.to_thread(all, map(is_checkout, roots))
        if not are_filled or len({(await git.run(each, "rev-parse", "HEAD")).text for each in roots}) > 1:
            raise Conflict(printable(f"The submodule {name} is at a commit that the branch lacks. Commit that first."))
        await copy_edits(git, *roots)
    try:
        await asyncio.to_thread(_apply, status, source, target)
    except OSError as error:
        raise Conflict(printable(f"The edits could not be copied: {error}."), code="copy_failed") from None


def _mode_of(status: Status, name: str) -> str:
    """Return a tracked file's mode in the working tree, which is all zeros if it is deleted."""
    return status.tracked[name].split(" ")[5]


def _apply(status: Status, source: Path, target: Path) -> None:
    changed = [name for name in status.tracked if _mode_of(status, name) != SUBMODULE]
    present = [*(name for name in changed if _mode_of(status, name).strip("0")), *status.untracked]
    _check_size(source, present)
    # Removing comes first, since a file may have become a folder. It also keeps a copy from going through a link.
    for name in changed:
        if (target / name).parent.resolve() == (target / name).parent:
            _remove(target / name)
    for name in present:
        if not os.path.lexists(source / name):  # Its agent has deleted it meanwhile.
            continue
        _remove(copy := target / name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):  # Git lists a nested repository as a whole.
            shutil.copytree(source / name, copy, symlinks=True)
        else:
            shutil.copy(source / name, copy, follow_symlinks=False)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _check_size(source: Path, names: list[str]) -> None:
    paths = (path for name in names for path in (walk(source / name) if name.endswith("/") else [source / name]))
    size = 0
    for count, path in enumerate(filter(os.path.lexists, paths), 1):
        if count > MAX_FILES or (size := size + path.lstat().st_size) > MAX_BYTES:
            raise TooLarge(TOO_MUCH)
