"""Keeps sessions in sync with the PTY host: publishes its live events, and replays those that were missed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import psutil

from termyard.core import events
from termyard.core.container import Service
from termyard.core.events import Events, on
from termyard.core.module import Module
from termyard.core.tasks import cancel_and_wait
from termyard.host.client import LOST, HostClient
from termyard.host.process_tree import terminate_trees
from termyard.host.protocol import (
    Attach,
    Detach,
    Event,
    Hello,
    HostError,
    ReadScreen,
    Restore,
    Screen,
    TerminalState,
    Welcome,
)
from termyard.host.screens import ScreenFiles
from termyard.model import clock
from termyard.model.errors import NotFound, Problem
from termyard.model.settings import Settings
from termyard.sessions.events import SessionDeleted, SessionEvent
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

log = logging.getLogger(__name__)

# A machine that shuts down ends the agents and the server at about the same time.
SHUTDOWN_WINDOW = timedelta(seconds=10)
MAX_UNCLAIMED_EVENTS = 1000
# The views of tabs are numbered from 1.
PROBE_VIEW = 0
# A descriptor must arrive before its `Restore`, so this many must fit in a socket's buffer, which is 8 KiB on macOS.
RESTORED_AT_ONCE = 25


@dataclass(frozen=True)
class TerminalEvent(SessionEvent):
    event: Event


class ReplayStarting(SessionEvent):
    """What a session's terminal did while the host was disconnected is about to be replayed. The replay waits."""


@dataclass(frozen=True)
class ReplayEnded(SessionEvent):
    # The session's program is gone, and no host has seen it exit.
    is_lost: bool = False


class TerminalsUnclaimed(events.Event):
    """A host has terminals of no session. They are in `HostSync.unclaimed`."""


