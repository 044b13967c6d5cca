"""Puts back the sessions that the database has lost, so that every running terminal can be reached."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from termyard.agents.backend import GENERIC_BACKEND
from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.health import Health
from termyard.core.module import Module
from termyard.features.canvas.trash import Trash
from termyard.features.conversations.backups import TranscriptBackups
from termyard.features.projects import Projects
from termyard.host.location import HostLocation
from termyard.host.protocol import TerminalState
from termyard.launch.folders import printable, real_path
from termyard.model import clock
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_sync import HostSync, TerminalsUnclaimed
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import TrackedStatus
from termyard.store.database import Database
from termyard.store.folder import DataFolder

# Whoever restores an older or a repaired database in this time gets its closed sessions' screens back too.
OWNERLESS_SCREEN_SECONDS = 30 * 86400


@dataclass(eq=False)
class SessionRecovery(Service):
    _sessions: SessionStore
    _sync: HostSync
    _files: SessionFiles
    _projects: Projects
    _trash: Trash
    _health: Health
    _folder: DataFolder
    _database: Database
    _transcripts: TranscriptBackups

    def __post_init__(self) -> None:
        self._count = 0

    async def start(self) -> None:
        for record in self._sessions:
            if self._database.is_outdated:
                self._sessions.doubt_mode(record)
            if self._projects.or_home(record.project) != record.project:
                self._sessions.move(record, self._projects.or_home(record.project))
        for id in await asyncio.to_thread(self._files.ids):
            is_missing = not (self._sessions.find(id) or id in self._trash or id in self._sync.unclaimed)
            if is_missing and (saved := await asyncio.to_thread(self._files.read_record, id)):
                await self._put_back(saved)
        await self.claim_terminals(TerminalsUnclaimed())
        if await self._database.is_whole():
            self._transcripts.remove_ownerless()
            owners = {record.id for record in (*self._sessions, *self._trash.records)}
            await asyncio.to_thread(_delete_screens, HostLocation(self._folder.path).screens, owners)

    @on(TerminalsUnclaimed)
    async def claim_terminals(self, _: TerminalsUnclaimed) -> None:
        for id, state in list(self._sync.unclaimed.items()):
            saved = await asyncio.to_thread(self._files.read_record, id)
            await self._put_back(saved or await asyncio.to_thread(_plain_record, state))

    async def _put_back(self, record: SessionRecord) -> None:
        if (project := record.project) != self._projects.or_home(project):
            project = self._projects.containing(await asyncio.to_thread(real_path, record.cwd))
        if self._sessions.find(record.id):
            return
        self._trash.discard(record.id)
        await self._sync.claim(record.model_copy(update={"project": project}))
        self._count += 1
        what, they = ("A session was", "It is") if self._count == 1 else (f"{self._count} sessions were", "They are")
        self._health.report("sessions", "repaired", f"{what} missing from the database. {they} back on the canvas.")


def _plain_record(state: TerminalState) -> SessionRecord:
    """Describe a terminal of which only its process is known. A restart makes it a shell. Blocking."""
    pid = state.pid or next((event.pid for event in state.events if event.kind == "start"), None)
    name, cwd, now = "terminal", str(Path.home()), clock.now()
    with suppress(psutil.Error):
        if pid and not any(event.kind == "exit" for event in state.events):
            process = psutil.Process(pid)
            name, cwd = process.name(), process.cwd()
    return SessionRecord(
        id=state.terminal,
        token=secrets.token_urlsafe(32),
        agent="shell",
        backend_id=GENERIC_BACKEND.id,
        title=f"Recovered {printable(name)}",
        project="",
        cwd=cwd,
        cols=state.cols,
        rows=state.rows,
        created_at=now,
        tracked=TrackedStatus.initial(now),
    )


def _delete_screens(folder: Path, owners: set[str]) -> None:
    for screen in folder.glob("*"):
        with suppress(OSError):
            if screen.name not in owners and screen.stat().st_mtime < time.time() - OWNERLESS_SCREEN_SECONDS:
                screen.unlink()


module = Module(services=[SessionRecovery])
