"""Finds the sessions and presets that use a folder, or will need it later."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Container
from termyard.core.product import Product
from termyard.features.canvas.trash import Trash
from termyard.features.git.model import FolderUser
from termyard.features.git.session_checkout import real_folders
from termyard.features.presets import Presets
from termyard.launch.folders import locate_folder, real_path
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore


@dataclass(frozen=True)
class FolderUses:
    _uses: list[tuple[FolderUser, set[Path]]]

    def below(self, folder: Path) -> list[FolderUser]:
        return [user for user, folders in self._uses if any(each.is_relative_to(folder) for each in folders)]


class FolderUsers:
    def __init__(self, sessions: SessionStore, trash: Trash, product: Product, container: Container) -> None:
        self._sessions = sessions
        self._trash = trash
        self._presets = container.get(Presets) if "presets" in product.modules else None

    async def read(self) -> FolderUses:
        records = [(_user_of(record), record) for record in self._sessions]
        records += [(FolderUser(kind="closed", id=each.id, title=each.title), each) for each in self._trash.records]
        presets = list(self._presets.all.values()) if self._presets else []

        def resolve() -> FolderUses:
            uses = [(user, real_folders(record)) for user, record in records]
            for preset in presets:
                folders = {real_path(locate_folder(preset.cwd))}
                uses.append((FolderUser(kind="preset", id=preset.id, title=preset.label), folders))
            return FolderUses(uses)

        return await asyncio.to_thread(resolve)


def _user_of(record: SessionRecord) -> FolderUser:
    kind = "running" if record.is_running else "parked" if record.run.is_parked else "stopped"
    return FolderUser(kind=kind, id=record.id, title=record.title)
