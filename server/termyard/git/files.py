"""Reads a checkout's files as git does: a symlink's content is its target's name, and it is never followed."""

import os
import stat
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
MAX_FILE_BYTES = 8 * 2**20
BINARY_PROBE_BYTES = 8000


def is_binary(content: bytes) -> bool:
    """Apply git's own test: a zero among the first bytes."""
    return b"\0" in content[:BINARY_PROBE_BYTES]


def count_lines(content: bytes) -> int | None:
    """Count lines as git would, which it doesn't for an untracked file. Return None for a binary file."""
    return None if is_binary(content) else content.count(b"\n") + (content[-1:] not in b"\n")


@dataclass(frozen=True)
class Stamp:
    """A file's metadata, which changes whenever the file does."""

    mode: str
    size: int
    changed_at: int
    inode: int


def stamp_of(path: Path) -> Stamp | None:
    try:
        found = path.lstat()
    except OSError:
        return None
    if stat.S_ISDIR(found.st_mode):
        return Stamp(SUBMODULE, 0, 0, found.st_ino)
    mode = SYMLINK if stat.S_ISLNK(found.st_mode) else EXECUTABLE if found.st_mode & stat.S_IXUSR else REGULAR
    return Stamp(mode, found.st_size, found.st_ctime_ns, found.st_ino)


def read_file(root: Path, path: str, *, first: int | None = None) -> bytes | None:
    """Read a file, or only its `first` bytes.

    Return None if it is missing, unreadable, not a regular file, behind a symlink, or too large to read whole.
    """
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
            if not stat.S_ISREG(found.st_mode) or (first is None and found.st_size > MAX_FILE_BYTES):
                return None
            with open(enter(name, os.O_NOFOLLOW | os.O_NONBLOCK, parent), "rb", closefd=False) as file:
                return file.read(first or MAX_FILE_BYTES)
        except OSError:
            return None
