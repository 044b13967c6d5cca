"""The sessions that exist. Every change to one passes through here, to the database and to every tab."""

import hashlib
from collections.abc import Iterator

from termyard.features.core.broadcast import Broadcast
from termyard.features.core.services import Service
from termyard.features.sessions.model import Record, Session, SessionChanged, SessionRemoved
from termyard.model.errors import NotFound
from termyard.status.bus import StatusBus
from termyard.status.reducer import Tracked
from termyard.store.database import Database
from termyard.store.table import Table


class Roster(Service):
    def __init__(self, database: Database, bus: StatusBus, broadcast: Broadcast) -> None:
        self._table = Table(database, "sessions", Record)
        self._bus = bus
        self._broadcast = broadcast
        self._records: dict[str, Record] = {}
        self._by_token: dict[bytes, str] = {}
        # What clients were last told. A session that is still being launched is not among them.
        self.shown: dict[str, Session] = {}
        bus.listen(self._keep_status)

    async def start(self) -> None:
        for record in (await self._table.load()).values():
            self._enter(record)
            self.shown[record.id] = record.view()

    async def stop(self) -> None:
        await self._table.flush()

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self._records.values()))

    def __len__(self) -> int:
        return len(self._records)

    def find(self, id: str) -> Record | None:
        return self._records.get(id)

    def get(self, id: str) -> Record:
        if record := self.find(id):
            return record
        raise NotFound(f"There is no session {id!r}.")

    def owner_of(self, token: str) -> str | None:
        return self._by_token.get(_digest(token))

    async def add(self, record: Record) -> None:
        """Stored before its process starts, so that no crash leaves a process that nobody knows of."""
        self._enter(record)
        await self._table.save(record.id, record)

    def reveal(self, record: Record) -> None:
        if (session := record.view()) != self.shown.get(record.id):
            self.shown[record.id] = session
            self._broadcast.publish(SessionChanged(session=session))

    def changed(self, record: Record) -> None:
        if record.id not in self._records:
            return
        self._table.save_soon(record.id, record)
        if record.id in self.shown:
            self.reveal(record)

    async def commit(self, record: Record) -> None:
        """As `changed`, and on disk when this returns."""
        self.changed(self.get(record.id))
        await self._table.save(record.id, record)

    async def remove(self, record: Record) -> None:
        if self._records.pop(record.id, None):
            del self._by_token[_digest(record.token)]
            self._bus.forget(record.id)
            if self.shown.pop(record.id, None):
                self._broadcast.publish(SessionRemoved(session=record.id))
            await self._table.delete(record.id)

    def _enter(self, record: Record) -> None:
        self._records[record.id] = record
        self._by_token[_digest(record.token)] = record.id
        self._bus.track(record.id, record.tracked)

    def _keep_status(self, id: str, tracked: Tracked) -> None:
        self._records[id].tracked = tracked
        self.changed(self._records[id])


def _digest(token: str) -> bytes:
    """Looking up a digest takes a time that says nothing about the token."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
