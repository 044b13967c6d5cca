"""Finds a session's conversation in its CLI's archive, and reads a page of it."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from termyard.agents.transcripts.pages import PagePosition, PageQuery, TranscriptPager
from termyard.features.reading.model import NoTranscript, Transcript, TranscriptRequest
from termyard.features.sessions.record import Record
from termyard.launch.catalog import Catalog
from termyard.model.errors import Problem
from termyard.status.reducer import ACTIVE_STATES

NOT_STARTED = NoTranscript(reason="not_started", message="Nothing has been said yet.")


class ConversationReader:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # Its own, so that a slow disk can't keep a hook waiting for a thread.
        self._threads = ThreadPoolExecutor(2, "reading")

    async def read(self, record: Record, request: TranscriptRequest) -> Transcript:
        archive, conversation = record.backend.pager, record.conversation
        if not archive or record.sign_in:
            return Transcript(missing=NoTranscript(reason="unsupported", message=_why_unsupported(record)))
        try:
            folder = await self._find_folder(record, archive)
            # Until a branch is saved, it is what its parent is.
            for id in filter(None, (conversation.id, None if conversation.has_history else conversation.fork_of)):
                if transcript := await self._read(archive, folder, id, request):
                    return transcript
        except (OSError, Problem) as error:
            message = f"The conversation can't be read: {getattr(error, 'strerror', None) or error}"
            return Transcript(missing=NoTranscript(reason="unreadable", message=f"{message.rstrip('.')}."))
        # A CLI tells of its first prompt before it saves that.
        is_first_turn = record.status.state in ACTIVE_STATES and not conversation.has_transcript
        if is_first_turn or not (saved := record.saved_conversation):
            return Transcript(missing=NOT_STARTED)
        message = f"The conversation {saved} is not in {folder}."
        return Transcript(missing=NoTranscript(reason="not_found", message=message))

    async def _find_folder(self, record: Record, archive: TranscriptPager) -> Path:
        """A launch notes it only for a CLI with accounts."""
        if not record.cli_folder:
            installation = await self._catalog.locate(self._catalog.entry(record.agent))
            record.cli_folder = str(archive.find_folder(installation.env))
        return Path(record.cli_folder)

    async def _read(
        self, archive: TranscriptPager, folder: Path, id: str, request: TranscriptRequest
    ) -> Transcript | None:
        mark = hashlib.sha256(id.encode()).hexdigest()[:8]
        query = PageQuery(request.limit, request.kind, _place(request.before, mark), _place(request.after, mark))
        page = await asyncio.get_running_loop().run_in_executor(self._threads, archive.read, folder, id, query)
        if not page:
            return None
        earlier, newer = _cursor(page.earlier, mark), _cursor(page.newer, mark)
        return Transcript(entries=page.entries, continues=page.continues, earlier=earlier, newer=newer)


def _cursor(place: PagePosition | None, mark: str) -> str | None:
    return f"{mark}-{place.file_id}-{place.number}" if place else None


def _place(cursor: str | None, mark: str) -> PagePosition | None:
    """None for a cursor of another conversation, as after a clear."""
    its_mark, *numbers = (cursor or "").split("-")
    return PagePosition(*map(int, numbers)) if its_mark == mark else None


def _why_unsupported(record: Record) -> str:
    if record.sign_in:
        return "A sign-in has no conversation."
    if record.backend.is_shell:
        return "A shell has no conversation."
    return "Termyard can't read this agent's conversations."
