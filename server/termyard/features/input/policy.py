"""Checks whether an agent may prompt another session."""

import re
from dataclasses import dataclass

from termyard.core.module import Call
from termyard.core.permissions import Right
from termyard.features.input.progress import ReadinessWaiter
from termyard.features.input.prompt import Prompt
from termyard.features.links.consents import Consents
from termyard.features.links.links import Links
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden
from termyard.model.status import State
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

# In an agent's CLI, `!` runs a shell command without asking, and `/` runs a CLI command that may change its mode.
CLI_COMMAND = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]*[!/]")


@dataclass(eq=False)
class PromptPolicy:
    _sessions: SessionStore
    _readiness: ReadinessWaiter
    _links: Links
    _consents: Consents

    async def check(self, call: Call, session: str, text: str) -> None:
        if (caller := call.caller).session is None:
            return
        target, link = self._sessions.get(session), self._links.between(caller.session, session)
        if link and link.opened and not link.may_write and target.backend.is_shell:
            if not caller.has_consent:
                summary = f"Type any command into the shell “{target.title}”, from now on"
                raise await self._consents.ask(call, call.request, summary, text)
            await self._links.change(link.id, may_write=True)
        self._links.require(caller, Right.WRITE, session)
        if not target.active_backend.is_shell:
            # If we can read the box, we can make sure that text which only starts like a command stays text.
            if not target.active_backend.input or Prompt(text.lstrip()).looks_like_command:
                reject_cli_command(text)
            await self._require_status(target)
            self._links.require(caller, Right.WRITE, session)

    async def _require_status(self, target: SessionRecord) -> None:
        await self._readiness.wait_for(target)
        backend = target.backend
        if target.status.state is State.UNKNOWN and Mode.MANUAL in backend.permission_args and not backend.screens:
            reason = f"{backend.label} gives no status here, so it may be showing a dialog."
            raise Conflict(f"{reason} Only the user can prompt it.", code="no_status")


def reject_cli_command(prompt: str) -> None:
    if CLI_COMMAND.match(prompt):
        message = (
            "Start the prompt's text with a word. A leading `/`, `!` or path would be a command to the agent's CLI."
        )
        raise Forbidden(message, code="not_allowed")
