"""Computes the diff of a request's edits, and stores details that are too long to fit in a status."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from termyard.agents.diffs import diff_of
from termyard.model.errors import Conflict
from termyard.model.signals import DiffReady
from termyard.model.status import Source
from termyard.sessions.files import SessionFiles
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import TrackedRequest
from termyard.store.files import write_private

log = logging.getLogger(__name__)


class RequestDetails(Poller):
    def __init__(self, sessions: SessionStore, files: SessionFiles) -> None:
        super().__init__(sessions)
        self._files = files
        # The names of the files that each session has saved.
        self._saved: dict[str, set[str]] = {}

    def should_poll(self, record: SessionRecord) -> bool:
        has_edits = any(each.edits for each in _all_requests(record))
        return has_edits or _long_details(record).keys() != self._saved.get(record.id, set())

    async def poll(self, record: SessionRecord) -> None:
        for request in _all_requests(record):
            if request.edits and request.fingerprint:
                diff = await asyncio.to_thread(diff_of, request.edits)
                self._sessions.report(record, DiffReady(request.fingerprint, diff), Source.PROCESS)
        if (details := _long_details(record)).keys() != self._saved.get(record.id, set()):
            await asyncio.to_thread(_save, self._files.details(record.id), details)
            self._saved[record.id] = set(details)
        if not self._saved.get(record.id):
            self.forget(record.id)

    def forget(self, session: str) -> None:
        self._saved.pop(session, None)

    async def whole(self, record: SessionRecord, request: TrackedRequest) -> str:
        if request.whole or not request.cut:
            return request.whole or request.detail
        with suppress(OSError):
            return (await asyncio.to_thread((self._files.details(record.id) / _name(request)).read_bytes)).decode()
        raise Conflict("The rest of this request has been lost. Read it in the terminal.", code="not_answerable")


def _all_requests(record: SessionRecord) -> tuple[TrackedRequest, ...]:
    return (*record.tracked.requests, *record.tracked.foreseen)


def _long_details(record: SessionRecord) -> dict[str, str]:
    """Return the long details by file name. After a server restart, a text is empty here and only in its file."""
    return {_name(each): each.whole for each in _all_requests(record) if each.cut}


def _name(request: TrackedRequest) -> str:
    return request.fingerprint or request.id


def _save(folder: Path, details: dict[str, str]) -> None:
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        for path in folder.iterdir():
            if path.name not in details:
                path.unlink()
        for name, text in details.items():
            if text:
                write_private(folder / name, text)
    except OSError as error:
        log.warning("A request's detail could not be saved, and won't outlast the server: %s", error)
