"""Records what was typed under each idempotency key, so that a retry types nothing twice."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from termyard.core.tasks import KeyedLocks
from termyard.features.input.outcomes import MAYBE_TYPED, Delivery
from termyard.model.errors import Conflict, Problem, Unavailable
from termyard.sessions.record import SessionRecord
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

MAX_ENTRIES = 100


class IdempotencyEntry(BaseModel):
    content: str
    is_complete: bool = False
    # It is None for a prompt that was queued as a follow-up.
    delivery: Delivery | None = Delivery.UNCONFIRMED


BY_KEY = TypeAdapter(dict[str, IdempotencyEntry])


class Submission:
    """One try at typing something. It is recorded only if it has an idempotency key."""

    def __init__(self, path: Path, file_lock: asyncio.Lock, key: str | None, content: str) -> None:
        self._path = path
        self._file_lock = file_lock
        # The content may be a password. The key salts its digest, and is not stored itself.
        self._name = key and _digest(key)
        self._content = _digest(f"{key} {content}")
        self.has_begun = False

    async def look_up(self) -> IdempotencyEntry | None:
        return (await asyncio.to_thread(_read, self._path)).get(self._name) if self._name else None

    async def earlier(self) -> IdempotencyEntry | None:
        """Return the entry of a completed earlier try, which must not be repeated. Raise if one was cut short."""
        if not (entry := await self.look_up()):
            return None
        if entry.content != self._content:
            raise Conflict("That key has been used for another text.", code="key_reused")
        if not entry.is_complete:
            message = "The first try was cut short, and may have been typed. Look at the terminal before sending again."
            raise Conflict(message, code=MAYBE_TYPED)
        return entry

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """Wrap a step that can't be undone. The entry is written first, in case the server dies during the step."""
        if is_first := not self.has_begun:
            await self._save(IdempotencyEntry(content=self._content))
            self.has_begun = True
        try:
            yield
        except Problem as problem:
            # A host that refuses has typed nothing. A host that doesn't answer may have.
            if is_first and not isinstance(problem, Unavailable):
                await self.withdraw()
            raise

    async def withdraw(self) -> None:
        """Delete the entry, because nothing has arrived or because the user wants to send it again."""
        self.has_begun = False
        await self._save(None)

    async def complete(self, delivery: Delivery | None) -> None:
        await self._save(IdempotencyEntry(content=self._content, is_complete=True, delivery=delivery))

    async def _save(self, entry: IdempotencyEntry | None) -> None:
        if self._name:
            async with self._file_lock:
                await asyncio.to_thread(_update, self._path, self._name, entry)


class IdempotencyStore:
    """Keeps each session's entries in its folder, so that they are deleted with it."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._locks = KeyedLocks()

    @asynccontextmanager
    async def submission(self, record: SessionRecord, key: str | None, content: str = "") -> AsyncIterator[Submission]:
        """Start a submission. A second one with the same key waits for the first."""
        path = self._folder.sessions / record.id / "receipts.json"
        async with self._locks[record.id, key] if key else asyncio.Lock():
            yield Submission(path, self._locks[record.id], key, content)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _read(path: Path) -> dict[str, IdempotencyEntry]:
    try:
        return BY_KEY.validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):  # A power cut can leave it empty, and ends the terminal too.
        return {}


def _update(path: Path, name: str, entry: IdempotencyEntry | None) -> None:
    if not path.parent.exists():  # The session has been closed.
        return
    entries = [each for each in _read(path).items() if each[0] != name] + ([(name, entry)] if entry else [])
    try:
        write_private(path, BY_KEY.dump_json(dict(entries[-MAX_ENTRIES:])).decode())
    except OSError as error:
        raise Unavailable(f"Termyard cannot write to its data folder: {error.strerror}.", code="storage") from None
