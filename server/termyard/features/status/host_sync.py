"""Keeps sessions in sync with the PTY host: applies its live events, and replays those that were missed."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import psutil

from termyard.agents.registry import known_backends
from termyard.core.container import Service
from termyard.core.tasks import cancel_and_wait
from termyard.features.status.agent_events import AgentEventHandler, SourceStates
from termyard.features.status.hooks import HookEvent, HookReceiver
from termyard.features.status.liveness import LivenessMonitor
from termyard.features.status.transcripts import TranscriptWatch
from termyard.host.client import HostClient
from termyard.host.process_tree import terminate_tree
from termyard.host.protocol import Close, Event, HostError, Restore, TerminalState, Welcome
from termyard.model.errors import Unavailable
from termyard.model.signals import BackAtPrompt, Exited, Signal, Started
from termyard.model.status import Source, State
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.osc7501 import read_report
from termyard.status.tracked import NEVER

log = logging.getLogger(__name__)

LOST = "Ended when the machine or the PTY host stopped"
PARKED = "Parked, to free its memory"
NOT_RESUMED = "Its conversation could not be resumed. The terminal says why"
RESUME_TIME = timedelta(seconds=30)
# Any other exit code means that a signal ended the process.
FAILURE_CODES = range(1, 128)

# A machine that shuts down ends the agents and the server at about the same time.
SHUTDOWN_WINDOW = timedelta(seconds=10)


@dataclass(eq=False)
class TerminalEvents:
    """Turns the PTY host's events into signals: a start, an exit, a status report or a title."""

    _sessions: SessionStore
    _agent_events: AgentEventHandler
    _liveness: LivenessMonitor
    _transcripts: TranscriptWatch
    _states: SourceStates

    def apply(self, record: SessionRecord, event: Event) -> None:
        at = datetime.fromtimestamp(event.at, UTC)
        match event.kind:
            case "start":
                record.pid, record.exit_code, record.run.is_parked, record.run.is_lost = event.pid, None, False, False
                with self._states.edit(record) as state:
                    state.hook_pid = None
                self._transcripts.forget(record.id)
                self._sessions.signal(record, Signal(Started(), Source.PROCESS, at))
            case "exit":
                record.exit_code = event.exit_code
                self._note_exit(record, at)
            case "report" if report := read_report(event.text, at):
                senders = (each.id for each in known_backends().values() if each.report_name == report.app)
                self._liveness.note_foreground(record, event.pid, next(senders, None) if report.app else None, at)
                self._sessions.signal(record, record.active_backend.adjust_report(report.signal))
            case "title":
                self._read_title(record, event, at)

    def mark_lost(self, record: SessionRecord) -> None:
        """Mark a session as exited because the host no longer has its terminal."""
        was_running = (record.is_running and not record.run.is_parked) or record.run.ended_at_shutdown
        record.run.is_lost |= was_running and not record.sign_in
        self._sessions.report(record, Exited(), Source.PROCESS, PARKED if record.run.is_parked else LOST)
        self._sessions.save(record)

    def _note_exit(self, record: SessionRecord, at: datetime) -> None:
        tracked, reason = record.tracked, f"Exited with code {record.exit_code}"
        is_early = record.status.state is State.UNKNOWN or at - tracked.started_at < RESUME_TIME
        has_failed = record.exit_code in FAILURE_CODES and not record.run.is_parked and not record.backend.is_shell
        if record.run.is_parked:
            reason = PARKED
        elif has_failed and record.run.is_resumed and is_early and tracked.told_at == NEVER:
            reason, record.run.resume_problem = NOT_RESUMED, f"{NOT_RESUMED}."
        self._sessions.signal(record, Signal(Exited(has_failed), Source.PROCESS, at, reason))

    def _read_title(self, record: SessionRecord, event: Event, at: datetime) -> None:
        for backend in known_backends().values() if record.can_host_agents else [record.backend]:
            if (titles := backend.titles) and (parsed := titles.read(event.text)):
                if parsed.fact:
                    self._liveness.note_foreground(record, event.pid, backend.id, at)
                handle = partial(
                    self._agent_events.handle, record, parsed, Source.TITLE, at, is_unreliable=titles.is_unreliable
                )
                self._transcripts.release(record)
                # Only the transcript knows how the turn has ended, and a finished one must not pass through `idle`.
                if isinstance(parsed.fact, BackAtPrompt):
                    self._transcripts.postpone(record, handle)
                else:
                    handle()
                if parsed.conversation_id:
                    self._transcripts.wake(record)
                return


@dataclass(eq=False)
class HostSync(Service):
    _sessions: SessionStore
    _host: HostConnection
    _events: TerminalEvents
    _hooks: HookReceiver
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
            if not record.is_running and datetime.now(UTC) - record.status.since < SHUTDOWN_WINDOW:
                record.run.ended_at_shutdown = record.exit_code is not None and not record.run.is_parked
                self._sessions.save(record)

    async def _catch_up(self, host: HostClient, welcome: Welcome) -> None:
        held = {state.terminal: state for state in welcome.terminals}
        orphans = []
        for record in self._sessions:
            if state := held.pop(record.id, None):
                self._replay(record, state, await self._hooks.take_spooled(record.id))
            elif record.id in self._sessions.shown:  # Any other session is waiting to be launched in this host.
                await self._hooks.catch_up(record.id)
                if record.pid and record.is_running:
                    orphans.append(asyncio.create_task(_end_orphan(self._files.environment(record.id), record.pid)))
                record.cursor = 0  # A new host numbers its events from the start.
                await host.execute(Restore(terminal=record.id, appearance=appearance_of(record)))
                self._events.mark_lost(record)
        await asyncio.gather(*orphans)
        for probe in [terminal for terminal in held if terminal.endswith(PROBE_SUFFIX)]:
            await host.execute(Close(terminal=held.pop(probe).terminal))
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


async def _end_orphan(variables: dict[str, str], pid: int) -> None:
    """End a program that survived the death of its host, and so can never be reached again.

    Only its variables identify it: its pid may have been reused, and a copy of the data folder has the same sessions.
    """
    with suppress(psutil.Error):
        found = await asyncio.to_thread(psutil.Process(pid).environ)
        if found.get("TERMYARD_SESSION_FILE") == variables["TERMYARD_SESSION_FILE"]:
            await terminate_tree(pid)
