"""Finds the conversation that a Gemini process has moved to, as after `/clear`.

No hook or transcript links the two. But `logs.json` holds all typed text under the launch id of its process, so a
conversation belongs to the process that typed its prompts. In doubt, it belongs to none.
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
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS, time_of
from termyard.model.base import Json

CLEAR_COMMAND = re.compile(r"/(clear|new)(\s|$)")
SWITCH_COMMAND = re.compile(r"/(clear|new|resume|chat)(\s|$)")
# The longest time from typing to its record. The user's hooks and model selection come between.
MAX_DELAY = timedelta(minutes=1)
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
        return self.at <= at <= self.at + MAX_DELAY

    def may_be(self, prompt: TypedText) -> bool:
        return self.text == prompt.text and self.may_cause(prompt.at)


@dataclass
class Conversation:
    id: str
    started_at: datetime
    prompt: TypedText | None = None  # The last prompt.


class PromptLog:
    """The project's `logs.json`, with all text typed into any of its processes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._version: tuple[int, int] | None = None
        self.entries: list[LogEntry] = []

    def reload(self) -> None:
        """Reload the log. Gemini rewrites it in place, so a half-written one is retried at the next poll."""
        with suppress(OSError, *PARSE_ERRORS):
            found = self._path.stat()
            if (version := (found.st_mtime_ns, found.st_size)) != self._version and found.st_size < MAX_LOG_BYTES:
                self.entries = [
                    LogEntry(each["message"].strip(), time_of(each), each["sessionId"])
                    for each in json.loads(self._path.read_bytes())[-MAX_ENTRIES:]
                ]
                self._version = version

    def typed_by(self, prompt: TypedText) -> set[str]:
        return {each.process for each in self.entries if each.may_be(prompt)}

    def typed_after(self, conversation: Conversation) -> list[LogEntry]:
        """Return what was typed after the last prompt. Places are compared, since the clock may have been set back."""
        prompt = conversation.prompt
        if places := [place for place, each in enumerate(self.entries) if prompt and each.may_be(prompt)]:
            return self.entries[places[-1] + 1 :]
        return [each for each in self.entries if each.at > (prompt.at if prompt else conversation.started_at)]

    def author(self, conversation: Conversation, others: list[Conversation]) -> str | None:
        """Return the process that typed the last prompt. In a tie, pick the one whose launch or clear began it."""
        found = self.typed_by(conversation.prompt) if conversation.prompt else set()
        if len(found) > 1 and conversation.id in found:
            return conversation.id
        if len(found) > 1:
            launched = {each.process for each in self.entries}
            starts = [each.started_at for each in others if each.id not in launched]
            found &= {
                each.process
                for each in self.entries
                if CLEAR_COMMAND.match(each.text) and each.may_cause(conversation.started_at)
                if not any(each.at <= start < conversation.started_at for start in starts)
            }
        return found.pop() if len(found) == 1 else None


def read_prompt(record: Json) -> TypedText | None:
    """Return a record's prompt. It may be one that Gemini injected, which the log lacks."""
    if record.get("type") != "user":
        return None
    content = record.get("displayContent") or record["content"]
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    if not text or text.startswith("<session_context>"):
        return None
    return TypedText(text.strip(), time_of(record))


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
        conversation = Conversation(header["sessionId"], datetime.fromisoformat(header["startTime"]))
        for line in lines:
            with suppress(*PARSE_ERRORS):
                if b'"user"' in line[:200]:
                    conversation.prompt = read_prompt(json.loads(line)) or conversation.prompt
    return conversation


class NextConversationFinder:
    def __init__(self, folder: Path, log: PromptLog) -> None:
        self._folder = folder
        self._log = log
        self._authors: dict[TypedText | None, str | None] = {}
        # The last entry that needs no further search.
        self._searched_until: LogEntry | None = None

    def find(self, conversation: Conversation) -> AgentEvent | None:
        """Return any switch away from `chat`. Other transcripts are opened only after a command such as /clear."""
        later = self._log.typed_after(conversation)
        if not any(SWITCH_COMMAND.match(each.text) for each in later):
            return None
        typed = [each for each in later if each.process in (conversation.id, self._author_of(conversation))]
        command = next((each for each in reversed(typed) if SWITCH_COMMAND.match(each.text)), None)
        if not command or typed[-1] == self._searched_until:
            return None
        if typed[-1] is command or abs(datetime.now(UTC) - typed[-1].at) > MAX_DELAY:
            self._searched_until = typed[-1]
        is_clear = bool(CLEAR_COMMAND.match(command.text))
        prompts = typed[typed.index(command) + 1 :]
        if prompts and (found := self._find_after(command, prompts, is_clear)) and found.prompt:
            return AgentEvent(at=found.prompt.at, conversation_id=found.id, is_cleared=is_clear, has_history=True)
        return AgentEvent(at=command.at, is_cleared=True) if is_clear else None

    def _author_of(self, conversation: Conversation) -> str | None:
        if conversation.prompt not in self._authors:
            is_disputed = conversation.prompt is not None and len(self._log.typed_by(conversation.prompt)) > 1
            others = list(read_conversations(self._folder, conversation.started_at - MAX_DELAY)) if is_disputed else []
            self._authors = {conversation.prompt: self._log.author(conversation, others)}
        return self._authors[conversation.prompt]

    def _find_after(self, command: LogEntry, prompts: list[LogEntry], is_clear: bool) -> Conversation | None:
        earliest = min(each.at for each in (command, *prompts))
        conversations = list(read_conversations(self._folder, earliest - MAX_DELAY))
        found = [
            each
            for each in conversations
            if each.prompt and any(typed.may_be(each.prompt) for typed in prompts)
            if command.may_cause(each.started_at) or not is_clear
            if self._log.author(each, conversations) == command.process
        ]
        return found[0] if len(found) == 1 else None
