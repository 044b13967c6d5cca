"""Finds out which checkout each session is in."""

import asyncio
import functools
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from termyard.git.status import find_root
from termyard.sessions.record import SessionRecord


def is_running_agent(record: SessionRecord) -> bool:
    return record.is_running and not (record.backend.is_shell or record.sign_in)


def folder_of(record: SessionRecord) -> str:
    """Return a shell's current folder, or else the session's starting folder. This blocks on the disk."""
    if record.backend.is_shell and record.is_running and record.pid:
        with suppress(psutil.Error):
            return psutil.Process(record.pid).cwd() or record.cwd
    return record.cwd


async def locate(records: Iterable[SessionRecord]) -> dict[str, Path | None]:
    """Return the root of each session's checkout, by session id."""
    listed, root_of = list(records), functools.cache(find_root)
    return await asyncio.to_thread(lambda: {each.id: root_of(folder_of(each)) for each in listed}) if listed else {}


def running_below(folder: Path, records: list[SessionRecord]) -> list[str]:
    """Return the running sessions that are in this folder, or were started there. This blocks on the disk."""
    return [
        record.id
        for record in records
        if record.is_running
        and any(Path(each).resolve().is_relative_to(folder) for each in {record.cwd, folder_of(record)})
    ]
