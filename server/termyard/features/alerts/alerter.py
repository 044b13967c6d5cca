"""Decides when a session's incident becomes an alert."""

import asyncio
import time
from collections import defaultdict, deque

from termyard.core.address import Address
from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.routing import MachineRouter, RemoteMessage
from termyard.features.alerts.alert import alert_of, without_text
from termyard.features.alerts.dispatch import Dispatch
from termyard.features.alerts.incidents import Incident, Kind, Ledger
from termyard.features.alerts.preferences import Preferences
from termyard.features.projects import Projects, all_projects
from termyard.features.terminals.focus import FocusTracker
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.model import Session, SessionMessage, SessionRemovedMessage
from termyard.sessions.operations import all_sessions
from termyard.sessions.store import SessionStore
from termyard.store.database import Database

# In this time a request gets its final wording, or is approved by a rule and vanishes.
SETTLE_SECONDS = 1
# After a start, tabs need up to three seconds to come back and say what they watch.
RETURN_SECONDS = 4
MAX_ALERTS_A_MINUTE = 6


class Alerter(Service):
    def __init__(
        self,
        database: Database,
        sessions: SessionStore,
        audience: FocusTracker,
        preferences: Preferences,
        dispatch: Dispatch,
        address: Address,
        projects: Projects,
        router: MachineRouter,
    ) -> None:
        self._router = router
        self._database = database
        self._table = database.table(Ledger)
        self._sessions = sessions
        self._audience = audience
        self._preferences = preferences
        self._dispatch = dispatch
        self._address = address
        self._projects = projects
        self._ledgers: dict[str, Ledger] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._raising: set[asyncio.Task[None]] = set()
        self._sent_at: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MAX_ALERTS_A_MINUTE))

    async def start(self) -> None:
        for id, ledger in (await self._table.load()).items():
            if id in self._all_sessions:
                self._ledgers[id] = ledger
            else:
                self._table.delete_soon(id)
        for session in self._all_sessions.values():
            self._follow(session, after_gap=True)

    async def stop(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        await asyncio.gather(*self._raising)

    async def choose(self, kinds: tuple[Kind, ...]) -> None:
        await self._preferences.change(kinds=kinds)

    @property
    def _all_sessions(self) -> dict[str, Session]:
        return {**self._sessions.shown, **self._router.last_known(all_sessions)}

    @on(SessionChanged)
    def follow_local_session(self, event: SessionChanged) -> None:
        self._follow(self._sessions.shown[event.session.id])

    @on(SessionClosed)
    def forget_local_session(self, event: SessionClosed) -> None:
        self._forget(event.session.id)

    @on(RemoteMessage)
    def follow_remote_session(self, event: RemoteMessage) -> None:
        if isinstance(message := event.message, SessionMessage):
            # A machine reports what has happened meanwhile before it counts as online.
            self._follow(message.session, after_gap=not self._router.is_online(message.session.machine))
        elif isinstance(message, SessionRemovedMessage):
            self._forget(message.session)

    def _forget(self, id: str) -> None:
        self._look_again(id, None)
        self._ledgers.pop(id, None)
        self._table.delete_soon(id)
        self._sent_at.pop(id, None)

    def _follow(self, session: Session, *, after_gap: bool = False) -> None:
        before = self._ledgers.get(session.id) or Ledger()
        ledger = self._ledgers[session.id] = before.follow(session.status, after_gap=after_gap)
        if ledger != before:
            self._table.save_soon(session.id, ledger)
        if not ledger.due:
            self._look_again(session.id, None)
        elif after_gap:
            self._look_again(session.id, RETURN_SECONDS)
        elif not before.due or before.due.key != ledger.due.key:
            self._look_again(session.id, SETTLE_SECONDS)

    def _look_again(self, id: str, seconds: float | None) -> None:
        if timer := self._timers.pop(id, None):
            timer.cancel()
        if seconds is not None:
            self._timers[id] = asyncio.get_running_loop().call_later(seconds, self._decide, id)

    def _decide(self, id: str) -> None:
        sent_at, now = self._sent_at[id], time.monotonic()
        is_flapping = len(sent_at) == MAX_ALERTS_A_MINUTE and now - sent_at[0] < 60
        if is_flapping or self._audience.is_watching(id):
            # Held, not dropped. One who really watches marks it as seen, and a laptop that was just shut does not.
            return self._look_again(id, SETTLE_SECONDS)
        if not (incident := self._ledgers[id].due):
            return None
        ledger = self._ledgers[id] = self._ledgers[id].close(incident)
        self._table.save_soon(id, ledger)
        if incident.kind in self._preferences.chosen.kinds:
            sent_at.append(now)
            task = asyncio.create_task(self._raise(self._all_sessions[id], incident))
            self._raising.add(task)
            task.add_done_callback(self._raising.discard)
        return None

    async def _raise(self, session: Session, incident: Incident) -> None:
        """On disk first, so that no crash repeats an alert."""
        await self._database.flush()
        if session.id in self._ledgers:
            remote = self._router.last_known(all_projects).get(session.project)
            project = remote or self._projects.get(self._projects.or_home(session.project))
            alert = alert_of(session, project, incident, self._address.preferred_url)
            self._dispatch.send(alert, without_text(alert, session, project, incident))
