"""The Grok CLI backend. Its hooks have never been run against the real CLI."""

import json
import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel, to_snake

from termyard.agents.backend import Backend
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import Model
from termyard.agents.status_sources import AgentEvent, HookSpec, integrated_command
from termyard.agents.tool_calls import ToolCall
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import Mode, Name
from termyard.model.status import RequestKind, State

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionDenied")
EVENTS = (
    *("SessionStart", "UserPromptSubmit", *TOOL_EVENTS, "Notification"),
    *("SubagentStart", "SubagentStop", "Stop", "StopFailure", "StopCancelled"),
)
TIMEOUT_SECONDS = 5
DIALOG_NOTIFICATIONS = {"permission_prompt": RequestKind.PERMISSION, "elicitation_dialog": RequestKind.QUESTION}
# It fires one more Stop as it exits, with one of these reasons.
EXITS = ("shutdown", "channel_closed")

MODES = {
    Mode.MANUAL: "default",
    Mode.ACCEPT_EDITS: "acceptEdits",
    Mode.AUTO: "auto",
    Mode.PLAN: "plan",
    Mode.BYPASS: "bypassPermissions",
}
ROW = re.compile(r"^\s*[*-] (\w\S*)( \(default\))?\s*$", re.MULTILINE)


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    hook_event_name: str
    session_id: Name | None = None
    subagent_id: Name | None = None
    subagent_type: str | None = None
    source: str | None = None
    reason: str | None = None
    tool_name: str = ""
    tool_input: Json | str | None = None
    notification_type: str = ""
    message: str | None = None
    error: str | None = None
    last_assistant_message: str | None = None


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"hookEventName": event} | body)
    fact, detail = _interpret(payload)
    if payload.subagent_id or payload.subagent_type or payload.hook_event_name.lower().startswith("subagent"):
        is_its_own = isinstance(fact, signals.Asked | signals.SubagentStarted | signals.Closed)
        resolves = isinstance(fact, signals.Progressed) and fact.resolves
        return AgentEvent(fact if is_its_own or resolves else None, detail or "")
    return AgentEvent(
        fact,
        detail or "",
        # Other events might be a subagent's, with its id and no marker.
        conversation_id=payload.session_id if isinstance(fact, signals.Ready | signals.Prompted) else None,
        has_history=isinstance(fact, signals.Prompted),
        is_cleared=isinstance(fact, signals.Ready) and payload.source == "clear",
        last_message=payload.last_assistant_message,
    )


def _interpret(payload: Payload) -> tuple[signals.Fact | None, str | None]:
    call = ToolCall(payload.tool_name, payload.tool_input if isinstance(payload.tool_input, dict) else {})
    match to_snake(payload.hook_event_name):
        case "session_start":
            return signals.Ready(), None
        case "user_prompt_submit":
            return signals.Prompted(), None
        case "pre_tool_use":
            return signals.Progressed(), call.summary
        case "post_tool_use" | "post_tool_use_failure" | "permission_denied":
            return signals.Progressed(resolves=call.key), None
        case "notification" if payload.notification_type in DIALOG_NOTIFICATIONS:
            return signals.Asked(DIALOG_NOTIFICATIONS[payload.notification_type]), payload.message
        case "subagent_start" if payload.subagent_id:
            return signals.SubagentStarted(payload.subagent_id), payload.subagent_type
        case "subagent_stop" if payload.subagent_id:
            return signals.Closed(payload.subagent_id), None
        case "stop" if payload.reason not in EXITS:
            return signals.Finished(State.DONE), payload.last_assistant_message
        case "stop_failure":
            return signals.Finished(State.ERROR), payload.error or payload.message
        case "stop_cancelled":
            return signals.StateReported(State.IDLE), None
    return None, None


def _file() -> str:
    group = {"hooks": [{"type": "command", "command": integrated_command("grok"), "timeout": TIMEOUT_SECONDS}]}
    hooks = {event: [{"matcher": ".*"} | group if event in TOOL_EVENTS else group] for event in EVENTS}
    return json.dumps({"hooks": hooks}, indent=2)


HOOKS = HookSpec(
    translate=_translate,
    remedy="Run `termyard integrate grok`, and restart it.",
    integration={"hooks/termyard.json": _file()},
    find_folder=lambda env: Path(env["HOME"], env.get("GROK_HOME") or ".grok"),
)


def _parse(output: str) -> ModelListing:
    efforts = list(BACKEND.efforts)
    return ModelListing(
        [Model(id=id, label=id, is_default=bool(mark), efforts=efforts) for id, mark in ROW.findall(output)]
    )


BACKEND: Backend = Backend(
    id="grok",
    label="Grok CLI",
    color="#9ca3af",
    commands=("grok",),
    aliases=("grok-cli",),
    install_hint="npm install -g @xai-official/grok",
    key_variables=("XAI_API_KEY",),
    permission_args={mode: ("--permission-mode", name) for mode, name in MODES.items()},
    other_permission_flags=("--always-approve",),
    continue_flags=("--continue",),
    model_args=("--model", "{}"),
    effort_args=("--reasoning-effort", "{}"),
    prompt_args=("--", "{}"),
    new_conversation_args=("--session-id", "{}"),
    resume_args=("--resume", "{}"),
    fork_args=("--resume", "{}", "--fork-session"),
    instruction_args=("--rules", "{}"),
    login_args=("login", "--device-auth"),
    efforts=("low", "medium", "high"),
    fallback_models=(Model(id="grok-4.5", label="grok-4.5"),),
    discovery=Discovery(args=("models",), needs=("models",), parse=_parse),
    hooks=HOOKS,
)
