"""Copilot's transcript. It alone tells of permissions, interrupts and errors."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from termyard.agents.backends.copilot import requests
from termyard.agents.backends.copilot.conversation_folder import ConversationFolder
from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import ToolCall
from termyard.agents.transcripts.entries import EntryKind, ParsedItem, entry, text_entry, tool_call, tool_result
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import TokenCounter
from termyard.model.base import Json
from termyard.model.signals import Asked, Closed, Finished, Progressed, Prompted, StateReported, SubagentStarted
from termyard.model.status import State

# A subagent's end wakes its parent. It stays listed until then, or the parent would seem done for a moment.
WAKING = timedelta(seconds=2)
REMEMBERED_SUBAGENTS = REMEMBERED_CALLS = 100

SHELL_FOOTER = re.compile(r"<shellId: \S+ completed with exit code -?\d+>$")


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._folder = ConversationFolder(path.parent)
        self._tally = TokenCounter()
        self._reply: Json = {}
        self._has_hooks = False
        self._is_in_turn = False
        # The prompt that the hooks were given last.
        self._submitted = ""
        self._titles: dict[str, str] = {}
        self._ended: dict[str, datetime] = {}
        # The arguments of the calls that are under way, which a request for a permission leaves out.
        self._calls: dict[str, Json] = {}

    def read(self, record: Json) -> Iterator[AgentEvent]:
        at, subagent = datetime.fromisoformat(record["timestamp"]), record.get("agentId")
        kind, data = record["type"], record["data"]
        yield from (replace(each, at=at) for each in self._read_request(kind, data))
        if kind == "session.usage_record":
            yield self._count(record["id"], data["usage"], is_main=not subagent)
        elif subagent:
            yield from self._read_subagent(kind, data, subagent, at)
        else:
            for meaning in self._read_turn(kind, data):
                if meaning.fact:
                    self._is_in_turn = isinstance(meaning.fact, Prompted | Progressed)
                yield replace(meaning, at=at)

    def poll_other_files(self) -> Iterator[AgentEvent]:
        yield from self._close_subagents(before=datetime.now(UTC) - WAKING)
        yield AgentEvent(title=self._folder.new_title())
        if successor := self._folder.successor():
            yield successor

    def _read_request(self, kind: str, data: Json) -> Iterator[AgentEvent]:
        """A subagent's too. What is allowed already leaves no such record."""
        asked: tuple[Asked, str] | None = None
        if kind == "permission.requested" and not data.get("resolvedByHook"):
            prompt = data.get("promptRequest") or {}
            asked = requests.permission(data["requestId"], prompt, self._calls.get(prompt.get("toolCallId", ""), {}))
        elif kind == "permission.completed":
            yield AgentEvent(Closed(data["requestId"]))
        elif kind == "tool.execution_start":
            asked = requests.dialog_tool(data["toolCallId"], data["toolName"], _arguments(data))
            self._calls[data["toolCallId"]] = _arguments(data)
            if len(self._calls) > REMEMBERED_CALLS:
                del self._calls[next(iter(self._calls))]
        elif kind == "tool.execution_complete":
            self._calls.pop(data["toolCallId"], None)
        if asked:
            yield AgentEvent(*asked)

    def _read_turn(self, kind: str, data: Json) -> Iterator[AgentEvent]:
        match kind:
            case "session.resume":
                self._has_hooks = self._is_in_turn = False
            case "user.message":
                self._reply = {}
                yield AgentEvent(None if self._has_hooks else Prompted(), has_history=True, prompt=data.get("content"))
            case "assistant.turn_start":  # What it calls a turn is one request to the model.
                yield AgentEvent(Progressed())
                yield from self._close_subagents(before=datetime.now(UTC))
            case "assistant.message":
                self._reply = data
                yield AgentEvent(last_message=data["content"])
            case "tool.execution_start":
                yield AgentEvent(Progressed(), ToolCall(data["toolName"], _arguments(data)).summary)
            case "tool.execution_complete":
                yield AgentEvent(Progressed(resolves=data["toolCallId"]))
            case "hook.start" if data["hookType"] == "userPromptSubmitted":
                self._has_hooks, self._submitted = True, data["input"].get("prompt", "")
            case "hook.end" if data["hookType"] == "userPromptSubmitted" and not self._is_in_turn:
                if (output := data.get("output") or {}).get("decision") == "block":
                    yield blocked_turn(self._submitted, output.get("reason") or "")
            case "hook.start" if data["hookType"] == "agentStop" and "agentId" not in data["input"]:
                yield AgentEvent(Finished(State.DONE), self._reply.get("content", ""))
            case "assistant.turn_end" if not self._has_hooks and self._reply and not self._reply.get("toolRequests"):
                yield AgentEvent(Finished(State.DONE), self._reply["content"])
            case "abort":
                yield AgentEvent(StateReported(State.IDLE))
            # Esc before the first token takes the turn out of the file, and leaves only this.
            case "session.usage_checkpoint" if _is_rewound(data):
                yield AgentEvent(StateReported(State.IDLE))
            case "session.error":  # Not for an attempt that it retries.
                self._reply = {}
                yield AgentEvent(Finished(State.ERROR), data["message"])
            case "system.notification" if data["kind"]["type"] in ("agent_idle", "agent_completed"):
                self._ended.setdefault(data["kind"]["agentId"], datetime.now(UTC))

    def _read_subagent(self, kind: str, data: Json, id: str, at: datetime) -> Iterator[AgentEvent]:
        if kind == "subagent.started":
            self._titles[id] = data.get("agentDescription") or data["agentName"]
            if len(self._titles) > REMEMBERED_SUBAGENTS:
                del self._titles[next(iter(self._titles))]
        if kind in ("subagent.started", "user.message") and id in self._titles:  # It can be given more to do.
            self._ended.pop(id, None)
            yield AgentEvent(SubagentStarted(id, outlasts_turn=True), self._titles[id], at=at)
        elif kind in ("subagent.completed", "subagent.failed", "session.error", "abort"):
            self._ended[id] = at
        elif kind == "tool.execution_complete":
            yield AgentEvent(Closed(data["toolCallId"]), at=at)

    def _close_subagents(self, before: datetime) -> Iterator[AgentEvent]:
        for id in [id for id, at in self._ended.items() if at <= before]:
            del self._ended[id]
            yield AgentEvent(Closed(id))

    def _count(self, record: str, counts: Json, *, is_main: bool) -> AgentEvent:
        """The input includes what was cached. A subagent's tokens count, but its context is its own."""
        usage = self._tally.count(record, counts["inputTokens"], counts["outputTokens"])
        is_own = is_main and counts.get("interactionType", "conversation-agent") == "conversation-agent"
        context = {"context_window": counts.get("maxPromptTokens") or None} if is_own else {"context_tokens": None}
        return AgentEvent(usage=usage.model_copy(update=context))


