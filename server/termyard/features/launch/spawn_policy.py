"""The rules by which an agent opens a session, so that it gains no power by doing so."""

import asyncio
import os
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import NamedTuple, TypeVar

from termyard.core.module import Call
from termyard.features.input.policy import refuse_cli_command
from termyard.features.launch.repository_boundary import RepositoryBoundary
from termyard.features.links.consents import Consents
from termyard.features.links.links import Links
from termyard.features.projects import Projects
from termyard.features.status.modes import ModeWatch
from termyard.launch.launcher import PreparedLaunch
from termyard.launch.request import Launch
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden, Invalid
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import OpenRequest
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

Request = TypeVar("Request", bound=OpenRequest)

# Counted over all that stems from one session of the user's, so that children of children can't multiply.
MAX_OPENED = 8
OUTSIDE = "outside this agent's repository"


class SpawnPolicy:
    def __init__(
        self,
        sessions: SessionStore,
        lifecycle: SessionLifecycle,
        projects: Projects,
        links: Links,
        modes: ModeWatch,
        bounds: RepositoryBoundary,
        consents: Consents,
    ) -> None:
        self._projects = projects
        self._sessions = sessions
        self._lifecycle = lifecycle
        self._links = links
        self._modes = modes
        self._bounds = bounds
        self._consents = consents
        self._starting: Counter[str] = Counter()

    async def open(
        self, call: Call, request: Request, start: Callable[[Request, SessionRecord | None], Awaitable[SessionRecord]]
    ) -> SessionRecord:
        if (caller := call.caller).session is None:
            return await start(request, None)
        parent = self._sessions.get(caller.session)
        root_session = parent.root_session or parent.id
        self._require_room(root_session)  # Before the user is troubled.
        refuse_cli_command(request.prompt or "")
        if not caller.has_consent:
            request = await self._settle(call, parent, request)
        elif await asyncio.to_thread(os.path.realpath, request.cwd) != request.cwd:
            raise Conflict(f"The folder {request.cwd} has become a link to another since the user was asked.")
        self._require_room(root_session)
        self._starting[root_session] += 1
        try:
            child = await start(request, parent)
        finally:
            self._starting -= Counter([root_session])
        self._links.link_opener(parent.id, child.id, may_write=not child.backend.is_shell)
        return child

    async def _settle(self, call: Call, parent: SessionRecord, request: Request) -> Request:
        """Fills in what the child inherits, and asks for consent only to a launch that has passed preflight."""
        is_relative = not request.cwd.strip().strip("'\"").startswith(("/", "~"))
        cwd = str(Path(parent.cwd, request.cwd)) if is_relative else request.cwd
        project = self._projects.get(request.project or parent.project).id
        bare = await self._lifecycle.check(Launch(agent=request.agent, cwd=cwd))
        backend, definition = bare.backend, bare.entry.definition
        # The child gets the path that was checked, and not a link that could be pointed elsewhere later.
        own, folder = await asyncio.to_thread(lambda: (Path(parent.cwd).resolve(), bare.plan.cwd.resolve()))
        request = request.model_copy(update={"cwd": str(folder), "project": project})
        has_moved = parent.opened_by is not None and str(own) != parent.cwd
        concerns = [OUTSIDE] if has_moved or not await self._bounds.hold(own, folder) else []
        if backend.is_shell and not (definition.is_custom or request.prompt):
            prepared = bare
        else:
            if backend.id == parent.backend_id:  # So that it bills the same.
                request = request.model_copy(update={"account": request.account or parent.account})
            await self._modes.catch_up(parent)
            prepared, concern = await self._choose_mode(parent, request, list(backend.permission_args))
            request = request.model_copy(update={"permission_mode": prepared.choices.permission_mode})
            concerns += [concern] if concern else []
        if concerns:
            summary = f"Start {definition.label} {', '.join(concerns)}"
            raise await self._consents.ask(call, request, summary, _spell_out(request, prepared))
        return request

    async def _choose_mode(
        self, parent: SessionRecord, request: OpenRequest, offered: list[Mode]
    ) -> tuple[PreparedLaunch, str | None]:
        mode, concern = inherit(parent.mode.for_children, request.permission_mode, offered)
        try:
            launch = request.model_copy(update={"permission_mode": mode}).as_launch()
            return await self._lifecycle.check(launch), concern
        except Invalid:
            if request.permission_mode or mode is not Mode.AUTO:
                raise
            # Not every model has that one.
            return await self._choose_mode(parent, request, [each for each in offered if each is not mode])

    def _require_room(self, root_session: str) -> None:
        opened = sum(
            record.root_session == root_session and record.id in self._sessions.shown for record in self._sessions
        )
        if opened + self._starting[root_session] >= MAX_OPENED:
            message = f"You and the agents that you work with have opened {MAX_OPENED} sessions, the limit. Close one."
            raise Forbidden(message, code="over_limit")


def _spell_out(request: OpenRequest, prepared: PreparedLaunch) -> str:
    facts = {
        "Folder": request.cwd,
        "Mode": request.permission_mode,
        "Model": request.model,
        "Account": prepared.account and prepared.account.label,
        **request.further_facts,
    }
    return "\n".join([*(f"{name}: {value}" for name, value in facts.items() if value), request.prompt or ""]).strip()


STRICTEST_FIRST = (Mode.PLAN, Mode.MANUAL, Mode.ACCEPT_EDITS, Mode.AUTO, Mode.BYPASS)


class Inheritance(NamedTuple):
    mode: Mode | None
    # Why the user must consent, as the end of a sentence about the child.
    concern: str | None


def inherit(parent: Mode | None, asked: Mode | None, offered: Collection[Mode]) -> Inheritance:
    """A parent whose mode is not known counts as manual. A child that lacks the mode gets the next stricter one."""
    parent = parent or Mode.MANUAL
    allowed = STRICTEST_FIRST[: STRICTEST_FIRST.index(parent) + 1]
    if Mode.MANUAL not in offered:
        return Inheritance(asked or (parent if parent in offered else None), "though it can't be made to ask first")
    mode = asked or next((each for each in reversed(allowed) if each in offered), Mode.MANUAL)
    return Inheritance(mode, None if mode in allowed else f"in {mode} mode, which is looser than {parent}")
