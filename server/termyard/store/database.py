"""The database: tables of JSON rows, with transactions across them, and its backups."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from termyard.model.errors import Problem
from termyard.store.backups import AccessChange, Change
from termyard.store.database_file import DatabaseFile
from termyard.store.failures import FILE_ERRORS, explain

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
# A backup follows a change after this long. A large database waits longer, to spare the disk.
BACKUP_SECONDS, BACKUP_BYTES_A_SECOND = 60, 100_000
STILL_WORKING = "Terminals keep working, but changes can't be saved."

Model = TypeVar("Model", bound=BaseModel)
Result = TypeVar("Result")


class Row(BaseModel):
    """The stored form of something. Renaming or removing a field needs a migration."""

    model_config = ConfigDict(extra="forbid")
    # For a row that gives access, the fields that say to what. A change to those, or the row's deletion, is made in the
    # backups too, so that no restore gives back what the user has taken away.
    access_fields: ClassVar[tuple[str, ...] | None] = None

    @classmethod
    def of(cls, source: object) -> Self:
        """Build a row from the attributes that have the same names."""
        return cls.model_validate(source, from_attributes=True)

    def to(self, model: type[Model]) -> Model:
        return model.model_validate(self, from_attributes=True)

    @classmethod
    def parse(cls, document: str) -> Self:
        """Read a stored row, or raise if it can't be used."""
        row = cls.model_validate_json(document, extra="ignore")
        if cls.__module__.startswith("termyard."):  # A plug-in may have a use for these.
            _refuse_odd_values(row)
        row.verify()
        return row

    def verify(self) -> None:
        """Raise if a stored row would fail where it is used, although its fields have the right types."""


def _refuse_odd_values(value: object) -> None:
    """Raise for a time without a zone, or a number that is not finite, since calculations fail on those."""
    if isinstance(value, datetime) and value.tzinfo is None:
        raise ValueError(f"the time {value} has no zone")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a number")
    for each in (
        vars(value).values() if isinstance(value, BaseModel) else value if isinstance(value, list | tuple) else ()
    ):
        _refuse_odd_values(each)


R = TypeVar("R", bound=Row)


@dataclass(eq=False, frozen=True)
class Write:
    """One change to one row, for `Database.commit`."""

    table: str
    id: str
    # A function is called when the row is written. None deletes the row.
    row: Row | Callable[[], Row] | None

    def change(self) -> Change:
        self.id.encode()  # An id that SQLite would refuse must fail here, and not fail a whole transaction.
        row = self.row() if callable(self.row) else self.row
        return Change(self.table, self.id, None if row is None else row.model_dump_json())


class Notices(Protocol):
    def report(
        self, topic: str, severity: Literal["problem", "repaired"], message: str, remedy: str | None = None
    ) -> None: ...
    def clear(self, topic: str) -> None: ...


