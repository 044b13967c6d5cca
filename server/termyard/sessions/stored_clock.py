"""Stores the steady clock's correction, so that stored times stay in order across a restart."""

import asyncio
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from termyard.core.container import Service
from termyard.model import clock
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

ROW_ID = "correction"
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class ClockRow(Row):
    offset: float
    total: float
    latest: float
    boot: str | None = None

    def verify(self) -> None:
        for seconds in (self.offset, self.total, self.latest):
            datetime.fromtimestamp(seconds, UTC)


@dataclass(eq=False)
class StoredClock(Service):
    _database: Database
    _sessions: SessionStore

    async def start(self) -> None:
        self._boot = await asyncio.to_thread(_boot_id)
        if row := (await self._database.table(ClockRow).load()).get(ROW_ID):
            # The monotonic clock of another boot or machine can't be compared with this one.
            offset = row.offset if row.boot == self._boot else clock.CLOCK.correction.offset
            clock.CLOCK.correction = clock.Correction(offset, row.total, row.latest)
        clock.now()  # It may have been set while the server was down.
        self._save()
        loop = asyncio.get_running_loop()
        clock.CLOCK.on_step = lambda: loop.call_soon_threadsafe(self._save)

    async def stop(self) -> None:
        clock.CLOCK.on_step = lambda: None

    def _save(self) -> None:
        self._database.table(ClockRow).save_soon(ROW_ID, ClockRow(**asdict(clock.CLOCK.correction), boot=self._boot))
        for record in self._sessions:
            self._sessions.annotate(record)  # Clients get its times by the wall clock as it now is.


def _boot_id() -> str | None:
    with suppress(OSError):  # Only Linux has it.
        return BOOT_ID.read_text().strip()
    return None
