"""Copies a conversation's files between a CLI's folder and ours. Everything here is blocking."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS, time_of

log = logging.getLogger(__name__)

MAX_TOTAL_BYTES = 4 * 2**30
MAX_FILES_EACH = 5000
# A transcript has a record with a time among this many first ones.
MAX_HEADER_RECORDS = 100


@dataclass(frozen=True)
class Backup:
    """One conversation's files, in the CLI's folder and in a copy with the same layout."""

    original: Path
    copy: Path
    # Globs for its transcripts, and for the other files and folders that go with them.
    transcripts: str
    companions: tuple[str, ...]

    def save(self, make_room: Callable[[int], int]) -> None:
        """Copy what has changed. `make_room` takes the bytes that are needed, and returns those that are free."""
        if not (transcripts := self._transcripts_in(self.original)):
            return
        self._mend(transcripts)
        if self._has_moved(transcripts):
            self.remove()
        others = _files(path for pattern in self.companions for path in self.original.glob(pattern))
        names = [*transcripts, *(path.relative_to(self.original) for path in islice(others, MAX_FILES_EACH))]
        growth = {
            name: _size(self.original / name) - _size(self.copy / name)
            for name in names
            if _version(self.original / name) != _version(self.copy / name)
        }
        if not growth:
            return
        free = make_room(sum(growth.values()))
        for name, size in growth.items():
            if (free := free - size) < 0:
                log.warning("The backups of conversations are full, so %s is not whole.", self.copy)
                return
            with suppress(FileNotFoundError):
                _write(self.copy / name, self.original / name, keeps_time=True)

    def restore(self, renew: Callable[[Path], None] = os.utime) -> None:
        """Put back what the CLI has deleted, and mark the transcript as new, so that a starting CLI leaves it."""
        transcripts = self._transcripts_in(self.original)
        self._mend(transcripts)
        if self.original.is_dir() and not self._has_moved(transcripts):
            for path in sorted(_files([self.copy]), key=_modified):
                if not os.path.lexists(target := self.original / path.relative_to(self.copy)):
                    _write(target, path)
        for name in transcripts[-1:] or self._transcripts_in(self.original)[-1:]:
            with suppress(OSError):
                renew(self.original / name)

    def remove(self) -> None:
        _remove(self.copy)

    def _mend(self, transcripts: Iterable[Path]) -> None:
        """Put the start back in a transcript that was deleted under a running CLI, which then wrote only the rest."""
        for name in transcripts:
            rest, start = self.original / name, self.copy / name
            if _version(start) not in (None, _version(rest)):
                began = _first_time(rest)
                # The rest may so far have only records with no time, such as a title.
                if began != _first_time(start) and (began is None or began > _modified(start)):
                    _write(rest, start, rest)

    def _has_moved(self, transcripts: Collection[Path]) -> bool:
        """Whether the CLI now files the conversation under another folder, which makes the copy outdated."""
        folders = {name.parent for name in transcripts}
        return bool(folders) and folders.isdisjoint(name.parent for name in self._transcripts_in(self.copy))

    def _transcripts_in(self, folder: Path) -> list[Path]:
        """Return their relative paths, oldest first."""
        return [path.relative_to(folder) for path in sorted(_files(folder.glob(self.transcripts)), key=_modified)]


@dataclass(frozen=True)
class BackupFolder:
    """The folder that holds every `Backup.copy`."""

    path: Path

    def make_room(self, kept: Collection[Path], needed: int) -> int:
        """Remove the oldest copies other than `kept` until the bytes fit, and return those that are free."""
        sizes = {copy: sum(map(_size, _files([copy]))) for copy in self.path.glob("*")}
        free = MAX_TOTAL_BYTES - sum(sizes.values())
        removable = sorted(sizes.keys() - kept, key=lambda copy: max(map(_modified, _files([copy])), default=0))
        if needed <= free + sum(sizes[each] for each in removable):
            while free < needed:
                _remove(oldest := removable.pop(0))
                free += sizes[oldest]
        return free

    def remove_all_but(self, kept: Collection[Path]) -> None:
        for copy in set(self.path.glob("*")).difference(kept):
            _remove(copy)


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the regular files among and below these paths. A link could lead to any file of the user's."""
    for path in paths:
        if path.is_symlink():
            continue
        if path.is_dir():
            yield from _files(path.iterdir())
        elif path.is_file():
            yield path


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (found := path.stat()).st_size, found.st_mtime_ns
    return None


def _size(path: Path) -> int:
    return (_version(path) or (0, 0))[0]


def _modified(path: Path) -> float:
    return (_version(path) or (0, 0))[1] / 1e9


def _first_time(transcript: Path) -> float | None:
    with transcript.open("rb") as file:
        for line in islice(iter(partial(file.readline, MAX_RECORD_BYTES), b""), MAX_HEADER_RECORDS):
            with suppress(*PARSE_ERRORS):
                return time_of(json.loads(line)).timestamp()
    return None


def _write(target: Path, *sources: Path, keeps_time: bool = False) -> None:
    """Replace a file atomically with the sources' content, for its owner alone."""
    for folder in reversed([each for each in target.parents if not each.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    draft, before = target.with_name(f".{target.name}.draft"), sources[-1].stat()
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            for source in sources:
                with source.open("rb") as part:
                    shutil.copyfileobj(part, file)
        if keeps_time:
            os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
