"""Handles `session.open`, and limits the sessions that an agent may open."""

import asyncio
import os
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from termyard.core.module import Call, Module
from termyard.core.routing import machine_of
from termyard.features.input.policy import reject_cli_command
from termyard.features.links.consents import Consents
from termyard.features.links.links import Links
from termyard.features.projects import Projects
from termyard.features.set_up import SetUpFinisher
from termyard.features.status.modes import ModeWatch
from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.launch.launcher import PreparedLaunch
from termyard.launch.request import Launch
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden, Invalid, Problem
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import OpenRequest, Session
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

NO_REPOSITORY = "not a git repository"

Request = TypeVar("Request", bound=OpenRequest)

# This counts all descendants of one of the user's sessions, so that children of children can't multiply.
MAX_OPENED = 8
OUTSIDE = "outside this agent's repository"

module = Module(services=[SetUpFinisher])


class GitLocation(NamedTuple):
    checkout: Path
    # The git folder that all worktrees of a repository share.
    repository: Path


@dataclass(eq=False)
class RepositoryBoundary:
    """Tells whether a folder is in an agent's own repository, where it may start a session without asking."""

    _git: Git
    _checkouts: Checkouts

    async def contains(self, own: Path, folder: Path) -> bool:
        """Compare two real paths. A nested repository counts as outside, and so does any failure of git."""
        if folder == own:
            return True
        try:
            here, there = await self._locate(own), await self._locate(folder)
            if not (here and there):
                return here == there and folder.is_relative_to(own)
            if here.repository != there.repository:
                return False
            if here.checkout == there.checkout:
                return True
            # A `.git` file can name any repository, so that repository must list both checkouts.
            listed = {tree.path for tree in await self._checkouts.trees(own)}
            return {here.checkout, there.checkout} <= listed
        except Problem:
            return False

    async def _locate(self, folder: Path) -> GitLocation | None:
        """Return None outside any repository. Raise for a folder that is in a repository but not in a checkout."""
        arguments = ("rev-parse", "--show-toplevel", "--git-common-dir")
        found = await self._git.run(folder, *arguments, accept=None)
        if found.exit_code != 0 and NO_REPOSITORY in found.stderr:
            return None
        if found.exit_code != 0:
            found = await self._git.run(folder, *arguments)
        checkout, _, repository = found.text.partition("\n")
        return await asyncio.to_thread(lambda: GitLocation(Path(checkout).resolve(), (folder / repository).resolve()))


