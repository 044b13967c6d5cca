"""The operation that reads a session's conversation from its transcript, one page at a time."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from termyard.agents.transcripts.entries import EntryKind, TranscriptEntry
from termyard.agents.transcripts.pages import PagePosition, PageQuery, TranscriptPager
from termyard.core.module import Module
from termyard.core.permissions import Right
from termyard.core.routing import BY_ID
from termyard.features.conversations.backups import TranscriptBackups
from termyard.launch.catalog import Catalog
from termyard.model.base import IdRequest, Output
from termyard.model.errors import Problem
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES

MAX_LIMIT = 500

Cursor = Annotated[str, Field(pattern=r"^[0-9a-f]{8}-[0-9]{1,20}-[0-9]{1,18}$")]


class TranscriptRequest(IdRequest):
    limit: int = Field(50, ge=1, le=MAX_LIMIT)
    """Entries that were saved together stay together, so a page can have a few more."""
    kind: EntryKind | None = None
    """Return only this kind. `message` with a limit of 1 gives the agent's last reply."""
    before: Cursor | None = None
    """A page's `earlier` cursor, to get the page before it."""
    after: Cursor | None = None
    """A page's `newer` cursor, to get new and changed entries. An entry replaces any with the same id."""

    @model_validator(mode="after")
    def _check_cursors(self) -> Self:
        if self.before and self.after:
            raise ValueError("Give `before` or `after`, not both")
        return self


class NoTranscript(Output):
    reason: Literal["unsupported", "not_started", "not_found", "unreadable"]
    message: str


class Transcript(Output):
    entries: list[TranscriptEntry] = []
    """Oldest first."""
    continues: bool = False
    """The page starts at the cursor. Otherwise it is the newest: the conversation changed, or too much is new."""
    earlier: str | None = None
    """Null at the start of the conversation, and in a page that continues `after`."""
    newer: str | None = None
    """Null in a page that continues `before`."""
    missing: NoTranscript | None = None
    """Why there is nothing to read."""


NOT_STARTED = NoTranscript(reason="not_started", message="Nothing has been said yet.")


class ConversationReader:
    def __init__(self, catalog: Catalog, sessions: SessionStore, backups: TranscriptBackups) -> None:
        self._backups = backups
        self._sessions = sessions
        self._catalog = catalog
        # It has its own threads, so that a slow disk can't keep a hook waiting for one.
        self._threads = ThreadPoolExecutor(2, "reading")

    async def read(self, record: SessionRecord, request: TranscriptRequest) -> Transcript:
        pager, conversation = record.backend.pager, record.conversation
        if not pager or record.sign_in:
            return Transcript(missing=NoTranscript(reason="unsupported", message=_why_unsupported(record)))
        try:
            folder = await self._find_folder(record, pager)
            # Until a fork has been saved, show its parent's conversation.
            for id in filter(None, (conversation.id, None if conversation.has_history else conversation.fork_of)):
                for each in filter(None, (folder, self._backups.folder_of(record))):
                    if transcript := await self._read(pager, each, id, request):
                        return transcript
        except (OSError, Problem) as error:
            message = f"The conversation can't be read: {getattr(error, 'strerror', None) or error}"
            return Transcript(missing=NoTranscript(reason="unreadable", message=f"{message.rstrip('.')}."))
        # A CLI reports its first prompt before it saves it.
        is_first_turn = record.status.state in ACTIVE_STATES and not conversation.has_transcript
        if is_first_turn or not (saved := record.saved_conversation):
            return Transcript(missing=NOT_STARTED)
        message = f"The conversation {saved} is not in {folder}."
        return Transcript(missing=NoTranscript(reason="not_found", message=message))

    async def _find_folder(self, record: SessionRecord, pager: TranscriptPager) -> Path:
        """Return the CLI's config folder. A launch records it only for a CLI with accounts."""
        if record.cli_folder:
            return Path(record.cli_folder)
        installation = await self._catalog.locate(self._catalog.entry(record.agent))
        self._sessions.set_cli_folder(record, folder := pager.find_folder(installation.env))
        return folder

    async def _read(
        self, pager: TranscriptPager, folder: Path, id: str, request: TranscriptRequest
    ) -> Transcript | None:
        tag = hashlib.sha256(id.encode()).hexdigest()[:8]
        query = PageQuery(request.limit, request.kind, _position(request.before, tag), _position(request.after, tag))
        page = await asyncio.get_running_loop().run_in_executor(self._threads, pager.read, folder, id, query)
        if not page:
            return None
        earlier, newer = _cursor(page.earlier, tag), _cursor(page.newer, tag)
        return Transcript(entries=page.entries, continues=page.continues, earlier=earlier, newer=newer)


def _cursor(position: PagePosition | None, tag: str) -> str | None:
    return f"{tag}-{position.file_id}-{position.number}" if position else None


def _position(cursor: str | None, tag: str) -> PagePosition | None:
    """Parse a cursor. Return None for one from another conversation, as after a clear."""
    its_tag, *numbers = (cursor or "").split("-")
    return PagePosition(*map(int, numbers)) if its_tag == tag else None


def _why_unsupported(record: SessionRecord) -> str:
    if record.sign_in:
        return "A sign-in has no conversation."
    if record.backend.is_shell:
        return "A shell has no conversation."
    return "Termyard can't read this agent's conversations."


module = Module()


@module.operation(
    "session.transcript", route="GET /api/sessions/{id}/transcript", for_agents=Right.READ.on("id"), machine=BY_ID
)
async def read_transcript(sessions: SessionStore, reader: ConversationReader, request: TranscriptRequest) -> Transcript:
    """Read a session's conversation: its newest prompts, messages and tool calls, or those at a cursor."""
    return await reader.read(sessions.get(request.id), request)
