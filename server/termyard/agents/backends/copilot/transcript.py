"""Parses Copilot's transcript, the only source of its permissions, interrupts and errors."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from termyard.agents.backends.copilot.terminal import questions_of
from termyard.agents.diffs import hunks_of
from termyard.agents.forms import are_distinct
from termyard.agents.status_sources import AgentEvent, ModelReading, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import ToolCall, as_text, risk_notes
from termyard.agents.transcripts.entries import EntryKind, ParsedItem, entry, text_entry, tool_call, tool_result
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import PARSE_ERRORS, TokenCounter, time_of
from termyard.model.base import Json
from termyard.model.edits import Delete, Edit, Patch, Write
from termyard.model.signals import (
    Asked,
    BackgroundStarted,
    Closed,
    Finished,
    Progressed,
    Prompted,
    StateReported,
    SubagentStarted,
)
from termyard.model.status import RequestKind, State

# A finished subagent stays listed until its parent wakes, or the parent would seem done for a moment.
PARENT_WAKE_TIME = timedelta(seconds=2)
REMEMBERED_SUBAGENTS = REMEMBERED_CALLS = 100

SHELL_FOOTER = re.compile(r"<shellId: (\S+) completed with exit code -?\d+>$")
STILL_RUNNING = re.compile(
    r"<command (?:started in background with|with) shellId: ([^\s>]+)(?:>| is still running.*>)$"
)
DENIAL_CODES = ("denied", "rejected")

# Only the first line of a YAML block is taken.
NAME = re.compile(
    r"^name: (?:[|>]\S*\n +(?P<plain>.*)|'(?P<single>.*)'|\"(?P<double>.*)\"|(?P<bare>.*))$", re.MULTILINE
)
MAX_WORKSPACE_LENGTH = 64 * 1024
# A new conversation's lock comes a little after its folder.
SETTLING_SECONDS = 3


class ConversationFolder:
    """Reads the title and lock files beside a transcript. Blocking."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._named_at = 0.0
        self._lock: Path | None = None
        # Locks are compared, and not their ages, since the clock may have been set back between two of them.
        self._known_locks = set(_locks_in(path.parent, "inuse.*.lock"))
        self._changed_at = self._searched_at = self._search_until = 0.0

    def new_title(self) -> str | None:
        workspace = self._path / "workspace.yaml"
        with suppress(OSError), workspace.open(errors="replace") as file:
            if (changed_at := workspace.stat().st_mtime) == self._named_at:
                return None
            self._named_at = changed_at
            if found := NAME.search(file.read(MAX_WORKSPACE_LENGTH)):
                single = (found["single"] or "").replace("''", "'")
                double = re.sub(r'\\(["\\])', r"\1", found["double"] or "")
                return single or double or found["plain"] or found["bare"]
        return None

    def next_conversation(self) -> AgentEvent | None:
        """Find the next conversation after /clear or /new, which no hook names until its first prompt.

        A process locks each conversation that it opens, with a file named after the process.
        """
        if locks := sorted((each.stat().st_mtime, each) for each in self._path.glob("inuse.*.lock")):
            self._lock = locks[-1][1]
        conversations, is_due = self._path.parent, self._searched_at < self._search_until
        if (changed_at := conversations.stat().st_mtime) != self._changed_at:
            self._changed_at, self._search_until, is_due = changed_at, time.monotonic() + SETTLING_SECONDS, True
        if not self._lock or (locks and not is_due):
            return None
        self._searched_at = time.monotonic()
        new = set(_locks_in(conversations, self._lock.name)) - self._known_locks
        opened_at, newest = max(new, default=(0, self._lock))
        if newest.parent == self._path:
            return None
        at = datetime.fromtimestamp(opened_at, UTC)
        return AgentEvent(StateReported(State.IDLE), at=at, conversation_id=newest.parent.name, is_cleared=True)


