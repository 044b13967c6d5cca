"""Parses Codex's hooks and `apply_patch` text. No hook fires before a prompt, on approval or on an API error."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ValidationError

from termyard.agents.backends.codex.attach import attach_hooks
from termyard.agents.backends.codex.terminal import questions_of, tool_name
from termyard.agents.forms import are_distinct
from termyard.agents.status_sources import AgentEvent, HookSpec
from termyard.agents.tool_calls import OUTSIDE_SANDBOX, ToolCall
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.edits import Delete, Edit, Patch, Write
from termyard.model.status import RequestKind, State

PATCH_TOOL, QUESTION_TOOL, SPAWN_TOOL = "apply_patch", "request_user_input", "spawn_agent"

FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
NAMED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")


class Payload(BaseModel):
    hook_event_name: str
    session_id: Name | None = None
    turn_id: Name | None = None
    agent_id: Name | None = None
    source: str | None = None
    prompt: str = ""
    cwd: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    last_assistant_message: str | None = None

    @property
    def call(self) -> ToolCall:
        return ToolCall(self.tool_name, self.tool_input if isinstance(self.tool_input, dict) else {}, self.agent_id)

    @property
    def patched_files(self) -> list[str]:
        """The files of a patch, including the targets of moves."""
        paths = NAMED_FILE.findall(self.call.subject) if self.tool_name == PATCH_TOOL else []
        return list(dict.fromkeys(path.strip() for path in paths))

    @property
    def summary(self) -> str:
        return f"Edit: {', '.join(self.patched_files)}" if self.patched_files else self.call.summary


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"hook_event_name": event} | body)
    if payload.agent_id:
        return AgentEvent(*_interpret_subagent(payload, payload.agent_id))
    fact, detail = _interpret(payload)
    if fact is None:  # This includes SessionEnd, which comes late for a conversation that the user has left.
        return AgentEvent()
    is_start = payload.hook_event_name == "SessionStart"
    return AgentEvent(
        fact,
        detail,
        turn=payload.turn_id,
        conversation_id=payload.session_id,
        has_history=not is_start or payload.source == "resume",
        is_cleared=is_start and payload.source == "clear",
        last_message=payload.last_assistant_message,
    )


def _interpret(payload: Payload) -> tuple[signals.Fact | None, str]:
    match payload.hook_event_name, payload.call.arguments:
        case "SessionStart", _:
            return signals.Ready(), ""
        case "UserPromptSubmit", _:
            return signals.Prompted(), ""
        # Outside plan mode it refuses the call, and shows nothing.
        case "PreToolUse", {"questions": [{"question": str(text)}, *_]} if payload.tool_name == QUESTION_TOOL:
            return _questions(payload), text
        case "PreToolUse", _:
            return signals.Progressed(), payload.summary
        case "PermissionRequest", _:
            return _permission(payload), payload.summary
        # SubagentStart can come after the parent's Stop.
        case "PostToolUse", arguments if subagent := _spawned(payload):
            return signals.SubagentStarted(subagent, outlasts_turn=True), str(arguments.get("message") or "")
        case "PostToolUse", _:
            return signals.Progressed(resolves=payload.call.key), ""
        case "Stop", _:
            return signals.Finished(State.DONE), payload.last_assistant_message or ""
        case "Interrupt", _:
            return signals.StateReported(State.IDLE), ""
    return None, ""


def _interpret_subagent(payload: Payload, subagent: str) -> tuple[signals.Fact | None, str]:
    """Parse a subagent's hook. It can outlive its parent's turn, so it says nothing about that."""
    match payload.hook_event_name:
        case "SubagentStart" | "UserPromptSubmit":
            return signals.SubagentStarted(subagent, outlasts_turn=True), payload.prompt
        case "SubagentStop" | "Interrupt":
            return signals.Closed(subagent), ""
        case "PermissionRequest":
            return _permission(payload), payload.summary
        case "PostToolUse":
            return signals.Closed(payload.call.key), ""
    return None, ""


def _permission(payload: Payload) -> signals.Asked:
    """Build a tentative request, since auto-review or a user's hook may resolve it with no dialog."""
    call = payload.call
    asked = replace(call.permission(payload.cwd), is_tentative=True, tool=tool_name(call.tool.removeprefix("mcp__")))
    if files := payload.patched_files:
        edits = edits_of(call.subject, payload.cwd or "")
        sign = "\n".join(sorted(PurePath(each).name for each in files))
        return replace(asked, sign=sign, edits=edits, detail="", folder=None) if edits else replace(asked, sign=sign)
    if call.tool == "Bash":
        # The hook doesn't say why it asks. Only a call that wants out of the sandbox gives a justification.
        note = OUTSIDE_SANDBOX if call.arguments.get("description") else "May run outside the sandbox"
        return replace(asked, notes=(note, *asked.notes))
    return asked


def _questions(payload: Payload) -> signals.Asked:
    asked = signals.Asked(RequestKind.QUESTION, payload.call.key, is_tentative=True)
    with suppress(ValidationError):
        questions = questions_of(payload.call.arguments)
        return replace(asked, questions=questions, is_answerable=are_distinct([each.text for each in questions]))
    return asked


def _spawned(payload: Payload) -> str | None:
    with suppress(ValueError, TypeError, KeyError):
        if payload.tool_name == SPAWN_TOOL:
            return str(json.loads(payload.tool_response)["agent_id"])
    return None


def edits_of(patch: str, folder: str) -> tuple[Edit, ...]:
    """Parse a patch. Return nothing if any line is unexpected, since Codex may read it as another file."""
    start, *parts = FILE.split(patch.strip().removesuffix("*** End Patch"))
    edits: list[Edit] = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = _absolute_path(folder, name), body.removesuffix("\n").split("\n") if body else []
        if action == "Add" and all(line.startswith("+") for line in lines):
            edits.append(Write(path, "".join(f"{line[1:]}\n" for line in lines)))
        elif action == "Delete" and not body.strip():
            edits.append(Delete(path))
        elif action == "Update" and not re.search(r"^\s+\*\*\* \w+ File:", body, re.MULTILINE):
            move = MOVE.match(body)
            hunks = [line for line in lines[bool(move) :] if line != "*** End of File"]
            edits.append(Patch(path, "\n".join(hunks), _absolute_path(folder, move[1]) if move else None))
        else:
            return ()
    return tuple(edits) if start.strip() in ("", "*** Begin Patch") else ()


def _absolute_path(folder: str, name: str) -> str:
    return os.path.normpath(PurePath(folder, name.strip()))


HOOKS = HookSpec(
    translate=_translate,
    attach=attach_hooks,
    needs=("--config",),
    remedy="Check that `features.hooks` is not off in its config or in `args`, and that /hooks lists ours as trusted.",
)
