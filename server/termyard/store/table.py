"""A table of pydantic models, each stored whole under its id."""

import asyncio
import logging
import sqlite3
from typing import Generic, TypeVar

from pydantic import BaseModel

from termyard.model.errors import Unavailable
from termyard.store.database import Database

log = logging.getLogger(__name__)

Document = TypeVar("Document", bound=BaseModel)


class Table(Generic[Document]):
    """Writes reach the disk in the order of the calls."""

    def __init__(self, database: Database, name: str, model: type[Document]) -> None:
        self._database = database
        self._name = name
        self._model = model
        self._unsaved: dict[str, Document] = {}
        self._saver: asyncio.Task[None] | None = None

    async def load(self) -> dict[str, Document]:
        rows = await self._database.execute_fetchall(f"SELECT id, document FROM {self._name} ORDER BY rowid")
        return {id: self._model.model_validate_json(document) for id, document in rows}

    async def save(self, id: str, document: Document) -> None:
        """For a change that a client is told about: it is on disk when this returns."""
        self._unsaved.pop(id, None)
        await self._write(
            f"INSERT INTO {self._name} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET document = excluded.document",
            (id, document.model_dump_json()),
        )

    def save_soon(self, id: str, document: Document) -> None:
        """For a change that nobody waits for. A burst of them becomes one write."""
        self._unsaved[id] = document
        if self._saver is None or self._saver.done():
            self._saver = asyncio.create_task(self._save_the_rest())

    async def delete(self, id: str) -> None:
        self._unsaved.pop(id, None)
        await self._write(f"DELETE FROM {self._name} WHERE id = ?", (id,))

    async def flush(self) -> None:
        if self._saver:
            await self._saver

    async def _save_the_rest(self) -> None:
        while self._unsaved:
            try:
                await self.save(*next(iter(self._unsaved.items())))
            except Unavailable as problem:
                log.error("%s", problem)

    async def _write(self, statement: str, values: tuple[str, ...]) -> None:
        try:
            await self._database.execute_fetchall(statement, values)
        except sqlite3.OperationalError as error:
            raise Unavailable(f"The change could not be saved: {error}.", code="storage") from None
