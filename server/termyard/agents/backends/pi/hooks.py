"""Attaches our extension to Pi, and parses its events. They add detail to Pi's OSC 7501 reports."""

import json
from importlib.resources import files
from typing import Any

from pydantic import AwareDatetime, BaseModel, PositiveInt

from termyard.agents.arguments import Attachment
from termyard.agents.mailbox import mailbox_files
from termyard.agents.status_sources import AgentEvent, HookContext, HookSpec, ModelReading
from termyard.agents.tool_calls import ToolCall
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.signals import Fact, Finished, Progressed, Prompted, Ready, StateReported
from termyard.model.status import State
from termyard.model.usage import Usage

EXTENSION = files(__package__).joinpath("extension.js").read_text()


class Payload(BaseModel):
    type: str
    time: AwareDatetime | None = None
    session_id: Name | None = None
    is_saved: bool = False
    name: str | None = None
    context_window: PositiveInt | None = None
    model: str | None = None
    effort: str | None = None
    reason: str | None = None
    tool: str = ""
    arguments: Any = None  # The model may not have written an object.
    stop_reason: str | None = None
    error: str = ""
    text: str = ""
    prompt: str | None = None


def _attach(context: HookContext) -> Attachment:
    path = context.folder / "termyard.js"  # Pi lists it by this name.
    written = {path: EXTENSION, context.folder / "pi-client.json": json.dumps(context.client)}
    return Attachment(args=("--extension", str(path)), files=written | mailbox_files(context.folder, context.folder))


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate({"type": event} | body)
    return AgentEvent(
        *_interpret(payload),
        at=payload.time,
        conversation_id=payload.session_id,
        has_history=payload.is_saved,
        is_cleared=payload.reason == "new",
        prompt=payload.prompt,
        title=payload.name,
        last_message=payload.text,
        model=ModelReading(payload.model, {"effort": payload.effort}) if payload.model else None,
        usage=Usage(context_window=payload.context_window),
    )


def _interpret(payload: Payload) -> tuple[Fact | None, str]:
    """Map an event to a fact. Each retry also starts and ends, but Pi's `working` report defers that end."""
    match payload.type:
        case "session_start":
            return StateReported(State.IDLE) if payload.reason == "new" else Ready(), ""
        case "before_agent_start" | "agent_start":  # Between the two, a first prompt waits for the MCP servers.
            return Prompted(), ""
        case "tool_execution_start":
            arguments = payload.arguments if isinstance(payload.arguments, dict) else {}
            return Progressed(), ToolCall(payload.tool, arguments).summary
        case "agent_end" if payload.stop_reason == "aborted":
            return StateReported(State.IDLE), ""
        case "agent_end" if payload.stop_reason == "error":
            return Finished(State.ERROR), payload.error
        case "agent_end":
            return Finished(State.DONE), payload.text
    return None, ""


HOOKS = HookSpec(
    translate=_translate,
    attach=_attach,
    needs=("--extension",),
    remedy="Check that termyard.js is among the extensions that it lists as it starts.",
    rename=lambda body, title: {"name": title} if body.get("type") == "agent_start" else None,
)