def _locks_in(conversations: Path, name: str) -> Iterator[tuple[float, Path]]:
    for lock in conversations.glob(f"*/{name}"):
        with suppress(OSError):
            yield lock.stat().st_mtime, lock


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._folder = ConversationFolder(path.parent)
        self._tokens = TokenCounter()
        self._reply: Json = {}
        self._has_hooks = False
        self._is_in_turn = False
        # The last prompt passed to the hooks.
        self._submitted = ""
        self._titles: dict[str, str] = {}
        self._ended: dict[str, datetime] = {}
        # The arguments of running calls, which a permission request leaves out.
        self._calls: dict[str, Json] = {}

    def read(self, record: Json) -> Iterator[AgentEvent]:
        at, subagent = time_of(record), record.get("agentId")
        kind, data = record["type"], record["data"]
        if not subagent:
            yield from (replace(each, at=at) for each in self._read_background(kind, data))
        yield from (replace(each, at=at) for each in self._read_request(kind, data))
        if kind == "session.usage_record":
            yield self._count(record["id"], data["usage"], is_main=not subagent)
        elif subagent:
            yield from self._read_subagent(kind, data, subagent, at)
        else:
            for event in self._read_turn(kind, data):
                if event.fact:
                    self._is_in_turn = isinstance(event.fact, Prompted | Progressed)
                yield replace(event, at=at)

    def poll_other_files(self) -> Iterator[AgentEvent]:
        yield from self._close_subagents(before=datetime.now(UTC) - PARENT_WAKE_TIME)
        yield AgentEvent(title=self._folder.new_title())
        if next_conversation := self._folder.next_conversation():
            yield next_conversation

    def _read_background(self, kind: str, data: Json) -> Iterator[AgentEvent]:
        """Follow the commands that keep running. A detached one is left out, as it doesn't depend on the CLI."""
        if kind == "system.notification" and data["kind"]["type"] == "shell_completed":
            yield AgentEvent(Closed(f"shell-{data['kind']['shellId']}"))
        elif kind == "tool.execution_start" and data["toolName"] == "stop_bash":
            yield AgentEvent(Closed(f"shell-{_arguments(data).get('shellId')}"))
        elif kind == "tool.execution_complete":
            call, result = self._calls.get(data["toolCallId"], {}), (data.get("result") or {}).get("content") or ""
            if ended := SHELL_FOOTER.search(result):
                yield AgentEvent(Closed(f"shell-{ended[1]}"))
            elif (running := STILL_RUNNING.search(result)) and "command" in call and not call.get("detach"):
                yield AgentEvent(
                    BackgroundStarted(f"shell-{running[1]}"), str(call.get("description") or call["command"])
                )

    def _read_request(self, kind: str, data: Json) -> Iterator[AgentEvent]:
        """Yield requests, including a subagent's. A call that is already allowed leaves no record."""
        asked: tuple[Asked, str] | None = None
        if kind == "permission.requested" and not data.get("resolvedByHook"):
            prompt = data.get("promptRequest") or {}
            asked = _permission(data["requestId"], prompt, self._calls.get(prompt.get("toolCallId", ""), {}))
        elif kind == "permission.completed":
            yield AgentEvent(Closed(data["requestId"]))
        elif kind == "tool.execution_start":
            asked = _dialog_tool(data["toolCallId"], data["toolName"], _arguments(data))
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
            case "session.model_change":
                traits = {"effort": data.get("reasoningEffort"), "context_window": data.get("contextTier")}
                yield AgentEvent(model=ModelReading(data["newModel"], traits))
            case "session.context_changed":
                yield AgentEvent(folder=data["cwd"])
            case "user.message":
                self._reply = {}
                yield AgentEvent(None if self._has_hooks else Prompted(), has_history=True, prompt=data.get("content"))
            case "assistant.turn_start":  # Its "turn" is one request to the model.
                yield AgentEvent(Progressed())
                yield from self._close_subagents(before=datetime.max.replace(tzinfo=UTC))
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
            case "session.error":  # A retried attempt leaves no such record.
                self._reply = {}
                yield AgentEvent(Finished(State.ERROR), data["message"])
            case "system.notification" if data["kind"]["type"] in ("agent_idle", "agent_completed"):
                self._ended.setdefault(data["kind"]["agentId"], datetime.now(UTC))

    def _read_subagent(self, kind: str, data: Json, id: str, at: datetime) -> Iterator[AgentEvent]:
        if kind == "subagent.started":
            self._titles[id] = data.get("agentDescription") or data["agentName"]
            if len(self._titles) > REMEMBERED_SUBAGENTS:
                del self._titles[next(iter(self._titles))]
        if kind in ("subagent.started", "user.message") and id in self._titles:  # A subagent can be given more work.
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
        """Count tokens, including cached input. A subagent adds to the totals, but not to the context."""
        usage = self._tokens.count(record, counts["inputTokens"], counts["outputTokens"])
        is_own = is_main and counts.get("interactionType", "conversation-agent") == "conversation-agent"
        context = {"context_window": counts.get("maxPromptTokens") or None} if is_own else {"context_tokens": None}
        return AgentEvent(usage=usage.replace(**context))


def _is_rewound(checkpoint: Json) -> bool:
    states = checkpoint.get("promptCacheBreakState") or ()
    return any("rewind" in (each.get("pendingRewriteSources") or ()) for each in states)


