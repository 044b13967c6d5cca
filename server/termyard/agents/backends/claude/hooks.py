"""Claude Code's hooks. Esc, a denial and an approval fire none; those reach us as OSC 7501 reports."""

import hashlib
import json
import shlex
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from termyard.agents.backend import Arguments, Attachment, HookMeaning
from termyard.model.choices import Name
from termyard.model.signals import Asked, Declared, Fact, Progressed, Prompted, Ready
from termyard.model.status import RequestKind, State

# Only names that it knows: any other holds up its start with a dialog.
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Notification",
    "Stop",
    "StopFailure",
)
TIMEOUT_SECONDS = 5
# These open a dialog in every mode, and with permissions bypassed PreToolUse is all that says so.
DIALOG_TOOLS = {"AskUserQuestion": RequestKind.QUESTION, "ExitPlanMode": RequestKind.PERMISSION}
DIALOG_NOTIFICATIONS = {"permission_prompt": RequestKind.PERMISSION, "elicitation_dialog": RequestKind.QUESTION}
TELLING_INPUTS = ("command", "file_path", "notebook_path", "url", "pattern", "query", "description")


class Payload(BaseModel):
    hook_event_name: str
    session_id: Name | None = None
    prompt_id: Name | None = None
    agent_id: str | None = None
    source: str | None = None
    tool_name: str = ""
    tool_input: dict[str, Any] = Field(default_factory=dict)
    notification_type: str = ""
    message: str | None = None
    error: str | None = None
    last_assistant_message: str | None = None
    background_tasks: list[Any] | None = None


def attach_hooks(client: Arguments, folder: Path) -> Attachment:
    """`--settings` adds to the user's settings, so their own hooks fire too. SessionStart skips HTTP hooks."""
    hook = {"type": "command", "command": shlex.join(client), "timeout": TIMEOUT_SECONDS}
    settings = {"hooks": {event: [{"hooks": [hook]}] for event in EVENTS}}
    path = folder / "claude-settings.json"
    return Attachment(args=("--settings", str(path)), files={path: json.dumps(settings, indent=2)})


def translate_hook(body: dict[str, Any], event: str | None) -> HookMeaning:
    payload = Payload.model_validate({"hook_event_name": event} | body)
    fact, detail = _interpret(payload)
    # A subagent can outlive the turn that started it.
    turn = None if payload.agent_id else payload.prompt_id
    is_start = payload.hook_event_name == "SessionStart"
    has_history = payload.source in ("resume", "fork", "compact") if is_start else fact is not None
    return HookMeaning(fact, detail or "", turn, payload.session_id, has_history)


def _interpret(payload: Payload) -> tuple[Fact | None, str | None]:
    match payload.hook_event_name:
        case "SessionStart" if payload.source == "clear":
            return Declared(State.IDLE), None
        case "SessionStart" if payload.source != "compact":
            return Ready(), None
        case "UserPromptSubmit":
            return Prompted(), None
        case "PreToolUse" if payload.tool_name not in DIALOG_TOOLS:
            return Progressed(), _describe_call(payload)
        case "PreToolUse" | "PermissionRequest":
            kind = DIALOG_TOOLS.get(payload.tool_name, RequestKind.PERMISSION)
            return Asked(kind, _key_of_call(payload)), _describe_call(payload)
        case "PostToolUse" | "PostToolUseFailure":
            return Progressed(settles=_key_of_call(payload)), None
        case "Notification" if payload.notification_type in DIALOG_NOTIFICATIONS:
            return Asked(DIALOG_NOTIFICATIONS[payload.notification_type]), payload.message
        # A subagent or a command, whose end will wake it again. Its own report says `working` then too.
        case "Stop" if payload.background_tasks:
            return Progressed(), "Work goes on in the background"
        case "Stop":
            return Declared(State.DONE), payload.last_assistant_message
        case "StopFailure":
            return Declared(State.ERROR), payload.last_assistant_message or payload.error
    return None, None


def _key_of_call(payload: Payload) -> str:
    """PermissionRequest has no call id, so a call is known by its input. A dialog's input changes with its answer."""
    arguments = None if payload.tool_name in DIALOG_TOOLS else payload.tool_input
    call = json.dumps([payload.agent_id, payload.tool_name, arguments], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()[:16]


def _describe_call(payload: Payload) -> str:
    match payload.tool_name, payload.tool_input:
        case "AskUserQuestion", {"questions": [{"question": str(question)}, *_]}:
            return question
        case "ExitPlanMode", _:
            return "Approve the plan"
    subject = next((payload.tool_input[name] for name in TELLING_INPUTS if name in payload.tool_input), None)
    return f"{payload.tool_name}: {subject}" if subject else payload.tool_name
