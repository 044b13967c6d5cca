"""Opening the database, and bringing it up to date."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path

import aiosqlite

from termyard.model.errors import Conflict

# The nth file takes a database to version n. A released one never changes.
MIGRATIONS = [path.read_text() for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))]

Database = aiosqlite.Connection


@asynccontextmanager
async def open_database(path: Path) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        try:
            version = await asyncio.to_thread(read_version, path)
            if version > len(MIGRATIONS):
                raise Conflict(
                    f"The database {path} was written by a newer Termyard (format {version}; this one reads up to "
                    f"{len(MIGRATIONS)}). Upgrade Termyard, or choose another --data-dir. Nothing was changed."
                )
            database = await stack.enter_async_context(aiosqlite.connect(path, isolation_level=None))
            await database.executescript("PRAGMA journal_mode = WAL;")
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                await database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.Error as error:
            raise _unusable(path, error) from None
        yield database


def read_version(path: Path) -> int:
    if not path.exists():
        path.touch(mode=0o600)
    try:
        # Read-only, since closing a writable connection would fold a newer server's log into the file.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            return int(database.execute("PRAGMA user_version").fetchone()[0])
    except sqlite3.Error as error:
        raise _unusable(path, error) from None


def _unusable(path: Path, error: sqlite3.Error) -> Conflict:
    return Conflict(f"The database {path} cannot be opened: {error}.")
