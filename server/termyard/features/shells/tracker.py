"""Applies a shell's marks, shows its commands as part of its session, and reports a long one that has failed.

A running command never changes the session's state, so a dev server doesn't count as an agent at work.
"""

import re
from datetime import UTC, datetime, timedelta

import psutil

from termyard.core.events import on
from termyard.features.shells.commands import Result, ShellRow
from termyard.features.shells.marks import read_mark
from termyard.model import clock
from termyard.model.shell import EndedCommand, ShellCommand, ShellStatus
from termyard.model.signals import Signal, StateReported
from termyard.model.status import Source, State
from termyard.sessions.events import SignalApplied
from termyard.sessions.host_connection import TerminalInput
from termyard.sessions.host_sync import TerminalEvent
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import Annotations, SessionRecord

# Whoever typed a shorter command has seen it end.
LONG_COMMAND = timedelta(seconds=5)
# Ctrl+C, Ctrl+Z and Ctrl+\.
INTERRUPT_KEYS = re.compile(rb"[\x03\x1a\x1c]")
MARK_KINDS = ("prompt", "command", "result")
RESULT_STATES = (State.DONE, State.ERROR)


class ShellTracker(ProcessState[ShellRow]):
    row_type = ShellRow

    def annotations(self, row: ShellRow) -> Annotations:
        running = last = None
        if command := row.running:
            running = ShellCommand(text=command.text, started_at=clock.to_wall(command.started_at))
        if result := row.last:
            times = {"started_at": clock.to_wall(result.started_at), "ended_at": clock.to_wall(result.ended_at)}
            last = result.to(EndedCommand).replace(**times)
        return {"shell": ShellStatus(running=running, last=last) if row.is_known else None}

    @on(TerminalEvent)
    def apply_mark(self, received: TerminalEvent) -> None:
        record, event = received.session, received.event
        if not record.backend.is_shell:
            return
        if event.kind == "start":  # There is no `ProcessLaunched` if the server died during the launch.
            self._set(record, row := ShellRow(is_shell=True))
            self._sessions.annotate(record, **self.annotations(row))
        if event.kind not in MARK_KINDS:
            return
        mark, at = read_mark(event.text, event.row), clock.from_wall(datetime.fromtimestamp(event.at, UTC))
        with self.edit(record) as row:
            before = row.last
            if event.kind == "prompt":
                row.mark_prompt()
            elif event.kind == "command":
                row.mark_start(mark, at)
            else:
                row.mark_end(mark, at)
        self._sessions.save(record)  # It holds the number of this event, which a restart must not apply again.
        if row.last and row.last is not before:
            self._report_failure(record, row.last)
        self.clear_old_result(record)

    @on(TerminalInput)
    def note_interrupt(self, event: TerminalInput) -> None:
        if INTERRUPT_KEYS.search(event.data) and (record := self._sessions.find(event.terminal)):
            with self.edit(record) as row:
                row.interrupt(clock.now())

    @on(SignalApplied)
    def clear_once_seen(self, event: SignalApplied) -> None:
        self.clear_old_result(event.session)

    def clear_old_result(self, record: SessionRecord) -> None:
        """Clear a result that the user has seen, once another command has started."""
        status = record.status
        if status.state in RESULT_STATES and not status.unread and not record.run.foreground_pid:
            row = self.of(record)
            if (latest := row.running or row.last) and latest.started_at > status.since:
                self._set_state(record, State.UNKNOWN, clock.now())

    def _report_failure(self, record: SessionRecord, result: Result) -> None:
        duration = result.ended_at - result.started_at
        if not result.exit_code or result.is_interrupted or duration < LONG_COMMAND:
            return
        status, agent = record.status, record.run.foreground_pid
        has_own_result = status.state in RESULT_STATES and status.unread and status.since >= result.started_at
        # The status belongs to an agent that is suspended or in the background, or to the command's own report.
        if has_own_result or (agent and psutil.pid_exists(agent)):
            return
        if status.state is not State.UNKNOWN:  # Otherwise a second failure would not be unread.
            self._set_state(record, State.UNKNOWN, result.ended_at)
        # The code comes first, since the end of a long line is cut off.
        reason = ": ".join(filter(None, (f"Exit code {result.exit_code}", result.text)))
        self._set_state(record, State.ERROR, result.ended_at, reason)

    def _set_state(self, record: SessionRecord, state: State, at: datetime, reason: str = "") -> None:
        self._sessions.signal(record, Signal(StateReported(state), Source.PROCESS, at, reason))
