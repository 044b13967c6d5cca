"""Follows Codex's subagents by their transcripts. No hook fires when one fails or gets more work."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec
from termyard.agents.transcripts.tail import TranscriptTail, time_of
from termyard.model.base import Json
from termyard.model.signals import Closed, SubagentStarted

MAX_FOLLOWED = 32
ID_LENGTH = 36
NEVER = datetime.fromtimestamp(0, UTC)


def transcript_pattern(id: str) -> str:
    return f"sessions/*/*/*/rollout-*-{id}.jsonl"


class SubagentReader(TranscriptReader):
    def read(self, record: Json) -> Iterator[AgentEvent]:
        id, at = self.path.stem[-ID_LENGTH:], time_of(record)
        match record:
            case {"type": "event_msg", "payload": {"type": "task_started"}}:
                yield AgentEvent(SubagentStarted(id, outlasts_turn=True), at=at)
            case {"type": "event_msg", "payload": {"type": "task_complete" | "turn_aborted"}}:
                yield AgentEvent(Closed(id), at=at)


@dataclass
class FollowedSubagent:
    title: str
    tail: TranscriptTail
    # This is reported until its transcript exists.
    spawning: AgentEvent | None


class Subagents:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._followed: dict[str, FollowedSubagent] = {}

    def add(self, id: str, title: str, at: datetime) -> None:
        tail = TranscriptTail(TranscriptSpec(transcript_pattern, SubagentReader), self._folder, id, NEVER)
        self._followed[id] = FollowedSubagent(title, tail, AgentEvent(SubagentStarted(id, outlasts_turn=True), at=at))
        if len(self._followed) > MAX_FOLLOWED:
            del self._followed[next(iter(self._followed))]

    def poll(self) -> Iterator[AgentEvent]:
        """Yield only each subagent's latest state, so that rereading its history doesn't revive it."""
        for each in self._followed.values():
            facts = each.tail.read().facts
            latest, each.spawning = facts[-1] if facts else each.spawning, None
            if latest:
                yield AgentEvent(latest.fact, each.title, at=latest.at)
