"""Turns the PTY host's events into signals: a start, an exit, a status report or a title."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from termyard.agents.registry import known_backends
from termyard.core.events import on
from termyard.features.status.agent_events import AgentEventHandler, SourceStates
from termyard.features.status.hooks import HookEvent, HookReceiver
from termyard.features.status.liveness import LivenessMonitor
from termyard.features.status.transcripts import TranscriptWatch
from termyard.host.protocol import Event
from termyard.launch import set_up
from termyard.model import clock
from termyard.model.signals import BackAtPrompt, Exited, Signal, Started
from termyard.model.status import Source, State
from termyard.sessions.host_sync import ReplayEnded, ReplayStarting, TerminalEvent
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.osc7501 import read_report
from termyard.status.screen import title_behind_dialog
from termyard.status.tracked import NEVER

LOST = "Ended when the machine restarted or Termyard was stopped"
NO_EXIT_CODE = "Exited. Its exit code is unknown, as the terminal service was replaced while it ran"
PARKED = "Parked, to free its memory"
NOT_RESUMED = "Its conversation could not be resumed. The terminal says why"
RESUME_TIME = timedelta(seconds=30)
# Any other exit code means that a signal ended the process.
FAILURE_CODES = range(1, 128)


@dataclass(eq=False)
class TerminalEvents:
    _sessions: SessionStore
    _agent_events: AgentEventHandler
    _liveness: LivenessMonitor
    _transcripts: TranscriptWatch
    _states: SourceStates
    _hooks: HookReceiver

    def __post_init__(self) -> None:
        # During a replay, these are the hooks that came meanwhile. Each is applied in its place among the events.
        self._spooled: dict[str, list[HookEvent]] = {}

    @on(ReplayStarting)
    async def take_spooled_hooks(self, event: ReplayStarting) -> None:
        self._spooled.setdefault(event.session.id, []).extend(await self._hooks.take_spooled(event.session.id))

    @on(TerminalEvent)
    def receive(self, event: TerminalEvent) -> None:
        self._apply_spooled(event.session.id, before=_time_of(event.event))
        self.apply(event.session, event.event)

    @on(ReplayEnded)
    def end_replay(self, event: ReplayEnded) -> None:
        self._apply_spooled(event.session.id, before=datetime.max.replace(tzinfo=UTC))
        if event.is_lost:
            self._mark_lost(event.session)

    def apply(self, record: SessionRecord, event: Event) -> None:
        at = _time_of(event)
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
                is_from_set_up = not report.app and set_up.RUNNING in (report.signal.detail, record.status.reason)
                signal = report.signal if is_from_set_up else record.active_backend.adjust_report(report.signal)
                self._sessions.signal(record, signal)
            case "title":
                self._read_title(record, event, at)

    def _apply_spooled(self, session: str, before: datetime) -> None:
        for hook in sorted(self._spooled.pop(session, ()), key=lambda hook: hook.at):
            if hook.at < before:
                self._hooks.receive_late(session, hook)
            else:
                self._spooled.setdefault(session, []).append(hook)

    def _mark_lost(self, record: SessionRecord) -> None:
        """Mark a session as exited because the host no longer has its terminal."""
        was_running = (record.is_running and not record.run.is_parked) or record.run.ended_at_shutdown
        record.run.is_lost |= was_running and not record.sign_in
        self._sessions.report(record, Exited(), Source.PROCESS, PARKED if record.run.is_parked else LOST)
        self._sessions.save(record)

    def _note_exit(self, record: SessionRecord, at: datetime) -> None:
        tracked = record.tracked
        reason = NO_EXIT_CODE if record.exit_code is None else f"Exited with code {record.exit_code}"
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
                may_blink = backend.screens and backend.screens.has_left_dialog and record.tracked.requests
                if may_blink and parsed.fact == title_behind_dialog(record.tracked):
                    return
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


def _time_of(event: Event) -> datetime:
    return clock.from_wall(datetime.fromtimestamp(event.at, UTC))
