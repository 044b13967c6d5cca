"""Codex's transcript, and its index of names."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

from termyard.agents.backends.codex.commands import Commands
from termyard.agents.backends.codex.modes import read_settings
from termyard.agents.backends.codex.subagents import ID_LENGTH, Subagents, transcript_of
from termyard.agents.signs import Meaning, TranscriptReader, Transcripts
from termyard.model.base import Json
from termyard.model.signals import Finished
from termyard.model.status import State
from termyard.model.usage import Usage

# The index only grows, and a name that is new lies at its end.
MAX_INDEX_BYTES = 1024 * 1024


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._id, folder = path.stem[-ID_LENGTH:], path.parents[4]
        self._index, self._index_size = folder / "session_index.jsonl", 0
        self._subagents, self._commands = Subagents(folder), Commands()
        self._is_aside = False
        # A prompt of the user's has begun the turn, which holds nothing yet.
        self._turn_is_empty = False

    def read(self, record: Json) -> Iterator[Meaning]:
        match record:
            case _ if self._is_aside:
                return
            case {"type": "session_meta", "payload": meta} if meta["id"] == self._id:
                owner = _owner(meta)
                self._is_aside = owner is not None
                yield Meaning(conversation_id=owner, is_aside=self._is_aside, has_history=True)
            case {"type": "turn_context", "payload": settings} | {"payload": {"thread_settings": settings}}:
                yield Meaning(permission_mode=read_settings(settings), at=datetime.fromisoformat(record["timestamp"]))
            case {"type": "event_msg", "payload": event}:
                yield from self._read_event(event, datetime.fromisoformat(record["timestamp"]))
            case {"type": "response_item", "payload": item}:
                yield from self._commands.read(item, datetime.fromisoformat(record["timestamp"]))

    def look_around(self) -> Iterator[Meaning]:
        if not self._is_aside:
            yield from self._subagents.news()
            yield Meaning(title=self._new_name())

    def _read_event(self, event: Json, at: datetime) -> Iterator[Meaning]:
        if "item" in event:
            self._turn_is_empty = False
        match event:
            case {"type": "task_started"}:
                self._turn_is_empty = (event.get("turn_attribution") or {}).get("turn_trigger") == "user"
                yield Meaning(usage=Usage(context_window=event.get("model_context_window")))
            case {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last} as info}:
                usage = Usage(
                    input_tokens=total["input_tokens"],
                    output_tokens=total["output_tokens"],
                    context_tokens=last["total_tokens"],
                    context_window=info.get("model_context_window"),
                )
                yield Meaning(usage=usage)
            case {"type": "task_complete", "error": {"message": str(message)}}:
                yield Meaning(Finished(State.ERROR), words_of(message), turn=event.get("turn_id"), at=at)
            case {"type": "task_complete"} if self._turn_is_empty:  # It keeps no other record of a block.
                yield Meaning(blocked="", at=at)
            case {"type": "task_complete"}:
                yield Meaning(last_message=event.get("last_agent_message"))
            case {"item": {"type": "UserMessage", "content": blocks}}:
                yield Meaning(prompt="".join(block.get("text", "") for block in blocks), at=at)
            case {"item": {"type": "AgentMessage", "content": blocks}}:
                yield Meaning(last_message="".join(block["text"] for block in blocks))
            case {"item": {"type": "CollabAgentToolCall", "tool": "spawn_agent", "receiver_thread_ids": [str(id)]}}:
                self._subagents.add(id, event["item"].get("prompt") or "", at)
            case {"item": {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": str(id)}}:
                self._subagents.add(id, PurePosixPath(event["item"]["agent_path"]).name, at)

    def _new_name(self) -> str | None:
        if (size := self._index.stat().st_size) == self._index_size:
            return None
        with self._index.open("rb") as file:
            file.seek(max(0, size - MAX_INDEX_BYTES))
            lines = [line for line in file.read(MAX_INDEX_BYTES).splitlines() if self._id.encode() in line]
        self._index_size = size
        return str(json.loads(lines[-1])["thread_name"]) if lines else None


def _owner(meta: Json) -> str | None:
    """The title names a subagent while the user watches it, and a side chat even fires hooks under its own id."""
    if meta.get("parent_thread_id"):
        return str(meta.get("session_id") or meta["parent_thread_id"])
    return meta.get("forked_from_id") if meta.get("attached_thread") else None


def words_of(message: str) -> str:
    """It is often the whole body of the API's reply."""
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(message)["error"]["message"])
    return message


TRANSCRIPTS = Transcripts(transcript_of, Reader)
