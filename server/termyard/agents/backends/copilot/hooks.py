"""Attaches and parses Copilot's hooks, which mark the start of a turn. The rest is in the transcript.

Three are left out on purpose. A preToolUse hook that fails denies its tool. A permissionRequest hook fires for what is
allowed already, and hides the dialog while it runs. sessionEnd is the same for /clear as for an exit.
"""

import json

from pydantic import AwareDatetime, BaseModel, Field

from termyard.agents.arguments import Attachment
from termyard.agents.status_sources import AgentEvent, HookContext, HookSpec
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.signals import Asked, Finished, Prompted, Retrying
from termyard.model.status import RequestKind, State

EVENTS = ("userPromptSubmitted", "notification", "errorOccurred", "agentStop")
TIMEOUT_SECONDS = 5


class Error(BaseModel):
    message: str = ""


class Payload(BaseModel):
    session: Name = Field(alias="sessionId")
    subagent: Name | None = Field(default=None, alias="agentId")
    timestamp: AwareDatetime | None = None
    notification_type: str = ""
    message: str = ""
    error: Error = Error()
    error_context: str = Field(default="", alias="errorContext")


def _attach(context: HookContext) -> Attachment:
    """Add our hooks as a plug-in. Most payloads don't name their event, so the command does."""
    folder = context.folder / "copilot"
    hooks = {
        each: [{"type": "command", "bash": context.command(each), "timeoutSec": TIMEOUT_SECONDS}] for each in EVENTS
    }
    files = {
        folder / "plugin.json": {"name": "termyard", "version": "1.0.0", "hooks": "hooks.json"},
        folder / "hooks.json": {"version": 1, "hooks": hooks},
    }
    return Attachment(("--plugin-dir", str(folder)), {path: json.dumps(each, indent=2) for path, each in files.items()})


def _translate(body: Json, event: str | None) -> AgentEvent:
    payload = Payload.model_validate(body)
    at = payload.timestamp  # The transcript uses the same clock.
    match event:
        case "userPromptSubmitted" if not payload.subagent:
            return AgentEvent(Prompted(), at=at, conversation_id=payload.session, has_history=True)
        # This can overtake the record of a subagent that is still working. The transcript has both, in order.
        case "agentStop" if not payload.subagent:
            return AgentEvent(Finished(State.DONE), at=at, is_fallback=True)
        # The transcript ends the turn, if this was the last attempt.
        case "errorOccurred" if payload.error_context == "model_call" and not payload.subagent:
            return AgentEvent(Retrying(), payload.error.message, at=at)
        # An MCP server's question has no other sign.
        case "notification" if payload.notification_type == "elicitation_dialog":
            return AgentEvent(Asked(RequestKind.QUESTION), payload.message, at=at)
    return AgentEvent()


HOOKS = HookSpec(
    translate=_translate,
    attach=_attach,
    needs=("--plugin-dir",),
    remedy="Check that its settings don't have `disableAllHooks`, and that no policy forbids plug-ins.",
    fallback_seconds=0.6,
)
