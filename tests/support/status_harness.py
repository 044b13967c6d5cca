"""Runs the server's status sources and reducer for one session in-process, with no terminal, database or waiting."""

from unittest.mock import Mock

from termyard.composition import standard_product
from termyard.core.container import Container
from termyard.core.events import Events, on
from termyard.features.status.hooks import HookEvent, HookReceiver
from termyard.host.protocol import Screen
from termyard.sessions.events import SignalApplied
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import TrackedStatus
from termyard.store.database import Database
from tests.support.signals import START


class StatusHarness:
    def __init__(self, backend, **fields):
        # Nothing here is stored or reads a spool, and the terminal is only ever read.
        database, files, host = map(object.__new__, (Database, SessionFiles, HostConnection))
        database.table, host.read_screen, self.screen = Mock(), self._read_screen, ""
        self.container = Container(standard_product(), database, files, host)
        self.states = []
        self.container.get(Events).subscribe(self)
        defaults = {"id": "session", "token": "", "title": "", "project": "home", "cwd": "/", "cols": 100, "rows": 30}
        tracked = TrackedStatus.initial(START)
        self.record = SessionRecord(
            agent=backend, backend_id=backend, created_at=START, tracked=tracked, **defaults, **fields
        )
        self.container.get(SessionStore)._register(self.record)

    def hook(self, payload, **origin):
        self.container.get(HookReceiver).receive(self.record.id, HookEvent(payload=payload, **origin))

    @on(SignalApplied)
    def record_state(self, event):
        self.states.append(event.session.status.state)

    async def _read_screen(self, terminal):
        return Screen(text=self.screen, bracketed_paste=True)
