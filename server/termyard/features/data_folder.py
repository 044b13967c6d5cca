"""Watches the data folder. It writes again what has been deleted, and what a full disk has refused."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from termyard.core.container import Service
from termyard.core.events import Event, Events
from termyard.core.health import Health
from termyard.core.module import Module
from termyard.core.tasks import cancel_and_wait
from termyard.features.access.token import AccessToken
from termyard.launch.accounts import Accounts
from termyard.model.errors import Problem
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.host_sync import HostSync
from termyard.store.claim import FolderClaim
from termyard.store.database import Database
from termyard.store.database_file import REWRITTEN
from termyard.store.failures import explain
from termyard.store.folder import DataFolder

# A check is a few calls of `stat`. No kind of file watching works on every disk, or in a folder that is gone.
POLL_SECONDS = 2
DELETED = (
    "The data folder was deleted while the server ran. Termyard has written it again, with your sessions and layout. "
    "The logins of accounts, uploaded files and the screens of closed sessions are gone."
)
TO_REMOVE = "To remove it for good, run `termyard stop --all` first."


@dataclass(frozen=True)
class SocketRecreated(Event):
    listener: socket.socket


@dataclass(eq=False)
class FolderWatch(Service):
    _folder: DataFolder
    _claim: FolderClaim
    _database: Database
    _token: AccessToken
    _accounts: Accounts
    _files: SessionFiles
    _sync: HostSync
    _host: HostConnection
    _health: Health
    _events: Events

    async def start(self) -> None:
        self._losses = 0
        if self._token.was_replaced:
            message = "The file of the access token was damaged, so there is a new token. Every browser was signed out."
            self._health.report("token", "repaired", message, "`termyard token` prints it, for your scripts.")
        if damage := self._accounts.damage:
            self._health.report("accounts", "problem", damage.message, damage.remedy)
        self._watcher = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        await cancel_and_wait([self._watcher])
        with suppress(OSError, Problem):  # Without its token, the database would sign every browser out.
            await self._renew_claim()
            await self._token.store()

    async def _watch(self) -> None:
        failure = None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if failure or not await asyncio.to_thread(self._is_intact):
                failure = await self._repair()
            if failure and not self._database.is_failing:  # Otherwise the database's notice has the same cause.
                self._health.report("data folder", "problem", "Termyard can't write its own files.", str(failure))
            else:
                self._health.clear("data folder")

    def _is_intact(self) -> bool:
        with suppress(OSError):
            is_ours = self._claim.is_intact() and self._losses == self._claim.losses and not self._token.is_unsaved
            is_reachable = self._files.are_installed() and self._host.current.location.socket.exists()
            return is_ours and is_reachable and self._sync.has_written_files and self._database.is_in_place()
        return False

    async def _repair(self) -> Problem | None:
        """Try every step, and return the first failure."""
        losses = self._losses
        if failure := await self._attempt(self._renew_claim):
            return failure
        self._host.current.ask_to_listen()
        steps = (self._listen, self._publish, self._token.store, self._database.put_in_place, self._write_files)
        failures = [await self._attempt(step) for step in steps]
        if self._losses != losses:
            self._health.clear(REWRITTEN)
            self._health.report("data folder.deleted", "repaired", DELETED, TO_REMOVE)
        return next(filter(None, failures), None)

    async def _attempt(self, step: Callable[[], Awaitable[None]]) -> Problem | None:
        try:
            await step()
        except OSError as error:
            return await asyncio.to_thread(explain, error, self._folder.database)
        except Problem as problem:
            return problem
        return None

    async def _renew_claim(self) -> None:
        await asyncio.to_thread(self._claim.renew)
        if self._losses != self._claim.losses:
            self._losses, self._sync.has_written_files = self._claim.losses, False
            self._token.mark_unsaved()
            await self._accounts.forget_deleted()

    async def _listen(self) -> None:
        await asyncio.to_thread(self._folder.shorten)
        if not await asyncio.to_thread(self._folder.socket.exists):
            self._events.publish(SocketRecreated(await asyncio.to_thread(self._claim.listen)))

    async def _publish(self) -> None:
        await asyncio.to_thread(self._claim.publish)

    async def _write_files(self) -> None:
        if not (self._sync.has_written_files and await asyncio.to_thread(self._files.are_installed)):
            await self._sync.write_files()


module = Module(services=[FolderWatch])
