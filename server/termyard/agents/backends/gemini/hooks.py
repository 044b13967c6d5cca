"""Parses Gemini's hooks, which need our extension. Esc, a denial and an approval fire none."""

import json

from pydantic import BaseModel

from termyard.agents.backends.gemini.extension import FOLDER
from termyard.agents.status_sources import AgentEvent, HookSpec, integrated_command
from termyard.model.base import Json
from termyard.model.signals import Asked, Fact, Finished, Prompted, Ready
from termyard.model.status import RequestKind, State

# Tool hooks are left out: the transcript has the calls, and an interrupted call's hook would revive its turn.
EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterAgent")
TIMEOUT_MILLISECONDS = 5000
NO_REPLY = "[no response text]"


class Details(BaseModel):
    type: str = ""


class Payload(BaseModel):
    hook_event_name: str
    notification_type: str = ""
    details: Details = Details()
    prompt_response: str = ""


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"hook_event_name": event} | body)
    fact, detail = _interpret(payload)
    # Its `session_id` sometimes matches no transcript, so it is ignored. The end-of-turn hook looks the same after a
    # failure, so it is only a fallback.
    return AgentEvent(fact, detail, is_fallback=isinstance(fact, Finished))


def _interpret(payload: Payload) -> tuple[Fact | None, str]:
    match payload.hook_event_name:
        case "SessionStart":
            return Ready(), ""
        case "BeforeAgent":
            return Prompted(), ""
        # The screen supplies the details, since only what the dialog shows can be matched.
        case "Notification" if payload.notification_type == "ToolPermission":
            return Asked(RequestKind.QUESTION if payload.details.type == "ask_user" else RequestKind.PERMISSION), ""
        case "AfterAgent" if payload.prompt_response == NO_REPLY:
            return Finished(State.ERROR), "The turn has ended without a reply"
        case "AfterAgent":
            return Finished(State.DONE), payload.prompt_response.strip()
    return None, ""


def _files() -> dict[str, str]:
    hook = {"type": "command", "name": "termyard", "command": integrated_command("gemini")}
    hooks = {event: [{"hooks": [hook | {"timeout": TIMEOUT_MILLISECONDS}]}] for event in EVENTS}
    return {f"{FOLDER}/hooks/hooks.json": json.dumps({"hooks": hooks}, indent=2)}


HOOKS = HookSpec(
    translate=_translate,
    remedy="Check that its settings have neither `ui.hideWindowTitle` nor `ui.dynamicWindowTitle: false`.",
    integration=_files(),
)