class Database:
    """Writes rows in the order of the calls, in one of two ways.

    `commit` is for a change that can still be refused: it is on disk when the call returns, or nothing has changed.
    `defer` is for one that has already happened, and is retried until the disk takes it. Writes that are deferred
    with no `await` between them reach the disk in one transaction.
    """

    def __init__(
        self, path: Path, tables: Mapping[type[Row], str], notices: Notices, claim: Callable[[], None]
    ) -> None:
        """`claim` blocks, and raises unless the database's folder is still this server's."""
        self._tables = tables
        self._notices = notices
        self._file = DatabaseFile(path, list(tables.values()), claim, self._tell_of_repair)
        self._thread = ThreadPoolExecutor(1, "database")
        self._lock = asyncio.Lock()
        self._deferred: dict[tuple[str, str], Write] = {}
        self._writer: asyncio.Task[None] | None = None
        self._backup_task: asyncio.Task[None] | None = None
        self._access_fields = {name: row.access_fields for row, name in tables.items()}
        self.is_failing = self._is_backup_failing = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Migrate the file, and create the tables that it lacks. A damaged file or a full disk doesn't stop this."""
        self._loop = asyncio.get_running_loop()
        with self._thread:
            await self._in_thread(self._file.open)
            await self.put_in_place()
            try:
                yield self
            finally:
                await self._write_deferred()
                await self.put_in_place()
                for task in filter(None, (self._writer, self._backup_task)):
                    task.cancel()
                await self._back_up()
                await self._in_thread(self._file.close)

    @property
    def is_outdated(self) -> bool:
        """Whether it is from a backup. What a row says is still to be done may have been done since."""
        return self._file.is_outdated

    async def is_whole(self) -> bool:
        """Whether what it lacks is gone for good. Otherwise the user may still bring that back."""
        return await self._in_thread(self._file.is_whole)

    async def finish_start(self) -> None:
        """Note that every feature has seen `is_outdated`. Until then, a crash leaves it true for the next server."""
        await self.flush()
        self._file.has_started = True
        if self.is_outdated:
            with suppress(Problem):
                await self.commit()

    def is_in_place(self) -> bool:
        """Whether writes reach the file that the next start would open, and that has a backup. Blocking."""
        return self._file.is_in_place() and (self._is_backup_failing or not self._file.lacks_backup())

    async def put_in_place(self) -> None:
        """Write the file and its backup again if they have been deleted. If that fails, keep trying."""
        try:
            await self._in_thread(self._file.put_in_place)
        except Problem as problem:
            self._fail(problem)
        if await self._in_thread(self._file.lacks_backup):
            await self._back_up()
        self._back_up_later()

    def table(self, row: type[R]) -> "Table[R]":
        if row not in self._tables:
            raise LookupError(f"No module lists {row.__name__} in its `tables`.")
        return Table(self, self._tables[row], row)

    async def query(self, statement: str) -> list[Any]:
        return await self._in_thread(partial(self._file.query, statement))

    async def load(self, row: type[R]) -> dict[str, R]:
        return await self._in_thread(partial(self._file.load, self._tables[row], row.parse))

    async def commit(self, *writes: Write) -> None:
        """Store the writes in one transaction, or raise and store none of them."""
        earlier = list(self._deferred.values())
        async with self._lock:
            await self._write(earlier, writes)

    def defer(self, write: Write) -> None:
        """Store a write in the background. It replaces a deferred write of the same row."""
        self._deferred[write.table, write.id] = write
        self._start_writer()

    async def flush(self) -> None:
        """Wait until the deferred writes are on disk. While the disk is failing, return at once."""
        if self._deferred and not self.is_failing:
            await self._write_deferred()

    def _start_writer(self) -> None:
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_until_done())

    async def _write_until_done(self) -> None:
        while self._deferred or self.is_failing:
            if self.is_failing:
                await asyncio.sleep(RETRY_SECONDS)
            await self._write_deferred()

    async def _write_deferred(self) -> None:
        earlier, was_failing = list(self._deferred.values()), self.is_failing
        async with self._lock:
            if self.is_failing and not was_failing:
                return  # The write ahead has just failed. Retrying would make each queued caller wait for the lock.
            if self._deferred or self.is_failing:
                with suppress(Problem):
                    await self._write(earlier, ())

    async def _write(self, earlier: Sequence[Write], writes: Sequence[Write]) -> None:
        """Write all that is deferred, and then `writes`.

        Only the `earlier` ones leave the queue. A later one must be written again after any commit that was called
        before it.
        """
        changes = []
        for write in self._deferred.values():
            try:
                changes.append(write.change())
            except Exception:
                log.exception("A change to the table %s was dropped", write.table)  # It would hold up all the others.
        changes += [write.change() for write in writes]
        to_backups = [
            AccessChange(change, fields)
            for change in {(each.table, each.id): each for each in changes}.values()
            if (fields := self._access_fields[change.table]) is not None
        ]
        try:
            await self._in_thread(partial(self._file.write, changes, to_backups=to_backups))
        except Problem as problem:
            self._fail(problem)
            raise
        self.is_failing = False
        self._notices.clear("database")
        self._back_up_later()
        for write in earlier:
            if self._deferred.get((write.table, write.id)) is write:
                del self._deferred[write.table, write.id]

    def _fail(self, problem: Problem) -> None:
        if not self.is_failing:
            log.error("%s Changes are kept in memory until they can be written.", problem)
        self.is_failing = True
        self._notices.clear("backups")
        self._notices.report("database", "problem", STILL_WORKING, str(problem))
        self._start_writer()

    def _back_up_later(self) -> None:
        if self._file.needs_backup and (self._backup_task is None or self._backup_task.done()):
            self._backup_task = asyncio.create_task(self._back_up_until_done())

    async def _back_up_until_done(self) -> None:
        while self._file.needs_backup:
            await asyncio.sleep(max(BACKUP_SECONDS, self._file.size / BACKUP_BYTES_A_SECOND))
            await self._back_up()

    async def _back_up(self) -> None:
        if self.is_failing or not self._file.needs_backup:
            return
        try:
            await self._in_thread(self._file.back_up)
        except Problem as problem:
            self._is_backup_failing = True
            self._notices.report("backups", "problem", "The database can't be backed up.", str(problem))
        else:
            self._is_backup_failing = False
            self._notices.clear("backups")

    def _tell_of_repair(self, topic: str, message: str, remedy: str) -> None:
        """This is called in the database's thread."""
        self._loop.call_soon_threadsafe(self._notices.report, topic, "repaired", message, remedy or None)

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        def run() -> Result:
            try:
                return work()
            except FILE_ERRORS as error:
                raise explain(error, self._file.path) from None

        return await self._loop.run_in_executor(self._thread, run)


@dataclass(eq=False)
class Table(Generic[R]):
    """Rows of one type, each stored whole under its id."""

    _database: Database
    _name: str
    _row: type[R]

    async def load(self) -> dict[str, R]:
        """Read all rows from the disk, oldest first. One that can't be read is set aside, and the user is told."""
        return await self._database.load(self._row)

    def saving(self, id: str, row: R) -> Write:
        return Write(self._name, id, row)

    def deleting(self, id: str) -> Write:
        return Write(self._name, id, None)

    async def save(self, id: str, row: R) -> None:
        await self._database.commit(self.saving(id, row))

    async def delete(self, id: str) -> None:
        await self._database.commit(self.deleting(id))

    def save_soon(self, id: str, row: R | Callable[[], R]) -> None:
        self._database.defer(Write(self._name, id, row))

    def delete_soon(self, id: str) -> None:
        self._database.defer(self.deleting(id))
