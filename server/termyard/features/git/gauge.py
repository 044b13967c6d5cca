"""Measures one checkout again and again. While nothing has changed, that takes one call of git."""

import asyncio
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from termyard.features.git.model import Checkout
from termyard.git.command import Git
from termyard.git.files import BINARY_PROBE_BYTES, is_binary
from termyard.git.repository import Checkouts
from termyard.git.status import Status, git_folder, read_status, stamp_of, undertaking_in
from termyard.launch.folders import printable
from termyard.model.errors import Problem

MAX_STATUS_BYTES = 1024 * 1024
# Git doesn't count the lines of untracked files, so we read those.
MAX_NEW_FILES, MAX_NEW_BYTES = 2000, 16 * 1024 * 1024
# The base can move while this checkout stays as it is.
BASE_SECONDS = 30


class Lines(NamedTuple):
    added: int = 0
    removed: int = 0
    is_partial: bool = False


class Gauge:
    def __init__(self, git: Git, checkouts: Checkouts, root: Path) -> None:
        self._git = git
        self._checkouts = checkouts
        self._root = root
        self._lines = Lines()
        self._lines_for: object = None
        self._lead: tuple[str | None, int] = None, 0
        self._lead_for: object = None

    async def read(self) -> Checkout:
        try:
            return await self._read()
        except (Problem, OSError) as problem:
            return Checkout(root=printable(str(self._root)), problem=printable(str(problem)))

    async def _read(self) -> Checkout:
        status = await read_status(self._git, self._root, max_bytes=MAX_STATUS_BYTES)
        paths = {*status.edited, *status.conflicted, *status.untracked}
        checkout, stamps = await asyncio.to_thread(self._look_at_disk, status, paths)
        if (state := hash((status.printed, stamps))) != self._lines_for:
            self._lines, self._lines_for = await self._count_lines(status), state
        if (head := (status.branch, status.commit, time.monotonic() // BASE_SECONDS)) != self._lead_for:
            self._lead, self._lead_for = await self._count_commits(status), head
        base, ahead = self._lead
        return checkout.model_copy(update=self._lines._asdict() | {"base": base and printable(base), "ahead": ahead})

    def _look_at_disk(self, status: Status, paths: set[str]) -> tuple[Checkout, object]:
        folder = git_folder(self._root)
        in_progress, rebased = undertaking_in(folder)
        branch = status.branch or rebased
        checkout = Checkout(
            root=printable(str(self._root)),
            branch=branch and printable(branch),
            commit=status.commit,
            in_progress=in_progress,
            is_worktree=(folder / "commondir").exists(),
            files=len(paths),
            conflicts=len(status.conflicted),
        )
        return checkout, frozenset((path, stamp_of(self._root / path)) for path in paths)

    async def _count_lines(self, status: Status) -> Lines:
        new = status.untracked if status.commit else [*status.edited, *status.untracked]
        added, removed, is_partial = await asyncio.to_thread(_count_new_lines, self._root, new)
        if status.commit and (status.edited or status.conflicted):
            diff = await self._git.run(self._root, "diff", "--numstat", "--find-renames", status.commit, "--")
            is_partial |= diff.is_cut
            for line in diff.stdout.split(b"\n")[:-1]:
                plus, minus, _ = line.split(b"\t", 2)
                if plus.isdigit():  # A binary file has dashes.
                    added, removed = added + int(plus), removed + int(minus)
        return Lines(added, removed, is_partial or status.is_cut)

    async def _count_commits(self, status: Status) -> tuple[str | None, int]:
        base = await self._checkouts.base_of(self._root)
        if not (base and status.commit) or base == status.branch:
            return base, 0
        count = await self._git.run(self._root, "rev-list", "--count", f"{base}..{status.commit}", "--")
        return base, int(count.text)


def _count_new_lines(root: Path, paths: list[str]) -> Lines:
    lines, room = 0, MAX_NEW_BYTES
    for path in paths[:MAX_NEW_FILES]:
        with suppress(OSError):
            if not stat.S_ISREG((root / path).lstat().st_mode):
                continue
            with os.fdopen(os.open(root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                if not (start := file.read(BINARY_PROBE_BYTES)) or is_binary(start):
                    continue
                content = start + file.read(room)
            lines += content.count(b"\n") + (not content.endswith(b"\n"))
            if (room := room - len(content)) <= 0:
                break
    return Lines(lines, 0, room <= 0 or len(paths) > MAX_NEW_FILES)