@dataclass(eq=False)
class HostSync(Service):
    _sessions: SessionStore
    _host: HostConnection
    _events: Events
    _files: SessionFiles
    _lifecycle: SessionLifecycle
    _settings: Settings

    def __post_init__(self) -> None:
        self.unclaimed: dict[str, TerminalState] = {}
        self.has_written_files = self._has_synced = False
        self._careful_restore = asyncio.Lock()
        self._suspects: set[str] = set()

    async def start(self) -> None:
        with suppress(OSError):  # The disk may be full. The files of the last server usually still serve.
            await self.write_files()
        await self._host.start(self)
        self._link_keeper = asyncio.create_task(self._files.keep_socket_reachable())

    async def stop(self) -> None:
        await cancel_and_wait([self._link_keeper])
        await self._host.stop()
        for record in self._sessions:
            if not record.is_running and clock.now() - record.status.since < SHUTDOWN_WINDOW:
                record.run.ended_at_shutdown = record.pid is not None and not record.run.is_parked
                self._sessions.save(record)

    async def write_files(self) -> None:
        """Write what terminals need to call this server, whose port may have changed."""
        self.has_written_files = False
        await asyncio.to_thread(self._files.install)
        for record in self._sessions:
            with suppress(NotFound):
                async with self._lifecycle.locked(record.id):  # A restart or a close writes the same files.
                    await asyncio.to_thread(self._files.write, record, {})
        self.has_written_files = True

    async def claim(self, record: SessionRecord) -> None:
        """Add a session that the database had lost. If no host has its terminal, it shows as lost."""
        record.cursor = 0
        self._sessions.put_back(record)
        with suppress(OSError):
            await asyncio.to_thread(self._files.write, record, {})
        if record.id in self.unclaimed:
            await self._replay(record)
        else:
            await self._events.publish_and_wait(ReplayStarting(record))
            self._events.publish(ReplayEnded(record, is_lost=True))
            with suppress(Problem):
                await self._lifecycle.restore_terminal(record)

    @on(SessionDeleted)
    def close_terminal(self, event: SessionDeleted) -> None:
        self._host.close_soon(event.session.id)

    @on(SessionDeleted)
    async def delete_screen(self, event: SessionDeleted) -> None:
        """The host does this too, but it may be away."""
        await self._delete_screen(event.session.id)

    def hello(self) -> Hello:
        last = max((record.cursor for record in self._sessions), default=0)
        return Hello(save_screens=self._settings.save_screens, last_sequence=last, wants_unsaved=True)

    def apply(self, event: Event) -> None:
        if state := self.unclaimed.get(event.terminal):
            if len(state.events) < MAX_UNCLAIMED_EVENTS:
                state.events.append(event)
        elif (record := self._sessions.find(event.terminal)) and event.sequence > record.cursor:
            record.cursor = event.sequence
            if event.kind == "start":
                self._lifecycle.confirm_start(record)
            self._events.publish(TerminalEvent(record, event))

    async def replay(self, welcome: Welcome) -> None:
        for state in welcome.terminals:
            if record := self._sessions.find(id := state.terminal):
                await self._replay(record, state)
            elif id.endswith(PROBE_SUFFIX) or id in self._host.closing:
                self._host.close_soon(id)
            else:
                self.unclaimed[id] = state
        if self.unclaimed:
            self._events.publish(TerminalsUnclaimed())

    async def restore_others(self, client: HostClient, welcome: Welcome) -> None:
        """Give the current host the sessions that no host has: a program to adopt, or else only a screen."""
        copies, present = self._host.current.copies, {state.terminal for state in welcome.terminals}
        orphans = {}

        async def restore(record: SessionRecord) -> None:
            is_launched = record.id in self._sessions.shown or record.pid
            if record.id in present or not is_launched or self._host.leave_to_old_host(record.id):
                return
            await self._events.publish_and_wait(ReplayStarting(record))
            async with self._guarding_against_crashes(client, record.id):
                is_adopted = copies.offer(record.id, record.pid)
                unsaved = copies.unsaved(record.id)
                await client.execute(Restore(terminal=record.id, appearance=appearance_of(record), unsaved=unsaved))
            if record.pid and record.is_running and not is_adopted:
                orphans[record.pid] = self._files.environment(record.id)
            self._events.publish(ReplayEnded(record, is_lost=not is_adopted))

        records = list(self._sessions)
        for start in range(0, len(records), RESTORED_AT_ONCE):
            batch = [
                restore(record) for record in records[start : start + RESTORED_AT_ONCE] if record in self._sessions
            ]
            for error in filter(None, await asyncio.gather(*batch, return_exceptions=True)):
                raise error
        await terminate_trees(await asyncio.to_thread(_still_running, orphans))
        for terminal in self._host.closing - present:
            self._host.close_soon(terminal)
        copies.keep_only({record.id for record in self._sessions} | present)
        self._has_synced = True

    @asynccontextmanager
    async def _guarding_against_crashes(self, client: HostClient, terminal: str) -> AsyncIterator[None]:
        """A screen may be what crashed the host. If hosts keep dying, restore one at a time, and drop the culprit."""
        if not self._host.current.keeps_dying:
            yield
            return
        async with self._careful_restore:
            if client.lost.is_set():
                raise HostError(LOST, "The host has died.")
            if terminal in self._suspects:
                log.warning("The screen of %s crashes the PTY host, and is given up.", terminal)
                self._host.current.copies.drop_output(terminal)
                await self._delete_screen(terminal)
            self._suspects.add(terminal)
            yield
            await client.execute(Attach(terminal=terminal, view=PROBE_VIEW))
            await client.call(ReadScreen(terminal=terminal, scrollback=True), Screen)  # It waits for the snapshot.
            await client.execute(Detach(view=PROBE_VIEW))
            self._suspects.remove(terminal)

    async def _delete_screen(self, terminal: str) -> None:
        with suppress(OSError):
            await asyncio.to_thread(ScreenFiles(self._host.current.location.screens).delete, terminal)

    async def _replay(self, record: SessionRecord, state: TerminalState | None = None) -> None:
        await self._events.publish_and_wait(ReplayStarting(record))
        unclaimed = self.unclaimed.pop(record.id, None)
        if not (state := state or unclaimed):
            return
        if unclaimed or not self._has_synced:
            record.cols, record.rows = state.cols, state.rows
        elif (record.cols, record.rows) != (state.cols, state.rows):  # A resize was lost with the connection.
            with suppress(Problem):
                self._host.resize(record.id, record.cols, record.rows)
        record.run.ended_at_shutdown = False
        self._sessions.save(record)
        if state.pid not in (None, record.pid, *(event.pid for event in state.events if event.kind == "start")):
            # The database has lost the start of a program that was then adopted.
            at = min((event.at for event in state.events), default=time.time())
            start = Event(terminal=record.id, sequence=0, at=at, kind="start", pid=state.pid)
            self._events.publish(TerminalEvent(record, start))
        for event in sorted(state.events, key=lambda event: event.sequence):
            self.apply(event)
        self._events.publish(ReplayEnded(record))
        record.run.is_parked &= not record.is_running  # The last server may have died before it ended the processes.


def _still_running(orphans: dict[int, dict[str, str]]) -> list[int]:
    """Find the programs that have survived the hang-up of their PTY, and so can never be reached again.

    Only its variables identify one: its pid may have been reused, and a copy of the data folder has the same sessions.
    """
    found = []
    for pid, variables in orphans.items():
        with suppress(psutil.Error):
            if psutil.Process(pid).environ().get("TERMYARD_SESSION_FILE") == variables["TERMYARD_SESSION_FILE"]:
                found.append(pid)
    return found


module = Module(services=[HostSync])
