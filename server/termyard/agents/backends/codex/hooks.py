"""Codex's hooks. The first fires with the first prompt. An approval and an API error fire none."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ValidationError

from termyard.agents.backends.codex.attach import attach
from termyard.agents.backends.codex.patches import edits_of, files_of
from termyard.agents.backends.codex.questions import questions_of
from termyard.agents.backends.codex.terminal import tool_name
from termyard.agents.calls import OUTSIDE_SANDBOX, Call
from termyard.agents.forms import can_tell_apart
from termyard.agents.signs import Hooks, Meaning
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.signals import Asked, Closed, Declared, Delegated, Fact, Finished, Progressed, Prompted, Ready
from termyard.model.status import RequestKind, State

PATCH_TOOL, QUESTION_TOOL, SPAWN_TOOL = "apply_patch", "request_user_input", "spawn_agent"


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
    def call(self) -> Call:
        return Call(self.tool_name, self.tool_input if isinstance(self.tool_input, dict) else {}, self.agent_id)

    @property
    def patched_files(self) -> list[str]:
        return files_of(self.call.subject) if self.tool_name == PATCH_TOOL else []

    @property
    def summary(self) -> str:
        return f"Edit: {', '.join(self.patched_files)}" if self.patched_files else self.call.summary


def _translate(body: Json, event: str | None) -> Meaning:
    payload = Payload.model_validate({"hook_event_name": event} | body)
    if payload.agent_id:
        return Meaning(*_interpret_subagent(payload, payload.agent_id))
    fact, detail = _interpret(payload)
    if fact is None:  # SessionEnd among them, which comes late for a conversation that the user has left.
        return Meaning()
    is_start = payload.hook_event_name == "SessionStart"
    return Meaning(
        fact,
        detail,
        turn=payload.turn_id,
        conversation_id=payload.session_id,
        has_history=not is_start or payload.source == "resume",
        is_cleared=is_start and payload.source == "clear",
        last_message=payload.last_assistant_message,
    )


def _interpret(payload: Payload) -> tuple[Fact | None, str]:
    match payload.hook_event_name, payload.call.arguments:
        case "SessionStart", _:
            return Ready(), ""
        case "UserPromptSubmit", _:
            return Prompted(), ""
        # Outside plan mode it refuses the call, and shows nothing.
        case "PreToolUse", {"questions": [{"question": str(text)}, *_]} if payload.tool_name == QUESTION_TOOL:
            return _questions(payload), text
        case "PreToolUse", _:
            return Progressed(), payload.summary
        case "PermissionRequest", _:
            return _permission(payload), payload.summary
        # SubagentStart can come after the parent's Stop.
        case "PostToolUse", arguments if subagent := _spawned(payload):
            return Delegated(subagent, outlasts_turn=True), str(arguments.get("message") or "")
        case "PostToolUse", _:
            return Progressed(settles=payload.call.key), ""
        case "Stop", _:
            return Finished(State.DONE), payload.last_assistant_message or ""
        case "Interrupt", _:
            return Declared(State.IDLE), ""
    return None, ""


def _interpret_subagent(payload: Payload, subagent: str) -> tuple[Fact | None, str]:
    """Its steps say nothing of its parent's turn, which it can outlive."""
    match payload.hook_event_name:
        case "SubagentStart" | "UserPromptSubmit":
            return Delegated(subagent, outlasts_turn=True), payload.prompt
        case "SubagentStop" | "Interrupt":
            return Closed(subagent), ""
        case "PermissionRequest":
            return _permission(payload), payload.summary
        case "PostToolUse":
            return Closed(payload.call.key), ""
    return None, ""


def _permission(payload: Payload) -> Asked:
    """Automatic review, or a hook of the user's, may yet settle it with no dialog."""
    call = payload.call
    asked = replace(call.permission(payload.cwd), is_tentative=True, tool=tool_name(call.tool.removeprefix("mcp__")))
    if files := payload.patched_files:
        edits, sign = (
            edits_of(call.subject, payload.cwd or ""),
            "\n".join(sorted(PurePath(each).name for each in files)),
        )
        return replace(asked, sign=sign, edits=edits, detail="", folder=None) if edits else replace(asked, sign=sign)
    if call.tool == "Bash":
        # The hook doesn't say why it asks. Only a call that wants out of the sandbox gives a justification.
        note = OUTSIDE_SANDBOX if call.arguments.get("description") else "May run outside the sandbox"
        return replace(asked, notes=(note, *asked.notes))
    return asked


def _questions(payload: Payload) -> Asked:
    asked = Asked(RequestKind.QUESTION, payload.call.key, is_tentative=True)
    with suppress(ValidationError):
        questions = questions_of(payload.call.arguments)
        return replace(asked, questions=questions, is_answerable=can_tell_apart([each.text for each in questions]))
    return asked


def _spawned(payload: Payload) -> str | None:
    with suppress(ValueError, TypeError, KeyError):
        if payload.tool_name == SPAWN_TOOL:
            return str(json.loads(payload.tool_response)["agent_id"])
    return None


HOOKS = Hooks(
    translate=_translate,
    attach=attach,
    needs=("--config",),
    remedy="Check that `features.hooks` is not off in its config or in `args`, and that /hooks lists ours as trusted.",
)
