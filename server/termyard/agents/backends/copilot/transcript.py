"""Copilot's transcript. It alone tells of permissions, interrupts and errors."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from termyard.agents.backends.copilot import requests
from termyard.agents.backends.copilot.folder import Folder
from termyard.agents.calls import Call
from termyard.agents.signs import Meaning, TranscriptReader, Transcripts, blocked_turn
from termyard.agents.tally import Tally
from termyard.model.base import Json
from termyard.model.signals import Asked, Closed, Declared, Delegated, Finished, Progressed, Prompted
from termyard.model.status import State

# A subagent's end wakes its parent. It stays listed until then, or the parent would seem done for a moment.
WAKING = timedelta(seconds=2)
REMEMBERED_SUBAGENTS = REMEMBERED_CALLS = 100


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._folder = Folder(path.parent)
        self._tally = Tally()
        self._reply: Json = {}
        self._has_hooks = False
        self._is_in_turn = False
        # The prompt that the hooks were given last.
        self._submitted = ""
        self._titles: dict[str, str] = {}
        self._ended: dict[str, datetime] = {}
        # The arguments of the calls that are under way, which a request for a permission leaves out.
        self._calls: dict[str, Json] = {}

    def read(self, record: Json) -> Iterator[Meaning]:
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

    def look_around(self) -> Iterator[Meaning]:
        yield from self._close_subagents(before=datetime.now(UTC) - WAKING)
        yield Meaning(title=self._folder.new_title())
        if successor := self._folder.successor():
            yield successor

    def _read_request(self, kind: str, data: Json) -> Iterator[Meaning]:
        """A subagent's too. What is allowed already leaves no such record."""
        asked: tuple[Asked, str] | None = None
        if kind == "permission.requested" and not data.get("resolvedByHook"):
            prompt = data.get("promptRequest") or {}
            asked = requests.permission(data["requestId"], prompt, self._calls.get(prompt.get("toolCallId", ""), {}))
        elif kind == "permission.completed":
            yield Meaning(Closed(data["requestId"]))
        elif kind == "tool.execution_start":
            asked = requests.dialog_tool(data["toolCallId"], data["toolName"], _arguments(data))
            self._calls[data["toolCallId"]] = _arguments(data)
            if len(self._calls) > REMEMBERED_CALLS:
                del self._calls[next(iter(self._calls))]
        elif kind == "tool.execution_complete":
            self._calls.pop(data["toolCallId"], None)
        if asked:
            yield Meaning(*asked)

    def _read_turn(self, kind: str, data: Json) -> Iterator[Meaning]:
        match kind:
            case "session.resume":
                self._has_hooks = self._is_in_turn = False
            case "user.message":
                self._reply = {}
                yield Meaning(None if self._has_hooks else Prompted(), has_history=True, prompt=data.get("content"))
            case "assistant.turn_start":  # What it calls a turn is one request to the model.
                yield Meaning(Progressed())
                yield from self._close_subagents(before=datetime.now(UTC))
            case "assistant.message":
                self._reply = data
                yield Meaning(last_message=data["content"])
            case "tool.execution_start":
                yield Meaning(Progressed(), Call(data["toolName"], _arguments(data)).summary)
            case "tool.execution_complete":
                yield Meaning(Progressed(settles=data["toolCallId"]))
            case "hook.start" if data["hookType"] == "userPromptSubmitted":
                self._has_hooks, self._submitted = True, data["input"].get("prompt", "")
            case "hook.end" if data["hookType"] == "userPromptSubmitted" and not self._is_in_turn:
                if (output := data.get("output") or {}).get("decision") == "block":
                    yield blocked_turn(self._submitted, output.get("reason") or "")
            case "hook.start" if data["hookType"] == "agentStop" and "agentId" not in data["input"]:
                yield Meaning(Finished(State.DONE), self._reply.get("content", ""))
            case "assistant.turn_end" if not self._has_hooks and self._reply and not self._reply.get("toolRequests"):
                yield Meaning(Finished(State.DONE), self._reply["content"])
            case "abort":
                yield Meaning(Declared(State.IDLE))
            # Esc before the first token takes the turn out of the file, and leaves only this.
            case "session.usage_checkpoint" if _is_rewound(data):
                yield Meaning(Declared(State.IDLE))
            case "session.error":  # Not for an attempt that it retries.
                self._reply = {}
                yield Meaning(Finished(State.ERROR), data["message"])
            case "system.notification" if data["kind"]["type"] in ("agent_idle", "agent_completed"):
                self._ended.setdefault(data["kind"]["agentId"], datetime.now(UTC))

    def _read_subagent(self, kind: str, data: Json, id: str, at: datetime) -> Iterator[Meaning]:
        if kind == "subagent.started":
            self._titles[id] = data.get("agentDescription") or data["agentName"]
            if len(self._titles) > REMEMBERED_SUBAGENTS:
                del self._titles[next(iter(self._titles))]
        if kind in ("subagent.started", "user.message") and id in self._titles:  # It can be given more to do.
            self._ended.pop(id, None)
            yield Meaning(Delegated(id, outlasts_turn=True), self._titles[id], at=at)
        elif kind in ("subagent.completed", "subagent.failed", "session.error", "abort"):
            self._ended[id] = at
        elif kind == "tool.execution_complete":
            yield Meaning(Closed(data["toolCallId"]), at=at)

    def _close_subagents(self, before: datetime) -> Iterator[Meaning]:
        for id in [id for id, at in self._ended.items() if at <= before]:
            del self._ended[id]
            yield Meaning(Closed(id))

    def _count(self, record: str, counts: Json, *, is_main: bool) -> Meaning:
        """The input includes what was cached. A subagent's tokens count, but its context is its own."""
        usage = self._tally.count(record, counts["inputTokens"], counts["outputTokens"])
        is_own = is_main and counts.get("interactionType", "conversation-agent") == "conversation-agent"
        context = {"context_window": counts.get("maxPromptTokens") or None} if is_own else {"context_tokens": None}
        return Meaning(usage=usage.model_copy(update=context))


def _is_rewound(checkpoint: Json) -> bool:
    states = checkpoint.get("promptCacheBreakState") or ()
    return any("rewind" in (each.get("pendingRewriteSources") or ()) for each in states)


def _arguments(call: Json) -> Json:
    """A patch comes as a string."""
    return call["arguments"] if isinstance(call.get("arguments"), dict) else {}


TRANSCRIPTS = Transcripts(lambda id: f"session-state/{id}/events.jsonl", Reader)
