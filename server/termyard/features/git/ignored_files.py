"""Finds and copies the ignored files that a new worktree lacks, such as `.env`. Every function blocks on the disk."""

import filecmp
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from termyard.features.git.model import MAX_COPIES
from termyard.launch.folders import printable
from termyard.model.errors import Conflict

MAX_FILE_BYTES = 10 * 1024 * 1024
MAX_ENTRIES_READ = 2000
# An ignored folder with more entries than this holds build output, not settings.
MAX_FOLDER_ENTRIES = 20
BUILD_OUTPUT = ("__pycache__", "node_modules", ".*_cache", ".venv", "*.egg-info", "*.pyc", "*.o", "*.log", ".DS_Store")


def is_copied_by_default(name: str) -> bool:
    return Path(name).name.startswith(".env")


def copyable_files(root: Path, ignored: list[str]) -> list[str]:
    """Return the ignored files that can be copied, including those in small folders. The likeliest come first."""

    def rank(name: str) -> tuple[bool, int, str]:
        return not is_copied_by_default(name), name.count("/"), name

    entries = sorted((entry for entry in ignored if not _is_build_output(entry)), key=rank)[:MAX_ENTRIES_READ]
    names = {str(path.relative_to(root)) for entry in entries for path in _files_of(root / entry) or ()}
    fitting = (
        name for name in names if printable(name) == name and not _is_build_output(name) and _can_copy(root, name)
    )
    return sorted(fitting, key=rank)[:MAX_COPIES]


def copy_files(names: list[str], source: Path, target: Path) -> None:
    """Copy files into a worktree. Skip any that the new branch already has."""
    for name in names:
        copy = target / name
        if not (_can_copy(source, name) and copy.parent.resolve().is_relative_to(target)):
            raise Conflict(f"{name} was not copied, since a link leads out of the repository.", code="copy_failed")
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            # The copy is private until it gets its mode, because it may hold secrets.
            with suppress(FileExistsError), open(copy, "xb", opener=_open_privately) as file:
                with (source / name).open("rb") as original:
                    shutil.copyfileobj(original, file)
                shutil.copymode(source / name, copy)
        except OSError as error:
            raise Conflict(f"{name} could not be copied: {error.strerror}.", code="copy_failed") from None


def is_copy(name: str, root: Path, others: list[Path]) -> bool:
    """Whether another checkout has the same file, or the same files of a small folder."""
    files = _files_of(root / name)
    return files is not None and all(
        any(_has_same(other / file.relative_to(root), file, root) for other in others) for file in files
    )


def walk(folder: Path) -> Iterator[Path]:
    """Yield everything below a folder, without following links."""
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in sorted([*folders, *files]))


def _files_of(path: Path) -> list[Path] | None:
    """Return the file itself, or the files of a small folder. Return None for a large folder."""
    if not _is_folder(path):
        return [path]
    entries = list(islice(walk(path), MAX_FOLDER_ENTRIES + 1))
    return [each for each in entries if not _is_folder(each)] if len(entries) <= MAX_FOLDER_ENTRIES else None


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return stat.S_ISDIR(path.lstat().st_mode)
    return False


def _is_build_output(name: str) -> bool:
    return any(fnmatch(part, pattern) for part in Path(name).parts for pattern in BUILD_OUTPUT)


def _can_copy(root: Path, name: str) -> bool:
    with suppress(OSError, RuntimeError):
        path = (root / name).resolve()
        return path.is_relative_to(root) and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES
    return False


def _has_same(other: Path, file: Path, root: Path) -> bool:
    with suppress(OSError, RuntimeError):
        is_elsewhere = not other.resolve().is_relative_to(root)  # A link to this same file is not a copy.
        return is_elsewhere and file.stat().st_size <= MAX_FILE_BYTES and filecmp.cmp(file, other, shallow=False)
    return False


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
