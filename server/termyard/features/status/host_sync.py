"""Keeps the sessions in step with their terminals: live, and after any time apart."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil

from termyard.core.container import Service
from termyard.core.tasks import cancel_and_wait
from termyard.features.status.hooks import HookEvent, HookReceiver
from termyard.features.status.terminal_events import TerminalEvents
from termyard.host.client import HostClient
from termyard.host.process_tree import terminate_tree
from termyard.host.protocol import Close, Event, HostError, Restore, TerminalState, Welcome
from termyard.model.errors import Unavailable
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import TRIAL_SUFFIX, HostConnection, appearance_of
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

log = logging.getLogger(__name__)

# A machine that shuts down ends the agents and the server at about the same time.
SHUTDOWN = timedelta(seconds=10)


class HostSync(Service):
    def __init__(
        self,
        sessions: SessionStore,
        host: HostConnection,
        events: TerminalEvents,
        hooks: HookReceiver,
        files: SessionFiles,
        lifecycle: SessionLifecycle,
    ) -> None:
        self._sessions = sessions
        self._host = host
        self._events = events
        self._hooks = hooks
        self._files = files
        self._lifecycle = lifecycle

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
            if not record.is_running and datetime.now(UTC) - record.status.since < SHUTDOWN:
                record.run.ended_at_shutdown = record.exit_code is not None and not record.run.is_parked
                self._sessions.save(record)

    async def _catch_up(self, host: HostClient, welcome: Welcome) -> None:
        held = {state.terminal: state for state in welcome.terminals}
        orphans = []
        for record in self._sessions:
            if state := held.pop(record.id, None):
                self._replay(record, state, await self._hooks.take_spooled(record.id))
            elif record.id in self._sessions.shown:  # Any other is waiting for this host, to be launched in it.
                await self._hooks.catch_up(record.id)
                if record.pid and record.is_running:
                    orphans.append(asyncio.create_task(_end_orphan(self._files.environment(record.id), record.pid)))
                record.cursor = 0  # This host counts for itself.
                await host.execute(Restore(terminal=record.id, appearance=appearance_of(record)))
                self._events.note_loss(record)
        await asyncio.gather(*orphans)
        for trial in [terminal for terminal in held if terminal.endswith(TRIAL_SUFFIX)]:
            await host.execute(Close(terminal=held.pop(trial).terminal))
        if held:
            log.warning("The PTY host holds %d terminals of no session. `termyard stop --all` ends them.", len(held))

    def _replay(self, record: SessionRecord, state: TerminalState, spooled: list[HookEvent]) -> None:
        record.cols, record.rows = state.cols, state.rows
        record.run.ended_at_shutdown = False
        self._sessions.save(record)
        missed: list[Event | HookEvent] = [*state.events, *spooled]
        for event in sorted(missed, key=lambda event: event.at if isinstance(event, Event) else event.time.timestamp()):
            if isinstance(event, Event):
                self._apply(event)
            else:
                self._hooks.receive_late(record.id, event)
        record.run.is_parked &= not record.is_running  # The last server may have died before it ended the processes.

    def _apply(self, event: Event) -> None:
        record = self._sessions.find(event.terminal)
        if record is None or event.sequence <= record.cursor:
            return
        record.cursor = event.sequence
        if event.kind == "start":
            self._lifecycle.confirm_start(record)
        self._events.apply(record, event)


async def _end_orphan(marks: dict[str, str], pid: int) -> None:
    """A program that ignored the hang-up of its host's death can never be reached again.

    Its pid may be another's by now, and a copy of the data folder has the same sessions. Only its variables tell.
    """
    with suppress(psutil.Error):
        found = await asyncio.to_thread(psutil.Process(pid).environ)
        if found.get("TERMYARD_SESSION_FILE") == marks["TERMYARD_SESSION_FILE"]:
            await terminate_tree(pid)
