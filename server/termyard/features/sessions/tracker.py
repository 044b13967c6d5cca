"""Keeps the sessions in step with their terminals: live, and after any time apart."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from termyard.features.core.services import Service
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.hooks import HookEvent, HookReceiver
from termyard.features.sessions.model import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals, appearance_of
from termyard.host.client import HostClient
from termyard.host.protocol import Event, HostError, Restore, TerminalState, Welcome
from termyard.host.tree import ProcessTree
from termyard.model.errors import Unavailable
from termyard.model.signals import Exited, Signal, Started
from termyard.model.status import Source, State
from termyard.status.bus import StatusBus
from termyard.status.reports import read_report

log = logging.getLogger(__name__)

LOST = "Ended when the machine or the PTY host stopped"


class Tracker(Service):
    def __init__(
        self, roster: Roster, bus: StatusBus, terminals: Terminals, hooks: HookReceiver, files: SessionFiles
    ) -> None:
        self._roster = roster
        self._bus = bus
        self._terminals = terminals
        self._hooks = hooks
        self._files = files

    async def start(self) -> None:
        await asyncio.to_thread(self._files.install)
        for record in self._roster:
            await asyncio.to_thread(self._files.write, record, {})  # The port may have changed.
        try:
            await self._terminals.connect(self._catch_up, self._apply)
        except HostError as error:
            raise Unavailable(str(error)) from None
        self._tasks = [asyncio.create_task(self._terminals.stay_connected(self._catch_up, self._apply))]
        self._tasks.append(asyncio.create_task(self._files.keep_socket_reachable()))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def _catch_up(self, host: HostClient, welcome: Welcome) -> None:
        held = {state.terminal: state for state in welcome.terminals}
        orphans = []
        for record in self._roster:
            if state := held.pop(record.id, None):
                self._replay(record, state, await self._hooks.take_spooled(record.id))
            elif record.id in self._roster.shown:  # Any other is waiting for this host, to be launched in it.
                await self._hooks.catch_up(record.id)
                if record.pid and record.status.state is not State.EXITED:
                    orphans.append(asyncio.create_task(_end_orphan(record.id, record.pid)))
                record.cursor = 0  # This host counts for itself.
                self._roster.changed(record)
                await host.do(Restore(terminal=record.id, appearance=appearance_of(record)))
                self._signal(record, Signal(Exited(), Source.PROCESS, datetime.now(UTC), LOST))
        await asyncio.gather(*orphans)
        if held:
            log.warning("The PTY host holds %d terminals of no session. `termyard stop --all` ends them.", len(held))

    def _replay(self, record: Record, state: TerminalState, spooled: list[HookEvent]) -> None:
        record.cols, record.rows = state.cols, state.rows
        self._roster.changed(record)
        missed: list[Event | HookEvent] = [*state.events, *spooled]
        for event in sorted(missed, key=lambda event: event.at if isinstance(event, Event) else event.time.timestamp()):
            if isinstance(event, Event):
                self._apply(event)
            else:
                self._hooks.receive_late(record.id, event)

    def _apply(self, event: Event) -> None:
        record = self._roster.find(event.terminal)
        if record is None or event.sequence <= record.cursor:
            return
        record.cursor = event.sequence
        at = datetime.fromtimestamp(event.at, UTC)
        if event.kind == "start":
            record.pid, record.exit_code = event.pid, None
            self._signal(record, Signal(Started(), Source.PROCESS, at))
        elif event.kind == "exit":
            record.exit_code = event.exit_code
            self._signal(record, Signal(Exited(), Source.PROCESS, at, f"Exited with code {event.exit_code}"))
        elif event.kind == "report" and (signal := read_report(event.text, at)):
            self._signal(record, signal)

    def _signal(self, record: Record, signal: Signal) -> None:
        if self._roster.find(record.id):
            self._bus.signal(record.id, signal)


async def _end_orphan(session: str, pid: int) -> None:
    """A program that ignored the hang-up of its host's death can never be reached again."""
    with suppress(psutil.Error):
        if (await asyncio.to_thread(psutil.Process(pid).environ)).get("TERMYARD_SESSION_ID") == session:
            tree = ProcessTree(pid, device=None)
            await tree.survey()
            await tree.end()
