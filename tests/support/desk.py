"""The server's own sources and reducer around one session, without the terminal, the database or any waiting."""

from termyard.composition import standard_product
from termyard.features.core.broadcast import Broadcast
from termyard.features.core.services import Services
from termyard.features.sessions.answers import Answers
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.hooks import HookEvent, HookReceiver
from termyard.features.sessions.terminals import Terminals
from termyard.host.protocol import Screen
from termyard.status.bus import StatusBus
from termyard.status.tracked import TrackedStatus
from termyard.store.database import Database
from tests.support.signals import START


class Unsaved:
    def save_soon(self, id, record):
        pass


class Desk:
    def __init__(self, backend, **fields):
        bus = StatusBus()
        roster = Roster(Database(None, None), bus, Broadcast())
        roster._table = Unsaved()
        # Nothing here answers a request or reads a spool, and the terminal is only ever read.
        answers, files, terminals = map(object.__new__, (Answers, SessionFiles, Terminals))
        terminals.read_screen, self.screen = self._read_screen, ""
        self.services = Services(standard_product(), bus, roster, answers, files, terminals)
        self.states = []
        bus.listen(lambda _, tracked: self.states.append(tracked.status.state))
        usual = {"id": "session", "token": "", "title": "", "cwd": "/", "cols": 100, "rows": 30, "created_at": START}
        self.record = Record(agent=backend, backend_id=backend, tracked=TrackedStatus.initial(START), **usual, **fields)
        roster._enter(self.record)

    def hook(self, payload, **origin):
        self.services.get(HookReceiver).receive(self.record.id, HookEvent(payload=payload, **origin))

    async def _read_screen(self, terminal):
        return Screen(text=self.screen, bracketed_paste=True)
