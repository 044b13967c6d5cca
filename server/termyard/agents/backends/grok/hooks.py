"""Parses Grok's hooks, which need `termyard integrate`. They serve where we follow no transcript, as in a shell."""

import json

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel, to_snake

from termyard.agents.backends.grok.transcript import find_folder
from termyard.agents.status_sources import AgentEvent, HookSpec, integrated_command
from termyard.agents.tool_calls import ToolCall
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import Name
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


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    hook_event_name: str
    session_id: Name | None = None
    subagent_id: Name | None = None
    subagent_type: str | None = None
    reason: str | None = None
    tool_name: str = ""
    tool_input: Json | str | None = None
    notification_type: str = ""
    message: str | None = None
    error: str | None = None
    error_details: str | None = None
    last_assistant_message: str | None = None


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"hookEventName": event} | body)
    fact, detail = _interpret(payload)
    if payload.subagent_id or payload.subagent_type or payload.hook_event_name.lower().startswith("subagent"):
        is_its_own = isinstance(fact, signals.Asked | signals.SubagentStarted | signals.Closed)
        resolves = isinstance(fact, signals.Progressed) and fact.resolves
        return AgentEvent(fact if is_its_own or resolves else None, detail or "", is_fallback=True)
    return AgentEvent(
        fact,
        detail or "",
        is_fallback=True,
        # Other events might be a subagent's, with its id and no marker.
        conversation_id=payload.session_id if isinstance(fact, signals.Ready | signals.Prompted) else None,
        # After a failure, this field holds the error.
        last_message=None if payload.error else payload.last_assistant_message,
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
            return signals.Finished(State.ERROR), payload.error_details or payload.error
        case "stop_cancelled":
            return signals.StateReported(State.IDLE), None
    return None, None


def _file() -> str:
    # Outside our terminals, Grok would show an error for a variable that is unset and has no default.
    command = integrated_command("grok").replace("$TERMYARD_HOOK", "${TERMYARD_HOOK:-}")
    group = {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}
    hooks = {event: [{"matcher": ".*"} | group if event in TOOL_EVENTS else group] for event in EVENTS}
    return json.dumps({"hooks": hooks}, indent=2)


HOOKS = HookSpec(
    translate=_translate,
    remedy="Check that its settings don't turn off `ui.notifications.title`.",
    integration={"hooks/termyard.json": _file()},
    find_folder=find_folder,
)