def _arguments(call: Json) -> Json:
    """Return the arguments, or {} for a patch, which comes as a string."""
    return call["arguments"] if isinstance(call.get("arguments"), dict) else {}


def parse_record(record: Json) -> Iterator[ParsedItem]:
    id, at, data = record["id"], time_of(record), record["data"]
    if record.get("agentId") or data.get("parentToolCallId"):
        return
    match record["type"]:
        # Other sources are a skill's text, or a note injected as the user.
        case "user.message" if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            yield from text_entry(EntryKind.PROMPT, id, at, data["content"])
        case "assistant.message":
            yield from text_entry(EntryKind.MESSAGE, id, at, data["content"])
        case "tool.execution_start":
            yield tool_call(data["toolCallId"], at, data["toolName"], data.get("arguments"), record=id)
        case "tool.execution_complete":
            result = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message", "")
            has_failed = data.get("success") is False or bool((data.get("shellExecution") or {}).get("exitCode"))
            result, is_denied = SHELL_FOOTER.sub("", result), (data.get("error") or {}).get("code") in DENIAL_CODES
            yield tool_result(data["toolCallId"], result, has_failed=has_failed, is_denied=is_denied)
        # Esc at the dialog ends the turn, and the call gets no result of its own.
        case "permission.completed" if data["result"]["kind"] == "cancelled":
            yield tool_result(data["toolCallId"], "", has_failed=True, is_denied=True)
        case "abort":
            yield entry(EntryKind.INTERRUPT, id, at)
        case "session.error":
            yield entry(EntryKind.ERROR, id, at, data["message"])
        case "session.compaction_complete" if data["success"]:
            yield entry(EntryKind.COMPACTION, id, at)


def _permission(key: str, prompt: Json, arguments: Json) -> tuple[Asked, str]:
    """Build one request. A call can need several, such as for a path and then its command."""
    asked = Asked(RequestKind.PERMISSION, key, is_answerable=True, outlasts_turn=True)
    notes = risk_notes({name: value for name, value in arguments.items() if name != "command"})
    match prompt:
        case {"kind": "commands", "fullCommandText": str(command)}:
            return replace(asked, detail=command, notes=notes), f"Run: {command}"
        case {"kind": "write", "fileName": str(path)} if edit := _edit(path, prompt):
            return replace(asked, edits=(edit,), sign=path), f"Write: {path}"
        case {"kind": "path", "paths": [str(), *_] as paths}:
            # A call that needs no other permission runs as soon as it has this one.
            sign = "\n".join(paths)
            detail = f"{sign}\n\nFor: {as_text(arguments)}" if arguments.keys() - {"path"} else sign
            return replace(asked, detail=detail, sign=sign), f"Access: {', '.join(paths)}"
        case {"kind": "mcp", "serverName": str(server), "toolName": str(tool)}:
            detail = as_text(prompt.get("args"))
            sign = f"{prompt.get('toolTitle') or tool}{detail}"
            return replace(asked, detail=detail, sign=sign), f"MCP tool: {server}/{tool}"
    # The screen will describe it.
    return replace(asked, is_answerable=False), str(prompt.get("intention") or "")


def _edit(path: str, prompt: Json) -> Edit | None:
    diff = str(prompt.get("diff") or "")
    if "\ndeleted file mode" in diff.partition("\n@@")[0]:
        return Delete(path)
    if isinstance(content := prompt.get("newFileContents"), str):
        return Write(path, content, is_edit=prompt.get("intention") == "Edit file")
    return Patch(path, hunks) if (hunks := hunks_of(diff)) else None


def _dialog_tool(key: str, tool: str, arguments: Json) -> tuple[Asked, str] | None:
    """Build the request of a tool whose only job is to ask the user."""
    if tool == "ask_user":
        message = str(arguments.get("message") or arguments.get("question") or "")
        return _form(key, message, arguments), message
    if tool == "exit_plan_mode":
        plan = str(arguments.get("summary") or tool)
        return Asked(RequestKind.PERMISSION, key, detail=plan), "Approve the plan"
    return None


def _form(key: str, message: str, arguments: Json) -> Asked:
    asked = Asked(RequestKind.QUESTION, key)
    with suppress(*PARSE_ERRORS):
        questions = questions_of(message, arguments["requestedSchema"]["properties"])
        if are_distinct(titles := [each.text for each in questions]):
            detail = "" if titles == [message] else message
            return replace(asked, questions=questions, detail=detail, sign=message, is_answerable=True)
    return asked


TRANSCRIPTS = TranscriptSpec(lambda id: f"session-state/{id}/events.jsonl", Reader)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
