"""Follows a transcript as it grows, and counts its tokens."""

import json
import math
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec
from termyard.model.base import Json
from termyard.model.usage import Usage

# An id comes from a hook, and must not lead outside the CLI's folder.
SAFE_ID = re.compile(r"\w[\w.-]*", re.ASCII)
# A longer record holds an image or a whole file, and is skipped.
MAX_RECORD_BYTES = 8 * 1024 * 1024
MAX_BYTES_AT_ONCE = 64 * 1024 * 1024
MAX_FACTS_AT_ONCE, MAX_PROMPTS_AT_ONCE, MAX_MODELS_AT_ONCE = 200, 10, 10
# A parser raises these on JSON of an unexpected shape.
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

# A reply's records lie close together, so older replies can be forgotten.
MAX_REPLIES = 1000


@dataclass
class TranscriptUpdate:
    """What one poll found, merged and bounded."""

    # The latest title, message and usage.
    summary: AgentEvent = field(default_factory=AgentEvent)
    facts: deque[AgentEvent] = field(default_factory=lambda: deque(maxlen=MAX_FACTS_AT_ONCE))
    prompts: deque[AgentEvent] = field(default_factory=lambda: deque(maxlen=MAX_PROMPTS_AT_ONCE))
    models: deque[AgentEvent] = field(default_factory=lambda: deque(maxlen=MAX_MODELS_AT_ONCE))
    # The latest folder, with its time.
    move: AgentEvent | None = None
    # A switch to another conversation.
    switch: AgentEvent | None = None
    # The latest permission mode, with its time.
    mode: AgentEvent | None = None

    def __iter__(self) -> Iterator[AgentEvent]:
        events = (self.summary, self.mode, *self.models, *self.facts, *self.prompts, self.switch)
        return (each for each in events if each and each != AgentEvent())

    def add(self, event: AgentEvent) -> None:
        if event.conversation_id or event.is_cleared:
            self.switch = event
            return
        if event.permission_mode:
            self.mode = AgentEvent(permission_mode=event.permission_mode, at=event.at)
        if event.model and not (self.models and self.models[-1].model == event.model):
            self.models.append(AgentEvent(model=event.model, at=event.at))
        if event.folder:
            self.move = AgentEvent(folder=event.folder, at=event.at)
        if event.fact:
            self.facts.append(AgentEvent(event.fact, event.detail, turn=event.turn, at=event.at))
        if event.resolves_prompt:
            self.prompts.append(AgentEvent(prompt=event.prompt, blocked=event.blocked, at=event.at))
        known = self.summary
        self.summary = replace(
            known,
            has_history=known.has_history or event.has_history,
            title=event.title or known.title,
            last_message=event.last_message or known.last_message,
            usage=known.usage.updated(event.usage) if known.usage and event.usage else event.usage or known.usage,
        )


def time_of(record: Json) -> datetime:
    return datetime.fromisoformat(record["timestamp"])


def find_transcript(transcripts: TranscriptSpec, folder: Path, conversation: str) -> Path | None:
    """Return the conversation's newest file. Blocking."""
    with suppress(OSError):
        if SAFE_ID.fullmatch(conversation):
            found = filter(Path.is_file, folder.glob(transcripts.pattern(conversation)))
            return max(found, key=lambda path: path.stat().st_mtime, default=None)
    return None


class TranscriptTail:
    """Reads a transcript from its start. What was read before, by both its time and its place, only adds tokens."""

    def __init__(
        self,
        transcripts: TranscriptSpec,
        folder: Path,
        conversation: str,
        read_until: datetime,
        read_bytes: int | None = None,
    ) -> None:
        self._transcripts = transcripts
        self._folder = folder
        self._conversation = conversation
        self._read_until = read_until
        self._read_bytes = math.inf if read_bytes is None else read_bytes
        self._reader: TranscriptReader | None = None
        self._inode = self.offset = 0
        self._has_caught_up = False

    @property
    def is_found(self) -> bool:
        return self._reader is not None

    def read(self) -> TranscriptUpdate:
        """Read all the new records. Blocking."""
        update = TranscriptUpdate()
        while self.read_some(update):
            pass
        return update

    def read_some(self, update: TranscriptUpdate) -> bool:
        """Add a bounded share of the new records to `update`, and return whether there may be more. Blocking."""
        if not self._reader and (path := find_transcript(self._transcripts, self._folder, self._conversation)):
            self._reader, self._inode, self.offset = self._transcripts.reader(path), 0, 0
        if not (reader := self._reader):
            return False
        end = self.offset + MAX_BYTES_AT_ONCE
        try:
            for line in self._new_lines(reader.path, end):
                with suppress(*PARSE_ERRORS):
                    for event in reader.read(json.loads(line)):
                        update.add(event if self.offset > self._read_bytes else self._without_known(event))
            if self.offset >= end:
                return True
        except OSError:
            self._reader, self._has_caught_up = None, False
        with suppress(OSError, *PARSE_ERRORS):
            for event in reader.poll_other_files():
                update.add(event if self._has_caught_up else self._without_known(event))
        self._has_caught_up = self.is_found
        return False

    def _without_known(self, event: AgentEvent) -> AgentEvent:
        is_known = event.at and event.at <= self._read_until
        return replace(event, fact=None, prompt=None, blocked=None, model=None, folder=None) if is_known else event

    def _new_lines(self, path: Path, end: int) -> Iterator[bytes]:
        found = path.stat()
        if found.st_size < self.offset or self._inode not in (0, found.st_ino):
            raise FileNotFoundError(path)  # The file was replaced, so it is reread from the start.
        self._inode = found.st_ino
        if found.st_size == self.offset:
            return
        with path.open("rb") as file:
            file.seek(self.offset)
            # A piece of an overlong record fails to parse, and is skipped. A short line with no newline is unfinished.
            while self.offset < end and (line := file.readline(MAX_RECORD_BYTES)):
                if not line.endswith(b"\n") and len(line) < MAX_RECORD_BYTES:
                    return
                self.offset += len(line)
                yield line


class TokenCounter:
    """Adds up tokens. A reply can have several records with growing counts, and only its last counts."""

    def __init__(self) -> None:
        self._replies: dict[str, tuple[int, int]] = {}
        self._input = self._output = 0

    def count(self, reply: str, input_tokens: int, output_tokens: int) -> Usage:
        earlier_input, earlier_output = self._replies.pop(reply, (0, 0))
        self._input += input_tokens - earlier_input
        self._output += output_tokens - earlier_output
        self._replies[reply] = (input_tokens, output_tokens)
        if len(self._replies) > MAX_REPLIES:
            del self._replies[next(iter(self._replies))]
        return Usage(input_tokens=self._input, output_tokens=self._output, context_tokens=input_tokens + output_tokens)