@dataclass(eq=False)
class SpawnPolicy:
    """Limits how an agent opens a session, so that it gains no rights by doing so."""

    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _projects: Projects
    _links: Links
    _modes: ModeWatch
    _boundary: RepositoryBoundary
    _consents: Consents

    def __post_init__(self) -> None:
        self._starting: Counter[str] = Counter()

    async def open(
        self, call: Call, request: Request, start: Callable[[Request, SessionRecord | None], Awaitable[SessionRecord]]
    ) -> SessionRecord:
        if (caller := call.caller).session is None:
            return await start(request, None)
        parent = self._sessions.get(caller.session)
        root_session = parent.root_session or parent.id
        self._check_limit(root_session)  # Check this before asking the user.
        reject_cli_command(request.prompt or "")
        if not caller.has_consent:
            request = await self._apply_inheritance(call, parent, request)
        elif await asyncio.to_thread(os.path.realpath, request.cwd) != request.cwd:
            raise Conflict(f"The folder {request.cwd} has become a symlink since the user was asked.")
        self._check_limit(root_session)
        self._starting[root_session] += 1
        try:
            child = await start(request, parent)
        finally:
            self._starting -= Counter([root_session])
        self._links.link_opener(parent.id, child.id, may_write=not child.backend.is_shell)
        return child

    async def _apply_inheritance(self, call: Call, parent: SessionRecord, request: Request) -> Request:
        """Fill in what the child inherits. Ask for any consent only once the launch is known to be valid."""
        is_relative = not request.cwd.strip().strip("'\"").startswith(("/", "~"))
        cwd = str(Path(parent.cwd, request.cwd)) if is_relative else request.cwd
        project = self._projects.get(request.project or parent.project).id
        bare = await self._lifecycle.check(Launch(agent=request.agent, cwd=cwd))
        backend, definition = bare.backend, bare.entry.definition
        # The child gets the path that was checked, and not a link that could be pointed elsewhere later.
        own, folder = await asyncio.to_thread(lambda: (Path(parent.cwd).resolve(), bare.plan.cwd.resolve()))
        request = request.model_copy(update={"cwd": str(folder), "project": project})
        has_moved = parent.opened_by is not None and str(own) != parent.cwd
        concerns = [OUTSIDE] if has_moved or not await self._boundary.contains(own, folder) else []
        if backend.is_shell and not (definition.is_custom or request.prompt):
            prepared = bare
        else:
            if backend.id == parent.backend_id:  # The child must be billed to the same account.
                request = request.model_copy(update={"account": request.account or parent.account})
            await self._modes.catch_up(parent)
            prepared, concern = await self._choose_mode(parent, request, list(backend.permission_args))
            request = request.model_copy(update={"permission_mode": prepared.choices.permission_mode})
            concerns += [concern] if concern else []
        if concerns:
            summary = f"Start {definition.label} {', '.join(concerns)}"
            raise await self._consents.ask(call, request, summary, _describe(request, prepared))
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
            # Not every model supports auto mode.
            return await self._choose_mode(parent, request, [each for each in offered if each is not mode])

    def _check_limit(self, root_session: str) -> None:
        opened = sum(
            record.root_session == root_session and record.id in self._sessions.shown for record in self._sessions
        )
        if opened + self._starting[root_session] >= MAX_OPENED:
            message = f"You and the agents that you work with have opened {MAX_OPENED} sessions, the limit. Close one."
            raise Forbidden(message, code="over_limit")


def _describe(request: OpenRequest, prepared: PreparedLaunch) -> str:
    facts = {
        "Folder": request.cwd,
        "Mode": request.permission_mode,
        "Model": request.model,
        "Account": prepared.account and prepared.account.label,
        **request.consent_details,
    }
    return "\n".join([*(f"{name}: {value}" for name, value in facts.items() if value), request.prompt or ""]).strip()


STRICTEST_FIRST = (Mode.PLAN, Mode.MANUAL, Mode.ACCEPT_EDITS, Mode.AUTO, Mode.BYPASS)


class Inheritance(NamedTuple):
    mode: Mode | None
    # Why the user must consent, worded as the end of a sentence about the child.
    concern: str | None


def inherit(parent: Mode | None, asked: Mode | None, offered: Collection[Mode]) -> Inheritance:
    """Choose a child's mode. An unknown parent counts as manual. A child without that mode gets the next stricter."""
    parent = parent or Mode.MANUAL
    allowed = STRICTEST_FIRST[: STRICTEST_FIRST.index(parent) + 1]
    if Mode.MANUAL not in offered:
        return Inheritance(asked or (parent if parent in offered else None), "though it can't be made to ask first")
    mode = asked or next((each for each in reversed(allowed) if each in offered), Mode.MANUAL)
    return Inheritance(mode, None if mode in allowed else f"in {mode} mode, which is looser than {parent}")


@module.operation(
    "session.open", route="POST /api/sessions", for_agents=True, machine=machine_of("project"), status=201
)
async def open_session(
    lifecycle: SessionLifecycle, projects: Projects, policy: SpawnPolicy, call: Call, request: OpenRequest
) -> Session:
    """Start an agent or a shell in a new terminal on the canvas."""

    async def start(request: OpenRequest, opener: SessionRecord | None) -> SessionRecord:
        launch, project_for = request.as_launch(), projects.chooser(request.project)
        return await lifecycle.open(
            launch, project_for=project_for, size=request.size, title=request.title, opener=opener
        )

    return (await policy.open(call, request, start)).view()
