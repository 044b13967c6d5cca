"""Finds the sessions and presets that use a folder, or will need it later."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from termyard.core.events import Event, Events
from termyard.features.canvas.trash import Trash
from termyard.features.git.model import FolderUser
from termyard.features.git.session_checkout import real_folders
from termyard.launch.folders import locate_folder, real_path
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore


@dataclass(frozen=True)
class FolderUses:
    _uses: list[tuple[FolderUser, set[Path]]]

    def below(self, folder: Path) -> list[FolderUser]:
        return [user for user, folders in self._uses if any(each.is_relative_to(folder) for each in folders)]


@dataclass(frozen=True)
class FolderUsersSought(Event):
    """A feature that stores launches adds each, with the folder that it starts in."""

    found: list[tuple[FolderUser, str]] = field(default_factory=list)


@dataclass(eq=False)
class FolderUsers:
    _sessions: SessionStore
    _trash: Trash
    _events: Events

    async def read(self) -> FolderUses:
        records = [(_user_of(record), record) for record in self._sessions]
        records += [(FolderUser(kind="closed", id=each.id, title=each.title), each) for each in self._trash.records]
        await self._events.publish_and_wait(sought := FolderUsersSought())

        def resolve() -> FolderUses:
            uses = [(user, real_folders(record)) for user, record in records]
            return FolderUses([*uses, *((user, {real_path(locate_folder(cwd))}) for user, cwd in sought.found)])

        return await asyncio.to_thread(resolve)


def _user_of(record: SessionRecord) -> FolderUser:
    kind = "running" if record.is_running else "parked" if record.run.is_parked else "stopped"
    return FolderUser(kind=kind, id=record.id, title=record.title)
