"""Reading a checkout's files as git does: a symlink is its target's name, and is never followed."""

import os
import stat
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from termyard.features.diffs.model import MAX_FILE_BYTES
from termyard.git.status import SUBMODULE

REGULAR, EXECUTABLE, SYMLINK = "100644", "100755", "120000"


@dataclass(frozen=True)
class Stamp:
    """What changes when a file does."""

    mode: str
    size: int
    changed_at: int
    inode: int


def stamp_of(root: Path, path: str) -> Stamp | None:
    try:
        found = os.lstat(root / path)
    except OSError:
        return None
    if stat.S_ISDIR(found.st_mode):
        return Stamp(SUBMODULE, 0, 0, found.st_ino)
    mode = SYMLINK if stat.S_ISLNK(found.st_mode) else EXECUTABLE if found.st_mode & stat.S_IXUSR else REGULAR
    return Stamp(mode, found.st_size, found.st_ctime_ns, found.st_ino)


def read_file(root: Path, path: str) -> bytes | None:
    """None for what is gone, unreadable, huge, no plain file or behind a symlink."""
    *folders, name = path.split("/")
    with ExitStack() as opened:

        def enter(name: str | Path, flags: int, parent: int | None) -> int:
            opened.callback(os.close, descriptor := os.open(name, os.O_RDONLY | flags, dir_fd=parent))
            return descriptor

        try:
            parent = enter(root, os.O_DIRECTORY, None)
            for folder in folders:
                parent = enter(folder, os.O_DIRECTORY | os.O_NOFOLLOW, parent)
            found = os.lstat(name, dir_fd=parent)
            if stat.S_ISLNK(found.st_mode):
                return os.fsencode(os.readlink(name, dir_fd=parent))
            if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_FILE_BYTES:
                return None
            with open(enter(name, os.O_NOFOLLOW | os.O_NONBLOCK, parent), "rb", closefd=False) as file:
                return file.read(MAX_FILE_BYTES)
        except OSError:
            return None