def _is_rewound(checkpoint: Json) -> bool:
    states = checkpoint.get("promptCacheBreakState") or ()
    return any("rewind" in (each.get("pendingRewriteSources") or ()) for each in states)


def _arguments(call: Json) -> Json:
    """A patch comes as a string."""
    return call["arguments"] if isinstance(call.get("arguments"), dict) else {}


TRANSCRIPTS = TranscriptSpec(lambda id: f"session-state/{id}/events.jsonl", Reader)


def parse_record(record: Json) -> Iterator[ParsedItem]:
    id, at, data = record["id"], datetime.fromisoformat(record["timestamp"]), record["data"]
    if record.get("agentId") or data.get("parentToolCallId"):
        return
    match record["type"]:
        # One with another source is a skill's text, or a note that it sends in the user's name.
        case "user.message" if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            yield from text_entry(EntryKind.PROMPT, id, at, data["content"])
        case "assistant.message":
            yield from text_entry(EntryKind.MESSAGE, id, at, data["content"])
        case "tool.execution_start":
            yield tool_call(data["toolCallId"], at, data["toolName"], data.get("arguments"), record=id)
        case "tool.execution_complete":
            result = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message", "")
            has_failed = data.get("success") is False or bool((data.get("shellExecution") or {}).get("exitCode"))
            yield tool_result(data["toolCallId"], SHELL_FOOTER.sub("", result), has_failed=has_failed)
        case "abort":
            yield entry(EntryKind.INTERRUPT, id, at)
        case "session.error":
            yield entry(EntryKind.ERROR, id, at, data["message"])
        case "session.compaction_complete" if data["success"]:
            yield entry(EntryKind.COMPACTION, id, at)


PAGER = JsonlPager(TRANSCRIPTS, parse_record)
