"""Parses Pi's transcript, for its status and for the transcript viewer."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec
from termyard.agents.transcripts.entries import (
    EntryKind,
    ParsedItem,
    entry,
    text_entry,
    text_of,
    tool_call,
    tool_result,
)
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import TokenCounter, time_of
from termyard.model.base import Json
from termyard.model.signals import Retrying

INPUT_COUNTS = ("input", "cacheRead", "cacheWrite")

# Pi replaces a skill's command with the skill's whole text.
SKILL = re.compile(r'<skill name="([^"]*)".*?</skill>\s*', re.DOTALL)


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tokens = TokenCounter()
        self._reply: Json = {}

    def read(self, record: Json) -> Iterator[AgentEvent]:
        match record:
            case {"type": "session_info", "name": str(name)}:
                yield AgentEvent(title=name)
            # Before it tries again, it takes the failed reply out of the context.
            case {"type": "context_edit", "targetId": id} if id == self._reply.get("id"):
                if cause := self._reply["message"].get("errorMessage"):
                    yield AgentEvent(Retrying(), cause, at=time_of(record))
            case {"type": "message", "message": {"role": "user"}}:
                yield AgentEvent(has_history=True)
            case {"type": "message", "message": {"role": "assistant", "content": blocks, "usage": counts}}:
                self._reply = record
                yield AgentEvent(last_message="\n".join(block["text"] for block in blocks if block["type"] == "text"))
                # A failed or aborted reply has counts of zero.
                if input_tokens := sum(counts.get(name) or 0 for name in INPUT_COUNTS):
                    yield AgentEvent(usage=self._tokens.count(record["id"], input_tokens, counts["output"]))


def parse_record(record: Json) -> Iterator[ParsedItem]:
    id, at = record["id"], time_of(record)
    match record["type"], record.get("message", {}):
        case "compaction", _:
            yield entry(EntryKind.COMPACTION, id, at)
        case "message", {"role": "user", "content": content}:
            skill = SKILL.match(text := text_of(content))
            yield from text_entry(
                EntryKind.PROMPT, id, at, f"/skill:{skill[1]} {text[skill.end() :]}" if skill else text
            )
        case "message", {"role": "bashExecution", "command": command}:
            yield entry(EntryKind.PROMPT, id, at, f"! {command}")
        case "message", {"role": "assistant"} as reply:
            yield from _parse_reply(reply, id, at)
        case "message", {"role": "toolResult", "toolCallId": call} as result:
            yield tool_result(call, text_of(result["content"]), has_failed=bool(result.get("isError")))


def _parse_reply(reply: Json, id: str, at: datetime) -> Iterator[ParsedItem]:
    yield from text_entry(EntryKind.MESSAGE, id, at, text_of(reply["content"]))
    for block in reply["content"]:
        if block["type"] == "toolCall":
            yield tool_call(block["id"], at, block["name"], block.get("arguments"), record=id)
    if reply.get("stopReason") == "aborted":
        yield entry(EntryKind.INTERRUPT, f"{id}-end", at)
    elif reply.get("stopReason") == "error":
        yield entry(EntryKind.ERROR, f"{id}-end", at, reply.get("errorMessage", ""))


TRANSCRIPTS = TranscriptSpec(lambda id: f"sessions/*/*_{id}.jsonl", Reader)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
