"""Reads a checkout again and again without writing to its repository, or running a clean filter twice on one file.

Git runs a filter, such as LFS, on every file that may have changed, until the index is refreshed. A reader must not
refresh it. So filters are switched off, each such file is cleaned once, and the result goes into a copy of the index.
"""

import asyncio
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeVar

from termyard.git.changes import MAX_FILES, MAX_LISTING_BYTES, digest
from termyard.git.command import Git
from termyard.git.files import EXECUTABLE, REGULAR, Stamp, stamp_of
from termyard.git.status import Status, common_folder, git_folder, read_status
from termyard.model.errors import Problem

# The repository's own config file is checked at each reading, and the user's this often.
CONFIG_SECONDS = 30
MAX_PATHS_PER_CALL = 500
MAX_CHANGED_SUBMODULES = 20
MAX_OBJECT_BYTES = 64 * 2**20
# A filter may run git itself, and must then use the repository's own objects.
FILTER_PREFIX = "unset GIT_OBJECT_DIRECTORY; "

Item = TypeVar("Item")


class CheckoutReader:
    """Reads one checkout, one call at a time. All that it writes goes to `scratch`, which its owner deletes."""

    def __init__(self, git: Git, root: Path, scratch: Path) -> None:
        self._git = git
        self._root = root
        self._scratch = scratch
        self._index, self._objects = scratch / "index", scratch / "objects"
        # It counts the times that the scratch objects were started afresh. Objects of an earlier count are gone.
        self.generation = 0
        self._has_objects = False
        # Maps settings such as `filter.lfs.clean` to their commands.
        self._filters: dict[str, str] = {}
        self._filters_for: object = None
        # The blob that each version of a file is cleaned to, or None if it has no filter that works.
        self._blobs: dict[tuple[str, Stamp], str | None] = {}
        # The copy of the index is in use while these files, which include the real index, have these stamps.
        self._copied_from: dict[Path, Stamp | None] = {}
        self._submodules: dict[str, CheckoutReader] = {}

    @property
    def git(self) -> Git:
        """A git that sees the checkout as the last `status` did."""
        off = (each for name in self._filter_names for each in _switched_off(name))
        git = self._git.using(*off, **({"GIT_INDEX_FILE": str(self._index)} if self._copied_from else {}))
        return git.using(GIT_OBJECT_DIRECTORY=str(self._objects)) if self._has_objects else git

    async def allow_objects(self) -> None:
        """Make `git` write its objects to the scratch folder."""
        if not self._has_objects:
            await asyncio.to_thread(self._create_objects)
            self._has_objects = True

    async def status(self) -> Status:
        index, config = await asyncio.to_thread(self._own_stamps)
        if self._has_objects and not await asyncio.to_thread(self._objects.is_dir):
            self._forget_objects()
        if (settings := (config, time.monotonic() // CONFIG_SECONDS)) != self._filters_for:
            self._filters, self._filters_for = await self._read_filters(), settings
        is_outdated = await asyncio.to_thread(_any_changed, self._copied_from)
        if is_outdated:
            self._copied_from = {}
            if await asyncio.to_thread(_size_of, self._objects) > MAX_OBJECT_BYTES:
                self._forget_objects()
        status = await self._read_status()
        if self._filters and await self._clean(status, index):
            status = await self._read_status()
        await self._read_submodules(status)
        return status

    @property
    def _filter_names(self) -> set[str]:
        return {key.removeprefix("filter.").rpartition(".")[0] for key in self._filters}

    def _own_stamps(self) -> tuple[dict[Path, Stamp | None], Stamp | None]:
        index = git_folder(self._root) / "index"
        return {index: stamp_of(index)}, stamp_of(common_folder(self._root) / "config")

    def _forget_objects(self) -> None:
        self._has_objects, self._copied_from, self._blobs = False, {}, {}
        self.generation += 1

    def _create_objects(self) -> None:
        shutil.rmtree(self._objects, ignore_errors=True)
        (self._objects / "info").mkdir(parents=True)
        (self._objects / "info/alternates").write_bytes(os.fsencode(common_folder(self._root).resolve() / "objects"))

    async def _read_status(self) -> Status:
        return await read_status(self.git, self._root, max_bytes=MAX_LISTING_BYTES, max_stamps=MAX_FILES)

    async def _read_filters(self) -> dict[str, str]:
        command = ("config", "-z", "--get-regexp", r"^filter\..+\.(clean|process)$")
        settings = (each.partition("\n") for each in (await self._git.run(self._root, *command, accept=(0, 1))).fields)
        return {key: value for key, _, value in settings if value and "=" not in key}

    async def _clean(self, status: Status, index: dict[Path, Stamp | None]) -> bool:
        """Put the cleaned content of the files that seem edited into the copy of the index. Return whether any was."""
        modes = await asyncio.to_thread(_edited_files, status)
        if unknown := [version for version in modes if version not in self._blobs]:
            # Files that are in the copy no longer seem edited, but are needed again when the real index changes.
            self._blobs = {
                version: blob
                for version, blob in self._blobs.items()
                if version in modes or (blob and self._copied_from.get(self._root / version[0]) == version[1])
            }
            filtered = await self._having_filters([path for path, _ in unknown])
            self._blobs |= {version: None for version in unknown if version[0] not in filtered}
            if filtered:
                await self.allow_objects()
                await self._run_filters([version for version in unknown if version[0] in filtered])
        if not (cleaned := [version for version in modes if self._blobs.get(version)]):
            return False
        copied_from, self._copied_from = self._copied_from, {}
        if not copied_from:
            await asyncio.to_thread(self._copy_index, *index)
        git = self.git.using("core.splitIndex=false", f"core.hooksPath={os.devnull}", GIT_INDEX_FILE=str(self._index))
        for batch in _batches(cleaned):
            entries = (
                part for each in batch for part in ("--cacheinfo", f"{modes[each]},{self._blobs[each]},{each[0]}")
            )
            await git.run(
                self._root, "update-index", *entries, "--assume-unchanged", "--", *(path for path, _ in batch)
            )
        self._copied_from = (copied_from or index) | {self._root / path: stamp for path, stamp in cleaned}
        return True

    async def _having_filters(self, paths: list[str]) -> set[str]:
        filtered, names = set(), self._filter_names
        for batch in _batches(paths):
            fields = (await self._git.run(self._root, "check-attr", "-z", "filter", "--", *batch)).fields
            filtered |= {path for path, name in zip(fields[::3], fields[2::3], strict=False) if name in names}
        return filtered

    async def _run_filters(self, versions: list[tuple[str, Stamp]]) -> None:
        # LFS stores a copy of each file that it cleans, and installs its hooks.
        discarded = self._scratch / "discarded"
        settings = [f"{key}={FILTER_PREFIX}{command}" for key, command in self._filters.items()]
        settings += [f"lfs.storage={discarded}", f"core.hooksPath={discarded / 'hooks'}", "core.safecrlf=false"]
        git = self._git.using(*settings, GIT_OBJECT_DIRECTORY=str(self._objects))
        try:
            for batch in _batches(versions):
                blobs = []
                with suppress(Problem):  # A filter that fails or hangs is not tried again until the file changes.
                    command = ("hash-object", "-w", "--", *(path for path, _ in batch))
                    blobs = (await git.run(self._root, *command, accept=None)).text.split()
                self._blobs |= dict(zip_longest(batch, blobs))
        finally:
            await asyncio.to_thread(shutil.rmtree, discarded, ignore_errors=True)

    def _copy_index(self, index: Path) -> None:
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        shutil.copy2(index, self._index)  # Git uses the file's time to tell which entries it can trust.

    async def _read_submodules(self, status: Status) -> None:
        """Add the commits of the changed submodules, and drop those that seem edited only because filters are off."""
        changed = await asyncio.to_thread(_changed_submodules, status)
        for path in self._submodules.keys() - changed.keys():
            del self._submodules[path]
        for path, has_moved in changed.items():
            if path not in self._submodules:
                self._submodules[path] = CheckoutReader(self._git, self._root / path, self._scratch / digest(path))
            with suppress(Problem):
                inner = await self._submodules[path].status()
                if not (inner.tracked or has_moved):
                    del status.tracked[path]
                elif inner.commit:
                    status.submodule_commits[path] = inner.commit


def _switched_off(name: str) -> tuple[str, ...]:
    return f"filter.{name}.clean=", f"filter.{name}.process=", f"filter.{name}.required=false"


def _edited_files(status: Status) -> dict[tuple[str, Stamp], str]:
    """Map the regular files that differ from the index to their modes."""
    entries = ((path, entry.split(" ", 6)) for path, entry in islice(status.tracked.items(), MAX_FILES))
    return {
        (path, stamp): mode
        for path, (kind, *_, mode, _) in entries
        if kind == "1"
        and status.is_edited(path)
        and mode in (REGULAR, EXECUTABLE)
        and (stamp := status.stamps.get(path))
    }


def _changed_submodules(status: Status) -> dict[str, bool]:
    """Map the submodules that have edits or another commit checked out to whether their commit has changed."""
    entries = ((path, *entry.split(" ", 3)[1:3]) for path, entry in status.tracked.items())
    changed = ((path, letters[0] != "." or flags[1] == "C") for path, letters, flags in entries if flags[1:3] != "..")
    return dict(islice(changed, MAX_CHANGED_SUBMODULES))


def _any_changed(stamps: dict[Path, Stamp | None]) -> bool:
    return any(stamp_of(path) != stamp for path, stamp in stamps.items())


def _size_of(folder: Path) -> int:
    return sum(stamp.size for path in folder.glob("*/*") if (stamp := stamp_of(path)))


def _batches(items: list[Item]) -> Iterator[list[Item]]:
    return (items[start : start + MAX_PATHS_PER_CALL] for start in range(0, len(items), MAX_PATHS_PER_CALL))
