"""Attaches, parses and answers Claude Code's hooks. Esc, a denial and an approval come only by OSC 7501."""

import re
from dataclasses import replace

from pydantic import BaseModel, PositiveInt

from termyard.agents.arguments import Attachment
from termyard.agents.backends.claude.modes import REPORTED_MODES
from termyard.agents.backends.claude.settings import FLAG, load_settings, take_settings
from termyard.agents.mcp import json_file
from termyard.agents.status_sources import AgentEvent, HookContext, HookSpec, ModelReading
from termyard.agents.tool_calls import NativeQuestions, ToolCall
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.status import Answer, RequestKind, Source, State
from termyard.model.usage import Usage

# An unknown event name would block its start with a dialog.
EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "SubagentStop", "Notification", "Stop", "StopFailure"),
)
MODEL_SWITCH, MODEL_SWITCH_VERSION = "PostModelSwitch", [2, 1, 251]
# PermissionRequest waits for an answer from the inbox while the dialog is shown.
TIMEOUT_SECONDS = dict.fromkeys((*EVENTS, MODEL_SWITCH), 5) | {"PermissionRequest": 24 * 3600}
# These open a dialog even with permissions bypassed.
QUESTION_TOOL, PLAN_TOOL = DIALOG_TOOLS = ("AskUserQuestion", "ExitPlanMode")
DIALOG_NOTIFICATIONS = {"permission_prompt": RequestKind.PERMISSION, "elicitation_dialog": RequestKind.QUESTION}

ALL_EDITS = "all edits and common file commands, by switching to Accept edits"


class ContextWindow(BaseModel):
    context_window_size: PositiveInt | None = None


class Task(BaseModel):
    type: str = ""


class Payload(BaseModel):
    hook_event_name: str
    session_id: Name | None = None
    prompt_id: Name | None = None
    agent_id: Name | None = None
    agent_type: str = ""
    source: str | None = None
    permission_mode: str = ""
    model: Json | str | None = None
    to_model: str | None = None
    requested_model: str | None = None
    tool_name: str = ""
    tool_input: Json = {}
    cwd: str | None = None
    permission_suggestions: list[Json] | None = None
    notification_type: str = ""
    message: str | None = None
    error: str | None = None
    last_assistant_message: str | None = None
    background_tasks: list[Task] | None = None
    context_window: ContextWindow = ContextWindow()

    @property
    def call(self) -> ToolCall:
        """The tool call. A dialog tool's input is left out of its key, since the answer changes it."""
        return ToolCall(self.tool_name, {} if self.tool_name in DIALOG_TOOLS else self.tool_input, self.agent_id)


def _attach(context: HookContext) -> Attachment:
    """Add our hooks to the user's with `--settings`. They are commands, since SessionStart skips HTTP hooks."""
    source = take_settings(context.args)[1]
    settings = load_settings(source, context.cwd, {}) if source else {}
    hooks = given if isinstance(given := settings.get("hooks"), dict) else {}
    version = [int(number) for number in re.findall(r"\d+", context.version or "")]
    for event, seconds in TIMEOUT_SECONDS.items():
        if event != MODEL_SWITCH or version >= MODEL_SWITCH_VERSION:
            own = hooks[event] if isinstance(hooks.get(event), list) else []
            hooks[event] = [*own, {"hooks": [{"type": "command", "command": context.command(), "timeout": seconds}]}]
    path = context.folder / "claude-settings.json"
    return Attachment((FLAG, str(path)), json_file(path, settings | {"hooks": hooks}))


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"hook_event_name": event} | body)
    fact, detail = _interpret(payload)
    if payload.agent_id:  # A subagent can outlive its parent's turn, so its steps say nothing about that.
        if isinstance(fact, signals.Progressed) and fact.resolves:
            fact = signals.Closed(fact.resolves)
        return AgentEvent(
            fact if isinstance(fact, signals.Asked | signals.SubagentStarted | signals.Closed) else None, detail or ""
        )
    is_start = payload.hook_event_name == "SessionStart"
    return AgentEvent(
        fact,
        detail or "",
        turn=payload.prompt_id,
        conversation_id=payload.session_id,
        has_history=payload.source in ("resume", "compact") if is_start else fact is not None,
        is_cleared=is_start and payload.source == "clear",
        last_message=payload.last_assistant_message if payload.hook_event_name == "Stop" else None,
        permission_mode=REPORTED_MODES.get(payload.permission_mode),
        model=_read_model(payload),
        usage=Usage(context_window=payload.context_window.context_window_size),
    )


def _read_model(payload: Payload) -> ModelReading | None:
    if payload.hook_event_name == "SessionStart" and isinstance(payload.model, str):
        return ModelReading(payload.model, is_selection=False)
    if payload.hook_event_name != MODEL_SWITCH:
        return None
    is_users = payload.source in ("command", "picker", "sdk")
    chosen = {"model": payload.requested_model or "default"} if is_users else {}
    return ModelReading(payload.to_model, is_selection=False, chosen=chosen)


