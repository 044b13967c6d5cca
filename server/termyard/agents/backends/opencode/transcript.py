"""Reads transcript pages from OpenCode's SQLite database, which is opened read-only."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.transcripts.entries import (
    IMAGE,
    EntryKind,
    TranscriptEntry,
    entry,
    text_entry,
    tool_call,
    tool_result,
)
from termyard.agents.transcripts.jsonl import MAX_SEARCH_BYTES
from termyard.agents.transcripts.pages import Page, PageBuilder, PagePosition, PageQuery, TranscriptPager
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS
from termyard.model import clock
from termyard.model.base import Json

BUSY_SECONDS = 1
MAX_MESSAGES = 2000
# A row is stamped shortly before its commit, so rows this new are read again next time.
COMMIT_MILLISECONDS = 1000
FAR_FUTURE = 2**62
DENIALS = ("The user rejected permission", "The user has specified a rule which prevents")

# A message is one request to the model, and its parts change in place as that goes on.
CHANGED_MESSAGES = """
    SELECT id, time_created FROM message
    WHERE session_id = :session AND time_created < :before AND (time_updated > :after OR id IN (
        SELECT message_id FROM part WHERE session_id = :session AND time_updated > :after
    ))
    ORDER BY time_created DESC, id DESC
"""
NEWEST_MESSAGES = """
    SELECT id, time_created FROM message WHERE session_id = :session AND time_created < :before
    ORDER BY time_created DESC, id DESC
"""
MESSAGE = "SELECT data FROM message WHERE id = ?"
PARTS = "SELECT id FROM part WHERE message_id = ? ORDER BY id"
PART = "SELECT data FROM part WHERE id = ?"


class SqlitePager(TranscriptPager):
    def find_folder(self, env: Mapping[str, str]) -> Path:
        return Path(env["HOME"], env.get("XDG_DATA_HOME") or ".local/share", "opencode")

    def read(self, folder: Path, conversation: str, query: PageQuery) -> Page | None:
        """Search each database, since a preview build has its own."""
        for path in sorted(folder.glob("opencode*.db"), key=lambda path: len(path.name)):
            try:
                with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as database:
                    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
                    if database.execute("SELECT 1 FROM session WHERE id = ?", [conversation]).fetchone():
                        return PageReader(database, conversation, query).page()
            except sqlite3.Error as error:
                raise OSError(f"{path.name}: {error}") from error
        return None


class PageReader:
    """Reads one page. Positions are milliseconds: a message's creation for `before`, the last read for `after`.

    The last read is by the steady clock, so no change is missed if the wall clock has been set back since.
    """

    def __init__(self, database: sqlite3.Connection, conversation: str, query: PageQuery) -> None:
        self._database = database
        self._conversation = conversation
        self._query = query
        self._bytes_read = 0

    def page(self) -> Page:
        now = PagePosition(0, int(clock.now().timestamp() * 1000) - COMMIT_MILLISECONDS)
        if before := self._query.before:
            return Page(*self._fill(NEWEST_MESSAGES, before=before.number), None, continues=True)
        if after := self._query.after:
            set_back = int(clock.CLOCK.correction.total * 1000)
            entries, earlier = self._fill(CHANGED_MESSAGES, after=after.number - set_back)
            if not earlier:
                return Page(entries, None, now, continues=True)
        return Page(*self._fill(NEWEST_MESSAGES), now, continues=False)

    def _fill(
        self, select: str, before: int = FAR_FUTURE, after: int = 0
    ) -> tuple[list[TranscriptEntry], PagePosition | None]:
        builder, self._bytes_read = PageBuilder(before, before), 0
        rows = self._database.execute(select, {"session": self._conversation, "before": before, "after": after})
        for count, (id, created) in enumerate(rows):
            is_full = len(builder.entries) >= self._query.limit or not builder.has_room([], self._query.limit)
            # A page never splits messages of the same millisecond, which a position can't tell apart.
            if created < builder.start and (is_full or count >= MAX_MESSAGES or self._bytes_read >= MAX_SEARCH_BYTES):
                return builder.in_order, PagePosition(0, builder.start)
            builder.start = created
            entries = [each for each in self._parse_message(id, created) if self._query.kind in (None, each.kind)]
            for item in reversed(entries):
                builder.add(item)
        return builder.in_order, None

    def _parse_message(self, id: str, created: int) -> Iterator[TranscriptEntry]:
        at = datetime.fromtimestamp(created / 1000, UTC)
        # Only a user message gets too long to load, from the diffs of its turn.
        message = self._load(MESSAGE, id) or {"role": "user"}
        for (part,) in self._database.execute(PARTS, [id]).fetchall():
            with suppress(*PARSE_ERRORS):
                yield from _parse_part(self._load(PART, part), message, part, at)
        with suppress(*PARSE_ERRORS):
            yield from _parse_ending(message, id, at)

    def _load(self, select: str, id: str) -> Json:
        """Load a row, or return {} if it is too long, not JSON, or deleted."""
        with suppress(sqlite3.DataError, *PARSE_ERRORS):
            (data,) = self._database.execute(select, [id]).fetchone()
            self._bytes_read += len(data)
            return dict(json.loads(data))
        return {}


def _parse_part(part: Json, message: Json, id: str, at: datetime) -> Iterator[TranscriptEntry]:
    is_users = message["role"] == "user"
    if part.get("synthetic") or part.get("ignored") or message.get("summary") is True:
        return
    match part:
        case {"type": "text", "text": text}:
            yield from text_entry(EntryKind.PROMPT if is_users else EntryKind.MESSAGE, id, at, text)
        case {"type": "file", "mime": str(mime)} if is_users and mime.startswith("image/") and "source" not in part:
            yield entry(EntryKind.PROMPT, id, at, IMAGE)
        case {"type": "tool", "tool": name, "state": state}:
            call = tool_call(id, at, name, state.get("input"))
            has_failed = state["status"] == "error" or bool((state.get("metadata") or {}).get("exit"))
            error = state.get("error") or ""
            is_denied = error.startswith(DENIALS)
            result = tool_result(id, state.get("output") or error, has_failed=has_failed, is_denied=is_denied)
            yield call.with_result(result) if state["status"] in ("completed", "error") else call


def _parse_ending(message: Json, id: str, at: datetime) -> Iterator[TranscriptEntry]:
    match message:
        case {"error": {"name": "MessageAbortedError"}}:
            yield entry(EntryKind.INTERRUPT, id, at)
        case {"error": {"name": name} as error}:
            yield entry(EntryKind.ERROR, id, at, (error.get("data") or {}).get("message") or name)
        case {"summary": True, "finish": str()}:
            yield entry(EntryKind.COMPACTION, id, at)


PAGER = SqlitePager()
