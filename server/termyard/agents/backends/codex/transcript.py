"""Parses Codex's transcript. The viewer uses its events, which omit the context that the model is also sent."""

import json
import re
import shlex
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from termyard.agents.backends.codex.modes import read_settings
from termyard.agents.status_sources import AgentEvent, ModelReading, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import risk_notes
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
from termyard.agents.transcripts.tail import TranscriptTail, time_of
from termyard.model.base import Json
from termyard.model.signals import Asked, BackgroundStarted, Closed, Finished, SubagentStarted
from termyard.model.status import RequestKind, State
from termyard.model.usage import Usage

# The hook reports these, or they only affect the output and the dialog's options.
KNOWN_ARGUMENTS = (
    *("cmd", "workdir", "sandbox_permissions", "justification"),
    *("prefix_rule", "tty", "yield_time_ms", "max_output_tokens"),
)
REMEMBERED_CALLS = 32

# The index of titles only grows, so a new title is near its end.
MAX_INDEX_BYTES = 1024 * 1024

SHELL_TOOL = "exec_command"
STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
ABORTED = "aborted by user"
FAILURE = re.compile(rf"^((Process exited with code|Exit code:) -?[1-9]|{ABORTED}|Script failed)", re.MULTILINE)
# Either is named in these first characters, before the tool's own output.
HEADER_LENGTH = 100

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
    """Follows subagents by their transcripts. No hook fires when one fails or gets more work."""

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


class Commands:
    """Reads what no hook tells of a command: unusual arguments, such as a custom shell, and that it keeps running."""

    def __init__(self) -> None:
        self._noted: deque[str] = deque(maxlen=REMEMBERED_CALLS)
        self._started: deque[tuple[str, str]] = deque(maxlen=REMEMBERED_CALLS)

    def read(self, item: Json, at: datetime) -> Iterator[AgentEvent]:
        match item:
            case {"type": "function_call", "name": "exec_command", "call_id": str(id)}:
                arguments = json.loads(item["arguments"])
                self._started.append((id, str(arguments["cmd"])))
                if notes := risk_notes({name: each for name, each in arguments.items() if name not in KNOWN_ARGUMENTS}):
                    self._noted.append(id)
                    asked = Asked(
                        RequestKind.PERMISSION, id, sign=str(arguments["cmd"]), notes=notes, is_tentative=True
                    )
                    yield AgentEvent(asked, at=at)
            case {"type": "function_call_output", "call_id": str(id)}:
                if id in self._noted:
                    yield AgentEvent(Closed(id), at=at)
                command, header = dict(self._started).get(id), text_of(item["output"])[:HEADER_LENGTH]
                if command and (running := STILL_RUNNING.search(header)):
                    yield AgentEvent(BackgroundStarted(f"process-{running[1]}"), command, at=at)


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._id, folder = path.stem[-ID_LENGTH:], path.parents[4]
        self._index, self._index_size = folder / "session_index.jsonl", 0
        self._subagents, self._commands = Subagents(folder), Commands()
        self._is_side_conversation = False
        # The user's prompt has begun a turn that has no items yet.
        self._turn_is_empty = False

    def read(self, record: Json) -> Iterator[AgentEvent]:
        match record:
            case _ if self._is_side_conversation:
                return
            case {"type": "session_meta", "payload": meta} if meta["id"] == self._id:
                owner = _main_conversation(meta)
                self._is_side_conversation = owner is not None
                yield AgentEvent(
                    conversation_id=owner, is_side_conversation=self._is_side_conversation, has_history=True
                )
            case {"type": "turn_context", "payload": settings}:
                yield AgentEvent(permission_mode=read_settings(settings), at=time_of(record))
            case {"payload": {"thread_settings": settings}}:
                yield AgentEvent(permission_mode=read_settings(settings), at=time_of(record))
                traits = {"effort": settings.get("reasoning_effort"), "service_tier": settings.get("service_tier")}
                model = ModelReading(settings.get("model"), traits)
                yield AgentEvent(model=model, folder=settings.get("cwd"), at=time_of(record))
            case {"type": "event_msg", "payload": event}:
                yield from self._read_event(event, time_of(record))
            case {"type": "response_item", "payload": item}:
                yield from self._commands.read(item, time_of(record))

    def poll_other_files(self) -> Iterator[AgentEvent]:
        if not self._is_side_conversation:
            yield from self._subagents.poll()
            yield AgentEvent(title=self._new_name())

    def _read_event(self, event: Json, at: datetime) -> Iterator[AgentEvent]:
        if "item" in event:
            self._turn_is_empty = False
        match event:
            case {"type": "task_started"}:
                self._turn_is_empty = (event.get("turn_attribution") or {}).get("turn_trigger") == "user"
                yield AgentEvent(usage=Usage(context_window=event.get("model_context_window")))
            case {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last} as info}:
                usage = Usage(
                    input_tokens=total["input_tokens"],
                    output_tokens=total["output_tokens"],
                    context_tokens=last["total_tokens"],
                    context_window=info.get("model_context_window"),
                )
                yield AgentEvent(usage=usage)
            case {"type": "task_complete", "error": {"message": str(message)}}:
                yield AgentEvent(Finished(State.ERROR), _error_message(message), turn=event.get("turn_id"), at=at)
            case {"type": "task_complete"} if self._turn_is_empty:  # This is its only record of a blocked prompt.
                yield blocked_turn(None, "", at)
            case {"type": "task_complete"}:
                yield AgentEvent(last_message=event.get("last_agent_message"))
            case {"item": {"type": "UserMessage", "content": blocks}}:
                yield AgentEvent(prompt="".join(block.get("text", "") for block in blocks), at=at)
            case {"type": "item_completed", "item": {"type": "CommandExecution", "process_id": str(id)}}:
                yield AgentEvent(Closed(f"process-{id}"), at=at)
            case {"item": {"type": "AgentMessage", "content": blocks}}:
                yield AgentEvent(last_message="".join(block["text"] for block in blocks))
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