def _interpret(payload: Payload) -> tuple[signals.Fact | None, str | None]:
    match payload.hook_event_name:
        case "SessionStart" if payload.source == "clear":
            return signals.StateReported(State.IDLE), None
        case "SessionStart" if payload.source != "compact":
            return signals.Ready(), None
        case "UserPromptSubmit":
            return signals.Prompted(), None
        case "PreToolUse" if payload.tool_name not in DIALOG_TOOLS:
            return signals.Progressed(), payload.call.summary
        case "PreToolUse":  # A mode or a user's hook may still deny it with no dialog.
            asked, summary = _request(payload)
            return replace(asked, is_tentative=True), summary
        case "PermissionRequest":  # A user's hook may silently resolve a subagent's request.
            asked, summary = _request(payload)
            return replace(asked, is_tentative=payload.agent_id is not None, caller=payload.agent_id), summary
        case "PostToolUse" | "PostToolUseFailure":
            return signals.Progressed(resolves=payload.call.key), None
        case "Notification" if payload.notification_type in DIALOG_NOTIFICATIONS:
            return signals.Asked(DIALOG_NOTIFICATIONS[payload.notification_type]), payload.message
        case "SubagentStart" if payload.agent_id:
            return signals.SubagentStarted(payload.agent_id), payload.agent_type
        case "SubagentStop" if payload.agent_id:
            return signals.Closed(payload.agent_id), None
        # A subagent's end will wake it again, but a command such as a dev server may never end.
        case "Stop" if any(task.type != "shell" for task in payload.background_tasks or ()):
            return signals.Progressed(), "Work goes on in the background"
        case "Stop":
            return signals.Finished(State.DONE), payload.last_assistant_message
        case "StopFailure":
            return signals.Finished(State.ERROR), payload.last_assistant_message or payload.error
    return None, None


def _request(payload: Payload) -> tuple[signals.Asked, str]:
    key, is_main = payload.call.key, payload.agent_id is None
    if payload.tool_name == QUESTION_TOOL:
        questions = NativeQuestions.model_validate(payload.tool_input).view()
        summary = questions[0].text if questions else ""
        return signals.Asked(RequestKind.QUESTION, key, questions=questions, is_answerable=is_main), summary
    if payload.tool_name == PLAN_TOOL:
        plan = str(payload.tool_input.get("plan") or "")
        asked = signals.Asked(RequestKind.PERMISSION, key, detail=plan, sign=PLAN_TOOL, is_answerable=is_main)
        return asked, "Approve the plan"
    if not (is_main or payload.call.is_plain):  # The answer would be typed, so the screen must identify the dialog.
        return signals.Asked(RequestKind.PERMISSION, key), payload.call.summary
    scope = describe_scope(payload.permission_suggestions or [])
    return replace(payload.call.permission(payload.cwd), session_scope=scope), payload.call.summary


def _can_wait(body: Json, heard: frozenset[Source]) -> bool:
    """Whether a hook may wait. A subagent's would delay its dialog, and a CLI without reports may be headless."""
    return body.get("hook_event_name") == "PermissionRequest" and not body.get("agent_id") and Source.REPORT in heard


def _answer(body: Json, answer: Answer) -> Json:
    payload = Payload.model_validate(body)
    decision: Json = {"behavior": "allow"}
    if answer.reason:
        decision = {"behavior": "deny", "message": f"The user denied this, and said: {answer.reason}"}
    elif not answer.allows:  # It ends the turn, as No in the dialog does.
        decision = {"behavior": "deny", "message": "The user denied this.", "interrupt": True}
    elif payload.tool_name == QUESTION_TOOL:
        asked = zip(NativeQuestions.model_validate(payload.tool_input).questions, answer.answers, strict=False)
        answers = {each.question: ", ".join(chosen) for each, chosen in asked}
        decision["updatedInput"] = payload.tool_input | {"answers": answers}
    elif payload.tool_name == PLAN_TOOL:  # Without an input it would still ask. An empty one keeps the plan.
        decision["updatedInput"] = {}
    elif answer.for_session:
        decision["updatedPermissions"] = session_rules(payload.permission_suggestions or [])
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _rename(body: Json, title: str) -> Json | None:
    if body.get("hook_event_name") != "UserPromptSubmit":
        return None
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "sessionTitle": title}}


def describe_scope(suggestions: list[Json]) -> str | None:
    """Describe the rules that Claude Code suggests allowing, or return None if any is unknown."""
    parts = list(map(_describe_suggestion, suggestions))
    return "; ".join(filter(None, parts)) if parts and all(parts) else None


def session_rules(suggestions: list[Json]) -> list[Json]:
    """Limit the suggested rules to this session. Return none unless all can be described."""
    return [each | {"destination": "session"} for each in suggestions] if describe_scope(suggestions) else []


def _describe_suggestion(suggestion: Json) -> str | None:
    match suggestion:
        case {"type": "addRules", "behavior": "allow", "rules": [_, *_] as rules}:
            described = list(map(_describe_rule, rules))
            return "; ".join(filter(None, described)) if all(described) else None
        case {"type": "addDirectories", "directories": [_, *_] as folders}:
            return f"access to {', '.join(map(str, folders))}"
        case {"type": "setMode", "mode": "acceptEdits"}:
            return ALL_EDITS
    return None


def _describe_rule(rule: object) -> str | None:
    match rule:
        case {"toolName": "Bash", "ruleContent": str(pattern)}:
            return f"commands that match {pattern}"
        case {"toolName": str(tool), "ruleContent": str(pattern)}:
            return f"{tool} for {pattern[1:] if pattern.startswith('//') else pattern}"
        case {"toolName": str(tool)}:
            return f"every call of {tool}"
    return None


HOOKS = HookSpec(
    translate=_translate,
    attach=_attach,
    needs=("--settings",),
    remedy="Check that its settings don't have `disableAllHooks`.",
    can_wait=_can_wait,
    needs_waiting_hook=lambda body: body.get("tool_name") in DIALOG_TOOLS,
    answer=_answer,
    rename=_rename,
)
