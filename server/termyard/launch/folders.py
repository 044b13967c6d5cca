"""Resolves and completes folder paths that the user types."""

import os
import unicodedata
from itertools import islice
from pathlib import Path

from termyard.model.errors import Invalid

MAX_PATH_LENGTH = 4096
MAX_COMPLETIONS = 50
MAX_ENTRIES_READ = 20_000


def find_folder(typed: str) -> Path:
    """Resolve a path from the home folder, and correct its letter case and accent forms. Blocking."""
    if len(typed) > MAX_PATH_LENGTH:
        raise Invalid(f"A folder's path can be at most {MAX_PATH_LENGTH} characters long.", code="bad_folder")
    for text in (typed, typed.strip().strip("'\"")):
        folder = locate_folder(text)
        if os.path.isdir(folder):  # noqa: PTH112 (Path's raises on a long or forbidden path)
            if not os.access(folder, os.X_OK):
                raise Invalid(f"You have no permission to enter the folder {folder}.", code="bad_folder")
            return Path(os.path.normpath(folder))
    fault = "is a file, not a folder" if os.path.lexists(folder) else "does not exist"
    raise Invalid(f"The folder {typed} {fault}.", code="bad_folder")


def locate_folder(typed: str) -> Path:
    """Return the path that `typed` stands for, whether it exists or not. Blocking."""
    return _match(Path.home() / os.path.expanduser(typed))  # noqa: PTH111 (Path's raises on an unknown user)


def real_path(path: str | Path) -> Path:
    """Return the one spelling by which a path can be compared: without symlinks, and in the disk's case. Blocking."""
    spelled = Path("/")
    for part in Path(os.path.realpath(path)).parts[1:]:
        spelled /= _stored_name(spelled, part)
    return spelled


def complete_folder(typed: str) -> list[str]:
    """Return the folders that complete `typed`, keeping its spelling of the parent. Blocking."""
    parent, slash, start = ("~/" if typed in ("", "~") else typed).rpartition("/")
    try:
        names = _subfolders(find_folder(parent + slash))
    except Invalid:
        return []
    visible = (name for name in names if start.startswith(".") or not name.startswith("."))
    fitting = sorted((name for name in visible if _fold(name).startswith(_fold(start))), key=_fold)
    return [f"{parent}{slash}{name}/" for name in fitting[:MAX_COMPLETIONS]]


def printable(text: str) -> str:
    """Replace bytes that are not UTF-8, which JSON can't carry."""
    return os.fsencode(text).decode(errors="replace")


def _match(path: Path) -> Path:
    matched = Path(path.anchor)
    for part in path.parts[1:]:
        alike = [] if os.path.lexists(matched / part) else [n for n in _subfolders(matched) if _fold(n) == _fold(part)]
        matched /= alike[0] if len(alike) == 1 else _stored_name(matched, part)
    return matched


def _stored_name(folder: Path, name: str) -> str:
    """Return a name as its folder lists it. That can differ only on a disk that also finds it by other spellings."""
    spellings = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)} - {name}
    if not (any(os.path.lexists(folder / each) for each in spellings) and os.path.lexists(folder / name)):
        return name
    alike = [entry.name for entry in _entries(folder) if _fold(entry.name) == _fold(name)]
    return alike[0] if len(alike) == 1 else name


def _subfolders(folder: Path) -> list[str]:
    # A name that is not valid UTF-8 can't be sent to the page.
    return [each.name for each in _entries(folder) if printable(each.name) == each.name and os.path.isdir(each)]  # noqa: PTH112


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, MAX_ENTRIES_READ))
    except OSError:
        return []


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
