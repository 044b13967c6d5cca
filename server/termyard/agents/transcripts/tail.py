"""Reading a conversation's transcript as it grows."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec
from termyard.model.usage import Usage

# An id comes from a hook, and must lead to no file outside the CLI's folder.
SAFE_ID = re.compile(r"\w[\w.-]*", re.ASCII)
# A longer record holds an image or a whole file, and is skipped.
MAX_RECORD_BYTES = 8 * 1024 * 1024
MAX_BYTES_AT_ONCE = 64 * 1024 * 1024
MAX_FACTS_AT_ONCE, MAX_PROMPTS_AT_ONCE = 200, 10
# What a parser raises on JSON of another shape than it knows.
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

# A reply's records lie close together, so older ones need not be told apart.
REMEMBERED_REPLIES = 1000


@dataclass
class TranscriptUpdate:
    # The latest of all that is not a fact.
    summary: AgentEvent = field(default_factory=AgentEvent)
    facts: deque[AgentEvent] = field(default_factory=lambda: deque(maxlen=MAX_FACTS_AT_ONCE))
    prompts: deque[AgentEvent] = field(default_factory=lambda: deque(maxlen=MAX_PROMPTS_AT_ONCE))
    # That the CLI has gone on to another conversation.
    switch: AgentEvent | None = None
    # The latest permission mode, with its time.
    mode: AgentEvent | None = None

    def __iter__(self) -> Iterator[AgentEvent]:
        return (
            each
            for each in (self.summary, self.mode, *self.facts, *self.prompts, self.switch)
            if each and each != AgentEvent()
        )

    def add(self, meaning: AgentEvent) -> None:
        if meaning.conversation_id or meaning.is_cleared:
            self.switch = meaning
            return
        if meaning.permission_mode:
            self.mode = AgentEvent(permission_mode=meaning.permission_mode, at=meaning.at)
        if meaning.fact:
            self.facts.append(AgentEvent(meaning.fact, meaning.detail, turn=meaning.turn, at=meaning.at))
        if meaning.resolves_prompt:
            self.prompts.append(AgentEvent(prompt=meaning.prompt, blocked=meaning.blocked, at=meaning.at))
        known = self.summary
        self.summary = replace(
            known,
            has_history=known.has_history or meaning.has_history,
            title=meaning.title or known.title,
            last_message=meaning.last_message or known.last_message,
            usage=known.usage.updated(meaning.usage) if known.usage and meaning.usage else meaning.usage or known.usage,
        )


def find_transcript(transcripts: TranscriptSpec, folder: Path, conversation: str) -> Path | None:
    """Blocks on the disk."""
    with suppress(OSError):
        if SAFE_ID.fullmatch(conversation):
            found = filter(Path.is_file, folder.glob(transcripts.pattern(conversation)))
            return max(found, key=lambda path: path.stat().st_mtime, default=None)
    return None


class TranscriptTail:
    def __init__(self, transcripts: TranscriptSpec, folder: Path, conversation: str, read_until: datetime) -> None:
        self._transcripts = transcripts
        self._folder = folder
        self._conversation = conversation
        self._read_until = read_until
        self._reader: TranscriptReader | None = None
        self._inode = self._offset = 0

    @property
    def is_found(self) -> bool:
        return self._reader is not None

    def read(self) -> TranscriptUpdate:
        """Blocks on the disk. Facts up to `read_until` are known already, but the counts need every record."""
        news = TranscriptUpdate()
        if not self._reader and (path := find_transcript(self._transcripts, self._folder, self._conversation)):
            self._reader, self._inode, self._offset = self._transcripts.reader(path), 0, 0
        if not (reader := self._reader):
            return news
        try:
            for line in self._new_lines(reader.path):
                with suppress(*PARSE_ERRORS):
                    for meaning in reader.read(json.loads(line)):
                        news.add(self._without_known(meaning))
        except OSError:
            self._reader = None
        with suppress(OSError, *PARSE_ERRORS):
            for meaning in reader.poll_other_files():
                news.add(self._without_known(meaning))
        return news

    def _without_known(self, meaning: AgentEvent) -> AgentEvent:
        is_known = meaning.at and meaning.at <= self._read_until
        return replace(meaning, fact=None, prompt=None, blocked=None) if is_known else meaning

    def _new_lines(self, path: Path) -> Iterator[bytes]:
        found = path.stat()
        if found.st_size < self._offset or self._inode not in (0, found.st_ino):
            raise FileNotFoundError(path)  # It has been written anew, and is read again from its start.
        self._inode, end = found.st_ino, self._offset + MAX_BYTES_AT_ONCE
        if found.st_size == self._offset:
            return
        with path.open("rb") as file:
            file.seek(self._offset)
            # A piece of an overlong record is no JSON, and so is skipped. A short line without an end is unfinished.
            while self._offset < end and (line := file.readline(MAX_RECORD_BYTES)):
                if not line.endswith(b"\n") and len(line) < MAX_RECORD_BYTES:
                    return
                self._offset += len(line)
                yield line


class TokenCounter:
    """One reply can have several records, with growing counts. It counts once, by its last."""

    def __init__(self) -> None:
        self._replies: dict[str, tuple[int, int]] = {}
        self._input = self._output = 0

    def count(self, reply: str, input_tokens: int, output_tokens: int) -> Usage:
        earlier_input, earlier_output = self._replies.pop(reply, (0, 0))
        self._input += input_tokens - earlier_input
        self._output += output_tokens - earlier_output
        self._replies[reply] = (input_tokens, output_tokens)
        if len(self._replies) > REMEMBERED_REPLIES:
            del self._replies[next(iter(self._replies))]
        return Usage(input_tokens=self._input, output_tokens=self._output, context_tokens=input_tokens + output_tokens)
