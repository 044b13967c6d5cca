"""The SQLite database: opening and migrating it, and tables of JSON rows with transactions across them."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from termyard.model.errors import Conflict, Unavailable

log = logging.getLogger(__name__)

# The nth file takes a database to version n. A released one never changes.
MIGRATIONS = [path.read_text() for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))]

# Only another program can hold SQLite's lock, and all of our writes queue behind the one that waits for it.
LOCK_SECONDS = 1
RETRY_SECONDS = 2
ERROR_MESSAGES = {
    sqlite3.SQLITE_FULL: "The disk that holds {path} is full. Free some space, and try again.",
    sqlite3.SQLITE_BUSY: "The database {path} is locked by another program. Close that, and try again.",
}
OTHER_ERROR = "The database {path} cannot be used: {error}. Its disk may be full or read-only."

Model = TypeVar("Model", bound=BaseModel)
Result = TypeVar("Result")


class Row(BaseModel):
    """The stored form of something. Renaming or removing a field needs a migration."""

    model_config = ConfigDict(extra="forbid")

    @classmethod
    def of(cls, source: object) -> Self:
        """Build a row from the attributes that have the same names."""
        return cls.model_validate(source, from_attributes=True)

    def to(self, model: type[Model]) -> Model:
        return model.model_validate(self, from_attributes=True)


R = TypeVar("R", bound=Row)


@dataclass(eq=False, frozen=True)
class Write:
    """One change to one row, for `Database.commit`."""

    table: str
    id: str
    # A function is called when the row is written. None deletes the row.
    row: Row | Callable[[], Row] | None

    def statement(self) -> tuple[str, tuple[str, ...]]:
        self.id.encode()  # An id that SQLite would refuse must fail here, and not fail a whole transaction.
        if self.row is None:
            return f"DELETE FROM {self.table} WHERE id = ?", (self.id,)
        row = self.row if isinstance(self.row, Row) else self.row()
        upsert = f"INSERT INTO {self.table} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET document = excluded.document"
        return upsert, (self.id, row.model_dump_json())


class Database:
    """Writes rows in the order of the calls, in one of two ways.

    `commit` is for a change that can still be refused: it is on disk when the call returns, or nothing has changed.
    `defer` is for one that has already happened, and is retried until the disk takes it. Writes that are deferred
    with no `await` between them reach the disk in one transaction.
    """

    def __init__(self, path: Path, tables: Mapping[type[Row], str]) -> None:
        self._path = path
        self._tables = {row: '"{}"'.format(name.replace('"', '""')) for row, name in tables.items()}
        self._thread = ThreadPoolExecutor(1, "database")
        self._lock = asyncio.Lock()
        self._deferred: dict[tuple[str, str], Write] = {}
        self._writer: asyncio.Task[None] | None = None
        self._is_failing = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Migrate the file, and create the tables that it lacks."""
        with self._thread:
            await self._in_thread(self._connect)
            try:
                yield self
            finally:
                if self._writer:
                    self._writer.cancel()
                await self._write_deferred()
                await self._in_thread(self._connection.close)

    def table(self, row: type[R]) -> "Table[R]":
        if row not in self._tables:
            raise LookupError(f"No module lists {row.__name__} in its `tables`.")
        return Table(self, self._tables[row], row)

    async def query(self, statement: str) -> list[Any]:
        return await self._in_thread(lambda: self._connection.execute(statement).fetchall())

    async def commit(self, *writes: Write) -> None:
        """Store the writes in one transaction, or raise and store none of them."""
        earlier = list(self._deferred.values())
        async with self._lock:
            await self._write(earlier, writes)

    def defer(self, write: Write) -> None:
        """Store a write in the background. It replaces a deferred write of the same row."""
        self._deferred[write.table, write.id] = write
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_until_done())

    async def flush(self) -> None:
        """Wait until the deferred writes are on disk. While the disk is failing, return at once."""
        if self._deferred and not self._is_failing:
            await self._write_deferred()

    async def _write_until_done(self) -> None:
        while self._deferred:
            await self._write_deferred()
            if self._is_failing:
                await asyncio.sleep(RETRY_SECONDS)

    async def _write_deferred(self) -> None:
        earlier, was_failing = list(self._deferred.values()), self._is_failing
        async with self._lock:
            if not self._deferred or (self._is_failing and not was_failing):
                return  # The write ahead has just failed. Retrying would make each queued caller wait for the lock.
            try:
                await self._write(earlier, ())
            except Unavailable as error:
                if not was_failing:
                    log.error("%s Changes are kept in memory until it can be written.", error)
                self._is_failing = True

    async def _write(self, earlier: Sequence[Write], writes: Sequence[Write]) -> None:
        """Write all that is deferred, and then `writes`.

        Only the `earlier` ones leave the queue. A later one must be written again after any commit that was called
        before it.
        """
        statements = []
        for write in self._deferred.values():
            try:
                statements.append(write.statement())
            except Exception:
                log.exception("A change to the table %s was dropped", write.table)  # It would hold up all the others.
        statements += [write.statement() for write in writes]

        def transaction() -> None:
            with self._connection:
                for statement in statements:
                    self._connection.execute(*statement)

        await self._in_thread(transaction)
        self._is_failing = False
        for write in earlier:
            if self._deferred.get((write.table, write.id)) is write:
                del self._deferred[write.table, write.id]

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The other bits only refine the code.
            message = ERROR_MESSAGES.get(code, OTHER_ERROR).format(path=self._path, error=error)
            raise Unavailable(message, code="storage") from None

    def _connect(self) -> None:
        if (version := read_version(self._path)) > len(MIGRATIONS):
            raise Conflict(
                f"The database {self._path} was written by a newer Termyard (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}). Upgrade Termyard, or choose another --data-dir. Nothing was changed."
            )
        with _explaining_errors(self._path):
            self._connection = sqlite3.connect(self._path, timeout=LOCK_SECONDS)
            self._connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
            for name in self._tables.values():
                columns = "id TEXT PRIMARY KEY, document TEXT NOT NULL"
                self._connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")


@dataclass(eq=False)
class Table(Generic[R]):
    """Rows of one type, each stored whole under its id."""

    _database: Database
    _name: str
    _row: type[R]

    async def load(self) -> dict[str, R]:
        """Read all rows from the disk, oldest first."""
        rows = await self._database.query(f"SELECT id, document FROM {self._name} ORDER BY rowid")
        return {id: self._row.model_validate_json(document, extra="ignore") for id, document in rows}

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


def read_version(path: Path) -> int:
    if not path.exists():
        path.touch(mode=0o600)
    # It is read-only, because closing a writable connection would fold a newer server's log into the file.
    with _explaining_errors(path), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return int(database.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise Conflict(f"The database {path} cannot be opened: {error}.") from None
