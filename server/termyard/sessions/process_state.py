"""A base class for a feature's stored state about each session's current process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic

from termyard.core.container import Service
from termyard.core.events import on
from termyard.sessions.events import ProcessLaunched, SessionClosed, SessionDeleted, SessionEvent
from termyard.sessions.record import Annotations, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, R


class ProcessState(Service, Generic[R]):
    """Keeps one row for each session. The row is reset at each launch, and deleted when the session is closed."""

    row_type: type[R]

    def __init__(self, database: Database, sessions: SessionStore) -> None:
        self._table = database.table(self.row_type)
        self._sessions = sessions
        self._rows: dict[str, R] = {}

    async def start(self) -> None:
        self._rows = await self._table.load()
        for record in self._sessions:
            self._sessions.annotate(record, **self.annotations(self.of(record)))

    def of(self, record: SessionRecord) -> R:
        return self._rows.get(record.id) or self.row_type()

    @contextmanager
    def edit(self, record: SessionRecord) -> Iterator[R]:
        """Yield the session's row, and then store it if it has changed. The block must not `await`."""
        row = self.of(record)
        before = row.model_copy(deep=True)
        yield row
        if row != before and record in self._sessions:
            self._set(record, row)
            self._sessions.annotate(record, **self.annotations(row))

    def initial(self, event: ProcessLaunched) -> R:
        """Return the row of a new process. `of` still gives the row of the previous one."""
        return self.row_type()

    def annotations(self, row: R) -> Annotations:
        """Return what clients see of the row, as part of the session."""
        return {}

    @on(ProcessLaunched)
    def reset(self, event: ProcessLaunched) -> None:
        self._set(event.session, row := self.initial(event))
        event.session.annotations |= self.annotations(row)  # Clients are told once, with the new process's status.

    @on(SessionClosed, SessionDeleted)
    def delete(self, event: SessionEvent) -> None:
        if self._rows.pop(event.session.id, None):
            self._table.delete_soon(event.session.id)

    def _set(self, record: SessionRecord, row: R) -> None:
        self._rows[record.id] = row
        self._table.save_soon(record.id, row)
