"""Stores the steady clock's correction, so that stored times stay in order across a restart."""

import asyncio
from dataclasses import asdict, dataclass

from termyard.core.container import Service
from termyard.model import clock
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

ROW_ID = "correction"


class ClockRow(Row):
    offset: float
    total: float
    latest: float


@dataclass(eq=False)
class StoredClock(Service):
    _database: Database
    _sessions: SessionStore

    async def start(self) -> None:
        if row := (await self._database.table(ClockRow).load()).get(ROW_ID):
            clock.CLOCK.correction = clock.Correction(**row.model_dump())
        clock.now()  # It may have been set while the server was down.
        self._save()
        loop = asyncio.get_running_loop()
        clock.CLOCK.on_step = lambda: loop.call_soon_threadsafe(self._save)

    async def stop(self) -> None:
        clock.CLOCK.on_step = lambda: None

    def _save(self) -> None:
        self._database.table(ClockRow).save_soon(ROW_ID, ClockRow(**asdict(clock.CLOCK.correction)))
        for record in self._sessions:
            self._sessions.annotate(record)  # Clients get its times by the wall clock as it now is.
