"""Which checkout each session is in."""

import asyncio
import functools
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from termyard.git.status import find_root
from termyard.sessions.record import SessionRecord


def is_agent_at_work(record: SessionRecord) -> bool:
    return record.is_running and not (record.backend.is_shell or record.sign_in)


def folder_of(record: SessionRecord) -> str:
    """Where a shell has gone with `cd`, or else where the session was started. Blocks on the disk."""
    if record.backend.is_shell and record.is_running and record.pid:
        with suppress(psutil.Error):
            return psutil.Process(record.pid).cwd() or record.cwd
    return record.cwd


async def locate(records: Iterable[SessionRecord]) -> dict[str, Path | None]:
    """The root of each one's checkout, by its id."""
    listed, root_of = list(records), functools.cache(find_root)
    return await asyncio.to_thread(lambda: {each.id: root_of(folder_of(each)) for each in listed}) if listed else {}


def running_below(folder: Path, records: list[SessionRecord]) -> list[str]:
    """With a shell that was started there and has left. Blocks on the disk."""
    return [
        record.id
        for record in records
        if record.is_running
        and any(Path(each).resolve().is_relative_to(folder) for each in {record.cwd, folder_of(record)})
    ]
