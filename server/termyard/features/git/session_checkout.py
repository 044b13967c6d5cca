"""Finds out which checkout each session is in."""

import asyncio
import functools
from collections.abc import Iterable
from pathlib import Path

from termyard.features.shells.foreground import folder_of
from termyard.git.status import find_root
from termyard.launch.folders import real_path
from termyard.sessions.record import SessionRecord


def is_running_agent(record: SessionRecord) -> bool:
    return record.is_running and not (record.backend.is_shell or record.sign_in)


async def locate(records: Iterable[SessionRecord]) -> dict[str, Path | None]:
    """Return the root of each session's checkout, by session id."""
    folders, root_of = {each.id: each.folder for each in records}, functools.cache(find_root)
    return await asyncio.to_thread(lambda: {id: root_of(each) for id, each in folders.items()}) if folders else {}


def real_folders(record: SessionRecord) -> set[Path]:
    """Return the folders that a session needs: where it works, and where it was launched. This blocks on the disk."""
    # A shell may have only just moved, or be waiting for a nested shell in another folder.
    own = folder_of(record.pid) if record.pid and record.is_running and record.backend.is_shell else None
    return set(map(real_path, {record.cwd, record.folder, own or record.cwd}))
