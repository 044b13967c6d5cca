"""The sessions that exist. Every change to one passes through here, to the database and to every tab."""

import hashlib
from collections.abc import Iterator

from termyard.features.core.broadcast import Broadcast
from termyard.features.core.services import Service
from termyard.features.sessions.model import Moment, Session, SessionChanged, SessionRemoved
from termyard.features.sessions.record import Record
from termyard.model.errors import NotFound
from termyard.model.status import State
from termyard.status.bus import StatusBus
from termyard.status.tracked import TrackedStatus, truncate
from termyard.store.database import Database
from termyard.store.table import Table

KEPT_MOMENTS = 40
MAX_MOMENT_LENGTH = 160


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
        """As `changed`, and waits for the disk."""
        self.changed(self.get(record.id))
        await self._table.settle()

    async def amend(self, record: Record, **changes: object) -> None:
        """For a change that is refused if it can't be stored."""
        await self._table.save(record.id, record.model_copy(update=changes))
        for name, value in changes.items():
            setattr(record, name, value)
        self.changed(record)

    def remove(self, record: Record) -> None:
        if self._records.pop(record.id, None):
            del self._by_token[_digest(record.token)]
            self._bus.forget(record.id)
            if self.shown.pop(record.id, None):
                self._broadcast.publish(SessionRemoved(session=record.id))
            self._table.delete_soon(record.id)

    def _enter(self, record: Record) -> None:
        self._records[record.id] = record
        self._by_token[_digest(record.token)] = record.id
        self._bus.track(record.id, record.tracked)

    def _keep_status(self, id: str, tracked: TrackedStatus) -> None:
        record, status = self._records[id], tracked.status
        is_news = (status.state, status.since) != (record.status.state, record.status.since)
        if is_news or not record.timeline or status.request:  # A request is often described after it has opened.
            reason = truncate(status.reason, MAX_MOMENT_LENGTH)
            moment = Moment(at=status.since, state=status.state, source=status.source, reason=reason)
            record.timeline = [*record.timeline[: None if is_news else -1], moment][-KEPT_MOMENTS:]
        if status.state is State.WORKING:
            record.run.resume_problem = None  # Its conversation is being saved anew.
        record.tracked = tracked
        self.changed(record)


def _digest(token: str) -> bytes:
    """Looking up a digest takes a time that says nothing about the token."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
