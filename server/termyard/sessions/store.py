"""The registry of sessions. Every change passes through here, to the database, the listeners and the tabs."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

from termyard.core.container import Service
from termyard.core.events import Events
from termyard.core.tabs import Broadcast
from termyard.model import clock
from termyard.model.errors import NotFound
from termyard.model.signals import Fact, Signal
from termyard.model.status import Source, State
from termyard.sessions.events import (
    Naming,
    SessionChanged,
    SessionClosed,
    SessionDeleted,
    SessionOpened,
    SignalApplied,
    StateChanged,
)
from termyard.sessions.model import Session, SessionMessage, SessionRemovedMessage, StatusChange
from termyard.sessions.record import Annotations, SessionRecord
from termyard.sessions.rows import SessionRow
from termyard.status.reducer import mark_seen, reduce
from termyard.status.tracked import TrackedStatus, truncate
from termyard.store.database import Database, Write

TIMELINE_LENGTH = 40
MAX_TIMELINE_REASON = 160


class SessionStore(Service):
    def __init__(self, database: Database, events: Events, broadcast: Broadcast) -> None:
        self._database = database
        self._table = database.table(SessionRow)
        self._events = events
        self._broadcast = broadcast
        self._records: dict[str, SessionRecord] = {}
        self._by_token: dict[bytes, str] = {}
        # What clients were last told. A session that is still being launched is not in here.
        self.shown: dict[str, Session] = {}

    async def start(self) -> None:
        for row in (await self._table.load()).values():
            self._register(record := row.to_record())
            self.shown[record.id] = record.view()

    def __iter__(self) -> Iterator[SessionRecord]:
        return iter(list(self._records.values()))

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, record: SessionRecord) -> bool:
        """Whether this record is open. A session that is reopened gets a new record."""
        return self._records.get(record.id) is record

    def find(self, id: str) -> SessionRecord | None:
        return self._records.get(id)

    def get(self, id: str) -> SessionRecord:
        if record := self.find(id):
            return record
        raise NotFound(f"There is no session {id!r}. It may have been closed.")

    def owner_of(self, token: str) -> str | None:
        return self._by_token.get(_digest(token))

    async def add(self, record: SessionRecord, *more: Write) -> None:
        """Store a session, in one transaction with `more`. Clients learn of it only from `announce`."""
        self._register(record)
        try:
            await self._database.commit(self._table.saving(record.id, SessionRow.of(record)), *more)
        except Exception:
            self._unregister(record)
            raise

    def put_back(self, record: SessionRecord) -> None:
        """Add a session that the database had lost. This can't fail, as its terminal may be running."""
        self._register(record)
        self.doubt_mode(record)
        self.announce(record)

    def announce(self, record: SessionRecord) -> None:
        if record in self:
            self._events.publish(SessionOpened(record))
            self._show(record)

    def remove(self, record: SessionRecord) -> None:
        if record in self:
            self._unregister(record)
            if self.shown.pop(record.id, None):
                self._events.publish(SessionClosed(record))
                self._broadcast.send(SessionRemovedMessage(session=record.id))
            else:
                self._events.publish(SessionDeleted(record))

    def save(self, record: SessionRecord) -> None:
        """Store and show a record whose fields have been changed."""
        if record in self:
            self._table.save_soon(record.id, partial(SessionRow.of, record))
            if record.id in self.shown:
                self._show(record)

    def signal(self, record: SessionRecord, signal: Signal) -> None:
        """Pass a signal through the status reducer."""
        self._set_status(record, reduce(record.tracked, signal))

    def report(self, record: SessionRecord, fact: Fact, source: Source, detail: str = "") -> None:
        """Signal a fact that has just been observed."""
        self.signal(record, Signal(fact, source, clock.now(), detail))

    def mark_seen(self, record: SessionRecord) -> None:
        self._set_status(record, mark_seen(record.tracked))

    def mark_unread(self, record: SessionRecord) -> None:
        self._set_status(record, record.tracked.replace(status=record.status.replace(unread=True)))

    def annotate(self, record: SessionRecord, **changes: Unpack[Annotations]) -> None:
        """Show a feature's state as part of the session."""
        record.annotations |= changes
        if record in self and record.id in self.shown:
            self._show(record)

    async def rename(self, record: SessionRecord, naming: Naming) -> None:
        """Save the title, and then apply it. If it can't be saved, nothing changes."""
        changes = naming._asdict() | {"title_is_passed": not naming.is_renamed}
        await self._table.save(record.id, SessionRow.of(record).model_copy(update=changes))
        record.title, record.plain_title, record.is_renamed = naming
        record.title_is_passed = not naming.is_renamed
        self.save(record)

    def doubt_mode(self, record: SessionRecord) -> None:
        """Note that the permission mode may have changed since it was stored."""
        record.mode.is_in_doubt |= record.backend.modes is not None
        self.save(record)

    def move(self, record: SessionRecord, project: str) -> None:
        record.project = project
        self.save(record)

    def set_folder(self, record: SessionRecord, folder: str) -> None:
        if folder != record.folder:
            record.run.folder = None if folder == record.cwd else folder
            self.save(record)

    def set_cli_folder(self, record: SessionRecord, folder: Path) -> None:
        record.cli_folder = str(folder)
        self.save(record)

    def set_resume_problem(self, record: SessionRecord, problem: str, code: str | None = None) -> None:
        record.run.resume_problem, record.run.is_dismissed = problem, False
        record.run.resume_problem_code = code
        self.save(record)

    def dismiss(self, record: SessionRecord) -> None:
        record.run.is_dismissed = True
        self.save(record)

    def _register(self, record: SessionRecord) -> None:
        self._records[record.id] = record
        self._by_token[_digest(record.token)] = record.id

    def _unregister(self, record: SessionRecord) -> None:
        del self._records[record.id], self._by_token[_digest(record.token)]
        self._table.delete_soon(record.id)

    def _show(self, record: SessionRecord) -> None:
        before, session = self.shown.get(record.id), record.view()
        if session == before:
            return
        self.shown[record.id] = session
        self._events.publish(SessionChanged(record, session))
        if (previous := before.status.state if before else None) != session.status.state:
            self._events.publish(StateChanged(record, session.status.state, previous))
        if self.shown.get(record.id) is session:  # Otherwise a listener has changed it, and tabs have the newer view.
            self._broadcast.send(SessionMessage(session=session))

    def _set_status(self, record: SessionRecord, tracked: TrackedStatus) -> None:
        if record not in self or tracked == record.tracked:  # It may have been closed while the signal was on its way.
            return
        status = tracked.status
        is_new = (status.state, status.since) != (record.status.state, record.status.since)
        if is_new or not record.timeline or status.request:  # A request often gets its details after it has opened.
            reason = truncate(status.reason, MAX_TIMELINE_REASON)
            change = StatusChange(at=status.since, state=status.state, source=status.source, reason=reason)
            record.timeline = [*record.timeline[: None if is_new else -1], change][-TIMELINE_LENGTH:]
        if status.state is State.WORKING:
            record.run.resume_problem = None  # The CLI is saving a conversation again.
        record.tracked = tracked
        self.save(record)
        self._events.publish(SignalApplied(record))


def _digest(token: str) -> bytes:
    """Hash a token, so that the time a lookup takes reveals nothing about it."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
