"""Which conversation a Gemini process is in now, from the files of its project.

No transcript names the one before it. But `logs.json` holds all that was typed, under the id with which its process was
launched, and so a conversation belongs to the process that typed its prompts. In doubt, it belongs to none.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from termyard.agents.status_sources import AgentEvent
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS
from termyard.model.base import Json

CLEARS = re.compile(r"/(clear|new)(\s|$)")
LEAVES = re.compile(r"/(clear|new|resume|chat)(\s|$)")
# From typing a thing to its record. The user's hooks and the choice of a model come between.
DELAY = timedelta(minutes=1)
MAX_LOG_BYTES = 64 * 1024 * 1024
MAX_ENTRIES = 1000


@dataclass(frozen=True)
class TypedText:
    text: str
    at: datetime


@dataclass(frozen=True)
class LogEntry(TypedText):
    process: str

    def may_cause(self, at: datetime) -> bool:
        return self.at <= at <= self.at + DELAY


@dataclass
class Conversation:
    id: str
    started_at: datetime
    prompt: TypedText | None = None  # Its last.


class PromptLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._version: tuple[int, int] | None = None
        self.entries: list[LogEntry] = []

    def renew(self) -> None:
        """Gemini rewrites it in place, so a half-written one is read again at the next poll."""
        with suppress(OSError, *PARSE_ERRORS):
            found = self._path.stat()
            if (version := (found.st_mtime_ns, found.st_size)) != self._version and found.st_size < MAX_LOG_BYTES:
                self.entries = [
                    LogEntry(each["message"].strip(), datetime.fromisoformat(each["timestamp"]), each["sessionId"])
                    for each in json.loads(self._path.read_bytes())[-MAX_ENTRIES:]
                ]
                self._version = version

    def typists(self, prompt: TypedText) -> set[str]:
        return {each.process for each in self.entries if each.text == prompt.text and each.may_cause(prompt.at)}

    def author(self, chat: Conversation, neighbours: list[Conversation]) -> str | None:
        """Where several typed the same, it is the one that was launched with it, or whose clear began it."""
        found = self.typists(chat.prompt) if chat.prompt else set()
        if len(found) > 1 and chat.id in found:
            return chat.id
        if len(found) > 1:
            launched = {each.process for each in self.entries}
            starts = [each.started_at for each in neighbours if each.id not in launched]
            found &= {
                each.process
                for each in self.entries
                if CLEARS.match(each.text) and each.may_cause(chat.started_at)
                if not any(each.at <= start < chat.started_at for start in starts)
            }
        return found.pop() if len(found) == 1 else None


def read_prompt(record: Json) -> TypedText | None:
    """Also some that Gemini wrote in the user's name, which the log then lacks."""
    if record.get("type") != "user":
        return None
    content = record.get("displayContent") or record["content"]
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    if not text or text.startswith("<session_context>"):
        return None
    return TypedText(text.strip(), datetime.fromisoformat(record["timestamp"]))


def read_conversations(folder: Path, changed_since: datetime) -> Iterator[Conversation]:
    for path in folder.glob("session-*.jsonl"):
        with suppress(OSError, *PARSE_ERRORS):
            # A file's time can lag the clock by a little.
            if path.stat().st_mtime >= changed_since.timestamp() - 2:
                yield _read_conversation(path)


def _read_conversation(path: Path) -> Conversation:
    with path.open("rb") as file:
        lines = iter(partial(file.readline, MAX_RECORD_BYTES), b"")
        header = json.loads(next(lines, b""))
        chat = Conversation(header["sessionId"], datetime.fromisoformat(header["startTime"]))
        for line in lines:
            with suppress(*PARSE_ERRORS):
                chat.prompt = (read_prompt(json.loads(line)) if b'"user"' in line[:200] else None) or chat.prompt
    return chat


class NextConversationFinder:
    def __init__(self, folder: Path, log: PromptLog) -> None:
        self._folder = folder
        self._log = log
        self._authors: dict[TypedText | None, str | None] = {}
        # The last entry about which there is no more to learn.
        self._settled: LogEntry | None = None

    def find(self, chat: Conversation) -> AgentEvent | None:
        """Other transcripts are opened only after a command that may have left this one."""
        since = chat.prompt.at if chat.prompt else chat.started_at
        later = [each for each in self._log.entries if each.at > since]
        if not any(LEAVES.match(each.text) for each in later):
            return None
        typed = [each for each in later if each.process in (chat.id, self._author_of(chat))]
        leaving = next((each for each in reversed(typed) if LEAVES.match(each.text)), None)
        if not leaving or typed[-1] == self._settled:
            return None
        if typed[-1] is leaving or datetime.now(UTC) - typed[-1].at > DELAY:
            self._settled = typed[-1]
        is_clear = bool(CLEARS.match(leaving.text))
        if typed[-1] is not leaving and (found := self._chat_after(leaving, is_clear)) and found.prompt:
            return AgentEvent(at=found.prompt.at, conversation_id=found.id, is_cleared=is_clear, has_history=True)
        return AgentEvent(at=leaving.at, is_cleared=True) if is_clear else None

    def _author_of(self, chat: Conversation) -> str | None:
        if chat.prompt not in self._authors:
            is_disputed = chat.prompt is not None and len(self._log.typists(chat.prompt)) > 1
            neighbours = list(read_conversations(self._folder, chat.started_at - DELAY)) if is_disputed else []
            self._authors = {chat.prompt: self._log.author(chat, neighbours)}
        return self._authors[chat.prompt]

    def _chat_after(self, leaving: LogEntry, is_clear: bool) -> Conversation | None:
        chats = list(read_conversations(self._folder, leaving.at - DELAY))
        found = [
            each
            for each in chats
            if each.prompt and each.prompt.at > leaving.at and (leaving.may_cause(each.started_at) or not is_clear)
            if self._log.author(each, chats) == leaving.process
        ]
        return found[0] if len(found) == 1 else None