def _main_conversation(meta: Json) -> str | None:
    """Return the parent of a subagent or side chat. Its id can reach us by the title or by hooks."""
    if meta.get("parent_thread_id"):
        return str(meta.get("session_id") or meta["parent_thread_id"])
    return meta.get("forked_from_id") if meta.get("attached_thread") else None


def _error_message(message: str) -> str:
    """Extract the message from what is often the API's whole reply."""
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(message)["error"]["message"])
    return message


def parse_record(record: Json) -> Iterator[ParsedItem]:
    at = time_of(record)
    id = f"{record['payload'].get('type', record['type'])}@{record['timestamp']}"  # For records without an id.
    match record["type"], record["payload"]:
        case "event_msg", {"type": "item_completed", "item": item}:
            yield from _parse_item(item, at)
        case "event_msg", {"type": "user_message" | "agent_message" as kind, "message": str(text)}:  # Older versions.
            yield from text_entry(EntryKind.PROMPT if kind == "user_message" else EntryKind.MESSAGE, id, at, text)
        case "event_msg", {"type": "task_complete", "error": {"message": str(message)}}:
            yield entry(EntryKind.ERROR, id, at, _error_message(message))
        case "event_msg", {"type": "turn_aborted"}:
            yield entry(EntryKind.INTERRUPT, id, at)
        case "compacted", _:
            yield entry(EntryKind.COMPACTION, id, at)
        case "response_item", {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}:
            yield tool_call(call, at, name, _parse_arguments(arguments))
        case "response_item", {"type": "custom_tool_call", "call_id": call, "name": name, "input": input}:
            yield tool_call(call, at, name, input)
        case "response_item", {"type": "function_call_output" | "custom_tool_call_output", "call_id": call} as output:
            result = text_of(output["output"])
            failure = FAILURE.search(result[:HEADER_LENGTH])
            yield tool_result(call, result, has_failed=bool(failure), is_aborted=ABORTED in result[:HEADER_LENGTH])


def _parse_item(item: Json, at: datetime) -> Iterator[ParsedItem]:
    id, is_denied = item["id"], item.get("status") == "declined"
    has_failed = is_denied or item.get("status") == "failed"
    match item:
        case {"type": "UserMessage", "content": blocks}:
            yield from text_entry(EntryKind.PROMPT, id, at, text_of(blocks))
        case {"type": "AgentMessage", "content": blocks}:
            yield from text_entry(EntryKind.MESSAGE, id, at, text_of(blocks))
        case {"type": "Plan", "text": text}:
            yield from text_entry(EntryKind.MESSAGE, id, at, text)
        # Yield the call too, since a command run by the model's script has no call record.
        case {"type": "CommandExecution", "command": argv}:
            command = argv[2] if len(argv) == 3 and argv[1] in ("-c", "-lc") else shlex.join(argv)
            result = item.get("aggregated_output") or ("Declined." if is_denied else "")
            yield tool_call(id, at, SHELL_TOOL, {"command": command}).with_result(
                tool_result(id, result, has_failed=has_failed, is_denied=is_denied)
            )
        case {"type": "FileChange" | "McpToolCall"} if has_failed:
            result = item.get("stderr") or (item.get("error") or {}).get("message", "")
            yield tool_result(id, result, has_failed=True, is_denied=is_denied)
        case {"type": "WebSearch", "query": query}:
            yield tool_call(id, at, "web_search", {"query": query}).with_result(tool_result(id, "", has_failed=False))


def _parse_arguments(arguments: str) -> object:
    with suppress(ValueError, AttributeError):
        return {"command" if name == "cmd" else name: value for name, value in json.loads(arguments).items()}
    return arguments


def _find_base(first: Json) -> tuple[str, int]:
    base = first["payload"]["history_base"]
    return base["thread_id"], base["end_byte_offset"]


TRANSCRIPTS = TranscriptSpec(transcript_pattern, Reader)
PAGER = JsonlPager(TRANSCRIPTS, parse_record, _find_base)
