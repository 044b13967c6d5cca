"""Decides when a session's incident becomes an alert, and when that is out of date."""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from termyard.core.address import Address
from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.routing import MachineRouter, RemoteMessage
from termyard.core.tabs import Broadcast
from termyard.features.alerts.incidents import (
    Alert,
    AlertMessage,
    AlertVersions,
    Incident,
    IncidentHistory,
    build_alert,
)
from termyard.features.alerts.outbox import Outbox
from termyard.features.alerts.preferences import Preferences
from termyard.features.projects import Projects, all_projects
from termyard.features.terminals.focus import FocusTracker
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.model import Session, SessionMessage, SessionRemovedMessage
from termyard.sessions.operations import all_sessions
from termyard.sessions.store import SessionStore
from termyard.store.database import Database

# Within this time a request gets its final wording, or is approved by a rule and vanishes.
DELAY_SECONDS = 1
# After a server start, tabs need up to three seconds to reconnect and say what they are watching.
RECONNECT_SECONDS = 4
MAX_ALERTS_A_MINUTE = 6


@dataclass(eq=False)
class Alerter(Service):
    _database: Database
    _sessions: SessionStore
    _focus: FocusTracker
    _preferences: Preferences
    _broadcast: Broadcast
    _outbox: Outbox
    _address: Address
    _projects: Projects
    _router: MachineRouter

    def __post_init__(self) -> None:
        self._table = self._database.table(IncidentHistory)
        self._histories: dict[str, IncidentHistory] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._sent_at: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MAX_ALERTS_A_MINUTE))

    async def start(self) -> None:
        for id, history in (await self._table.load()).items():
            if id in self._all_sessions:
                self._histories[id] = history
            else:
                self._table.delete_soon(id)
        for id in self._outbox.sessions - self._all_sessions.keys():
            self._outbox.drop(id)
        for session in self._all_sessions.values():
            self._update(session, after_gap=True)

    async def stop(self) -> None:
        for timer in self._timers.values():
            timer.cancel()

    @property
    def _all_sessions(self) -> dict[str, Session]:
        return {**self._sessions.shown, **self._router.last_known(all_sessions)}

    def current(self) -> list[Alert]:
        """Return the alerts that have been raised, and are not out of date."""
        sessions, kinds = self._all_sessions, self._preferences.saved.kinds
        return [
            self._alert_of(sessions[id], history.unread).whole
            for id, history in self._histories.items()
            if id in sessions and history.unread and history.unread.kind in kinds and not history.due
        ]

    @on(SessionChanged)
    def update_local_session(self, event: SessionChanged) -> None:
        self._update(event.view)

    @on(SessionClosed)
    def forget_local_session(self, event: SessionClosed) -> None:
        self._forget(event.session.id)

    @on(RemoteMessage)
    def update_remote_session(self, event: RemoteMessage) -> None:
        if isinstance(message := event.message, SessionMessage):
            # A machine reports what has happened meanwhile before it counts as online.
            self._update(message.session, after_gap=not self._router.is_online(message.session.machine))
        elif isinstance(message, SessionRemovedMessage):
            self._forget(message.session)

    def _forget(self, id: str) -> None:
        self._schedule(id, None)
        self._outbox.drop(id)
        self._histories.pop(id, None)
        self._table.delete_soon(id)
        self._sent_at.pop(id, None)

    def _update(self, session: Session, *, after_gap: bool = False) -> None:
        before = self._histories.get(session.id) or IncidentHistory()
        # The shown time changes when the clock is set, and the same incident would then look like a new one.
        status = session.status.replace(since=session.steady_since or session.status.since)
        history = before.updated(status, after_gap=after_gap, is_stuck=session.follow_ups_stuck)
        self._histories[session.id] = history
        if history != before:
            self._table.save_soon(session.id, history)
        if not history.unread:
            self._schedule(session.id, None)
            self._outbox.drop(session.id)
        elif after_gap:  # An alert that is waiting to be retried may turn out to have been seen.
            self._schedule(session.id, RECONNECT_SECONDS)
            self._outbox.update(session.id, None)
        elif history != before and history.due:
            self._outbox.update(session.id, None)
            if not before.due or before.due.key != history.due.key:
                self._schedule(session.id, DELAY_SECONDS)
        elif history != before:
            self._schedule(session.id, None)
            self._resume(session, history.unread)

    def _schedule(self, id: str, seconds: float | None) -> None:
        if timer := self._timers.pop(id, None):
            timer.cancel()
        if seconds is not None:
            self._timers[id] = asyncio.get_running_loop().call_later(seconds, self._decide, id)

    def _decide(self, id: str) -> None:
        session, history = self._all_sessions[id], self._histories[id]
        sent_at, now = self._sent_at[id], time.monotonic()
        is_flapping = len(sent_at) == MAX_ALERTS_A_MINUTE and now - sent_at[0] < 60
        if not (incident := history.unread):
            return
        if not history.due:
            self._resume(session, incident)
        elif is_flapping or self._focus.is_watching(id):
            # It is only delayed: a watching user marks it as seen, but a laptop that was just shut does not.
            self._schedule(id, DELAY_SECONDS)
        else:
            self._histories[id] = history.close(incident)
            self._table.save_soon(id, self._histories[id])
            if incident.kind in self._preferences.saved.kinds:
                sent_at.append(now)
                self._outbox.add(id, alert := self._alert_of(session, incident))
                self._broadcast.send(AlertMessage(alert=alert.whole))
            else:
                self._outbox.drop(id)

    def _resume(self, session: Session, incident: Incident) -> None:
        """Let the deliveries of an alert that has been raised go on, with its current wording."""
        if session.id in self._outbox.sessions:
            self._outbox.update(session.id, self._alert_of(session, incident))
            self._outbox.drop_unwanted()

    def _alert_of(self, session: Session, incident: Incident) -> AlertVersions:
        remote = self._router.last_known(all_projects).get(session.project)
        project = remote or self._projects.get(self._projects.or_home(session.project))
        return build_alert(session, project, incident, self._address.preferred_url)
