"""Stores files that were pasted or dropped into a terminal. Each gets its own folder, so that it keeps its name."""

import asyncio
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.module import RawBody
from termyard.sessions.events import SessionDeleted
from termyard.store.folder import DataFolder

MAX_UPLOAD_BYTES = 32 * 2**20
KEPT_BYTES, KEPT_FILES, KEPT_DAYS = 2**30, 2000, 30
MAX_NAME_BYTES = 200
# This takes the place of a session's id, for files that come before their session.
FIRST_PROMPTS = "first-prompts"


class Uploads(Service):
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder.uploads
        self._drafts = folder.uploads / "drafts"

    async def start(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self._drafts, ignore_errors=True)
        await asyncio.to_thread(self._prune)

    async def store(self, session: str, name: str, body: RawBody) -> Path:
        """Stream an upload to the disk, and move it into place once it is complete."""
        draft = await asyncio.to_thread(_new_folder_in, self._drafts) / _safe_name(name)
        try:
            with await asyncio.to_thread(draft.open, "wb") as file:
                async for chunk in body.stream(MAX_UPLOAD_BYTES):
                    await asyncio.to_thread(file.write, chunk)
                await asyncio.to_thread(file.flush)
            return await asyncio.to_thread(self._place, draft, session)
        finally:
            await asyncio.to_thread(shutil.rmtree, draft.parent, ignore_errors=True)

    @on(SessionDeleted)
    async def remove(self, event: SessionDeleted) -> None:
        """Delete a deleted session's files. A closed session keeps them, as its conversation may refer to them."""
        await asyncio.to_thread(shutil.rmtree, self._folder / event.session.id, ignore_errors=True)

    def _place(self, draft: Path, session: str) -> Path:
        path = draft.rename(_new_folder_in(self._folder / session) / draft.name)
        self._prune()
        return path

    def _prune(self) -> None:
        """Delete the oldest files, until the limits on size, number and age are met."""
        found = []
        for path in self._folder.glob("*/*/*"):
            with suppress(OSError):
                if not path.is_relative_to(self._drafts):
                    found.append((path.lstat(), path))
        total, too_old = 0, time.time() - KEPT_DAYS * 86400
        for number, (stat, path) in enumerate(sorted(found, key=lambda each: -each[0].st_mtime)):
            total += stat.st_size
            if total > KEPT_BYTES or number >= KEPT_FILES or stat.st_mtime < too_old:
                shutil.rmtree(path.parent, ignore_errors=True)


def _new_folder_in(parent: Path) -> Path:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=parent, prefix=""))


def _safe_name(name: str) -> str:
    printable = "".join(character for character in name.replace("\\", "/") if character.isprintable())
    # The end is kept, since agents tell an image by its extension.
    last = PurePosixPath(printable).name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return last if last.strip(". ") else "file"
