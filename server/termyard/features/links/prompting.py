"""The rules by which an agent prompts another session."""

import re

from termyard.features.core.module import Caller
from termyard.features.input.prompt import Prompt
from termyard.features.links.consents import ConsentNeeded
from termyard.features.links.links import Links
from termyard.features.links.model import Right
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.start_up import StartUp
from termyard.model.base import Input
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden
from termyard.model.status import State

# To an agent's CLI, `!` runs a shell command without asking, and `/` one of its own, which may change its mode.
CLI_COMMAND = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]*[!/]")


class Prompting:
    def __init__(self, roster: Roster, start_up: StartUp, links: Links) -> None:
        self._roster = roster
        self._start_up = start_up
        self._links = links

    async def admit(self, caller: Caller, session: str, text: str, request: Input) -> None:
        if caller.session is None:
            return
        self._links.require(caller, Right.READ, session)
        target, link = self._roster.get(session), self._links.between(caller.session, session)
        if link and link.opened and not link.may_write and target.backend.is_shell:
            if not caller.has_consent:
                summary = f"Type any command into the shell “{target.title}”, from now on"
                raise ConsentNeeded(self._roster.get(caller.session), request, summary, text)
            await self._links.change(link.id, may_write=True)
        self._links.require(caller, Right.WRITE, session)
        if not target.speaking_backend.is_shell:
            # Where the box can be read, text that only starts like a command is known to stay text.
            if not target.speaking_backend.input or Prompt(text.lstrip()).looks_like_command:
                refuse_cli_command(text)
            await self._require_status(target)
            self._links.require(caller, Right.WRITE, session)

    async def _require_status(self, target: Record) -> None:
        await self._start_up.wait_for(target)
        backend = target.backend
        if target.status.state is State.UNKNOWN and Mode.MANUAL in backend.permission_args and not backend.screens:
            message = (
                f"{backend.label} gives no status here, so it may be showing a dialog. Only the user can prompt it."
            )
            raise Conflict(message, code="no_status")


def refuse_cli_command(prompt: str) -> None:
    if CLI_COMMAND.match(prompt):
        message = (
            "Start the prompt's text with a word. A leading `/`, `!` or path would be a command to the agent's CLI."
        )
        raise Forbidden(message, code="not_allowed")
