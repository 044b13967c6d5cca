"""Keeps sessions in sync with the PTY host: publishes its live events, and replays those that were missed."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import psutil

from termyard.core.container import Service
from termyard.core.events import Events
from termyard.core.module import Module
from termyard.core.tasks import cancel_and_wait
from termyard.host.client import HostClient
from termyard.host.process_tree import terminate_tree
from termyard.host.protocol import Close, Event, HostError, Restore, TerminalState, Welcome
from termyard.model import clock
from termyard.model.errors import Unavailable
from termyard.sessions.events import SessionEvent
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

log = logging.getLogger(__name__)

# A machine that shuts down ends the agents and the server at about the same time.
SHUTDOWN_WINDOW = timedelta(seconds=10)


@dataclass(frozen=True)
class TerminalEvent(SessionEvent):
    event: Event


class ReplayStarting(SessionEvent):
    """What a session's terminal did while the host was disconnected is about to be replayed. The replay waits."""


@dataclass(frozen=True)
class ReplayEnded(SessionEvent):
    # The host no longer has the session's terminal.
    is_lost: bool = False


@dataclass(eq=False)
class HostSync(Service):
    _sessions: SessionStore
    _host: HostConnection
    _events: Events
    _files: SessionFiles
    _lifecycle: SessionLifecycle

    async def start(self) -> None:
        await asyncio.to_thread(self._files.install)
        for record in self._sessions:
            await asyncio.to_thread(self._files.write, record, {})  # The port may have changed.
        try:
            await self._host.connect(self._catch_up, self._apply)
        except HostError as error:
            raise Unavailable(str(error)) from None
        self._tasks = [asyncio.create_task(self._host.stay_connected(self._catch_up, self._apply))]
        self._tasks.append(asyncio.create_task(self._files.keep_socket_reachable()))

    async def stop(self) -> None:
        await cancel_and_wait(self._tasks)
        for record in self._sessions:
            if not record.is_running and clock.now() - record.status.since < SHUTDOWN_WINDOW:
                record.run.ended_at_shutdown = record.exit_code is not None and not record.run.is_parked
                self._sessions.save(record)

    async def _catch_up(self, host: HostClient, welcome: Welcome) -> None:
        held = {state.terminal: state for state in welcome.terminals}
        orphans = []
        for record in self._sessions:
            if state := held.pop(record.id, None):
                await self._replay(record, state)
            elif record.id in self._sessions.shown:  # Any other session is waiting to be launched in this host.
                await self._events.publish_and_wait(ReplayStarting(record))
                if record.pid and record.is_running:
                    orphans.append(asyncio.create_task(_end_orphan(self._files.environment(record.id), record.pid)))
                record.cursor = 0  # A new host numbers its events from the start.
                await host.execute(Restore(terminal=record.id, appearance=appearance_of(record)))
                self._events.publish(ReplayEnded(record, is_lost=True))
        await asyncio.gather(*orphans)
        for probe in [terminal for terminal in held if terminal.endswith(PROBE_SUFFIX)]:
            await host.execute(Close(terminal=held.pop(probe).terminal))
        if held:
            log.warning("The PTY host holds %d terminals of no session. `termyard stop --all` ends them.", len(held))

    async def _replay(self, record: SessionRecord, state: TerminalState) -> None:
        await self._events.publish_and_wait(ReplayStarting(record))
        record.cols, record.rows = state.cols, state.rows
        record.run.ended_at_shutdown = False
        self._sessions.save(record)
        for event in sorted(state.events, key=lambda event: event.sequence):
            self._apply(event)
        self._events.publish(ReplayEnded(record))
        record.run.is_parked &= not record.is_running  # The last server may have died before it ended the processes.

    def _apply(self, event: Event) -> None:
        record = self._sessions.find(event.terminal)
        if record is None or event.sequence <= record.cursor:
            return
        record.cursor = event.sequence
        if event.kind == "start":
            self._lifecycle.confirm_start(record)
        self._events.publish(TerminalEvent(record, event))


async def _end_orphan(variables: dict[str, str], pid: int) -> None:
    """End a program that survived the death of its host, and so can never be reached again.

    Only its variables identify it: its pid may have been reused, and a copy of the data folder has the same sessions.
    """
    with suppress(psutil.Error):
        found = await asyncio.to_thread(psutil.Process(pid).environ)
        if found.get("TERMYARD_SESSION_FILE") == variables["TERMYARD_SESSION_FILE"]:
            await terminate_tree(pid)


module = Module(services=[HostSync])
