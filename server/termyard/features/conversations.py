"""Restarts, parks, forks and reopens sessions, keeping their conversations."""

import asyncio
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace

from termyard.agents.backend import Capability
from termyard.agents.modes import ModeSpec
from termyard.core.module import Module
from termyard.core.routing import BY_ID, AllMachines, MachineRouter
from termyard.features.status.modes import ModeWatch
from termyard.features.status.transcripts import TranscriptWatch
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.request import Launch
from termyard.model.base import IdRequest, Output
from termyard.model.choices import Argument, Choices, Mode, ModeInForce, ModelChoices
from termyard.model.errors import Conflict, Problem
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of, command_of
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import MAX_TITLE_LENGTH, Session, Title
from termyard.sessions.operations import all_sessions
from termyard.sessions.poller import Poller
from termyard.sessions.record import Conversation, Run, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import truncate
from termyard.store.database import Write
from termyard.store.folder import DataFolder

# This is wide enough for every CLI to show its mode in full.
PROBE_COLS, PROBE_ROWS = 120, 40
PROBE_POLL_SECONDS, PROBE_TIMEOUT_SECONDS = 0.1, 45
# A CLI may draw its prompt before it has applied its config, or before a dialog.
STEADY_SECONDS = 1

EXIT_SECONDS, POLL_SECONDS = 5, 0.02
FORK_SUFFIX = " (branch)"


@dataclass(eq=False)
class ModeProbe:
    """Finds out which permission mode a new conversation would start in.

    That depends on layers of config, on policies, on the model and on the CLI's version, so only the CLI can say. It is
    started in a hidden terminal with no prompt, and ended as soon as it shows its mode.
    """

    _launcher: Launcher
    _host: HostConnection

    async def run(self, record: SessionRecord, launch: Launch, modes: ModeSpec) -> ModeInForce:
        fresh = Launch(agent=launch.agent, cwd=launch.cwd, choices=launch.choices, keeps_model=launch.keeps_model)
        prepared = await self._launcher.prepare(replace(fresh, extra_args=modes.probe_args))
        terminal, command = record.id + PROBE_SUFFIX, command_of(prepared.plan, TERMINAL)
        appearance = appearance_of(record.model_copy(update={"cols": PROBE_COLS, "rows": PROBE_ROWS}))
        try:
            await self._host.execute(protocol.Spawn(terminal=terminal, command=command, appearance=appearance))
            return modes.adjust_for_flags(await self._read(terminal, prepared, modes), prepared.unseen_flags)
        finally:
            with suppress(Problem):  # `HostSync` closes a terminal that is left over.
                await self._host.execute(protocol.Close(terminal=terminal))

    async def _read(self, terminal: str, prepared: PreparedLaunch, modes: ModeSpec) -> ModeInForce:
        read, screens = modes.read_probe or modes.read_screen, prepared.backend.screens
        last, since, cause = None, time.monotonic(), "did not show it in time"
        deadline = since + PROBE_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            screen = (await self._host.read_screen(terminal)).text
            if (reading := read(screen)) != last:
                last, since = reading, time.monotonic()
            elif reading and time.monotonic() >= since + STEADY_SECONDS:
                return reading
            if not reading and screens and (dialog := screens.find_dialog(screen)):
                cause = f"stopped at “{dialog.summary}”"
                break
            await asyncio.sleep(PROBE_POLL_SECONDS)
        raise Conflict(
            f"Nothing was changed. {prepared.entry.definition.label} was started to see which permission mode your "
            f"config gives, but {cause}. Choose another mode."
        )


@dataclass(eq=False)
class Conversations:
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _transcripts: TranscriptWatch
    _modes: ModeWatch
    _probe: ModeProbe
    _folder: DataFolder

    async def restart(
        self, id: str, choices: Choices | None = None, *, fresh: bool = False, switches_mode: bool = False
    ) -> SessionRecord:
        """Restart a session. It keeps its permission mode, unless `switches_mode` applies the one in `choices`."""
        async with self._lifecycle.locked(id) as record:
            await self._restart(record, choices or record.choices, fresh=fresh, switches_mode=switches_mode)
            return record

    async def resume_lost(self, id: str) -> None:
        async with self._lifecycle.locked(id) as record:
            try:
                if not record.run.is_lost:  # Another tab has got there first.
                    return
                if not (record.can_host_agents or Capability.RESUME in record.capabilities):
                    raise Conflict(f"{record.backend.label} can't resume a conversation.")
                await self._restart(record, record.choices, fresh=False)
            except Problem as problem:
                self._sessions.set_resume_problem(record, str(problem))
                raise

    async def park(self, id: str) -> SessionRecord:
        async with self._lifecycle.locked(id) as record:
            await self._catch_up(record)
            if not (record.is_running and record.pid):
                raise Conflict("It is not running.")
            if not record.can_park:
                raise Conflict("It has no saved conversation of its own, so parking would lose its state.")
            if record.status.state in ACTIVE_STATES:
                raise Conflict("It is in the middle of a turn. Park it once that has ended.")
            if not await asyncio.to_thread(self._folder.is_child_of_host, record.pid):  # The host may just have died.
                raise Conflict("It is not running.")
            await self._lifecycle.park(record, record.pid)
            for _ in range(int(EXIT_SECONDS / POLL_SECONDS)):
                if record.is_running:
                    await asyncio.sleep(POLL_SECONDS)
            return record

    async def fork(self, id: str, *, title: str | None, prompt: str | None) -> SessionRecord:
        async with self._lifecycle.locked(id) as record:
            await self._catch_up(record)
            if not record.can_fork:
                reason = "has had no turn yet" if record.backend.fork_args else "can't be forked"
                raise Conflict(f"This session's conversation {reason}.")
            await self._require_transcript(record)
            launch = replace(_launch_of(record), fork_of=record.saved_conversation, prompt=prompt, keeps_model=True)
            launch = _in_same_mode(launch, record)
        title = title or truncate(record.title, MAX_TITLE_LENGTH - len(FORK_SUFFIX)) + FORK_SUFFIX
        return await self._lifecycle.open(
            launch, project_for=lambda _: record.project, size=record.own_size, title=title, parent=id
        )

    async def reopen(self, closed: SessionRecord, project: str, *more: Write) -> None:
        """Reopen a closed session. If its program can't be restarted, it comes back as exited and says why."""
        async with self._lifecycle.locked((await self._lifecycle.restore(closed, project, *more)).id) as record:
            try:
                await self._restart(record, record.choices, fresh=False)
            except Problem as problem:
                self._sessions.set_resume_problem(record, str(problem))
                with suppress(Problem):  # If the host is down, the terminal is restored when it reconnects.
                    await self._lifecycle.restore_terminal(record)
            finally:
                self._sessions.announce(record)

    async def _restart(
        self, record: SessionRecord, choices: Choices, *, fresh: bool, switches_mode: bool = False
    ) -> None:
        await self._catch_up(record)
        resumes, conversation = record.can_resume and not fresh, record.conversation
        keeps_model = resumes and choices.model == record.choices.model
        launch = replace(_launch_of(record), choices=choices, keeps_model=keeps_model)
        if not resumes:
            conversation = Conversation()
        elif conversation.has_history:
            await self._require_transcript(record)
            launch = replace(launch, conversation_id=conversation.id, resume=True)
        else:
            conversation = Conversation(fork_of=conversation.fork_of)
            launch = replace(launch, fork_of=conversation.fork_of)
        prepared = await self._lifecycle.prepare(record.id, launch if switches_mode else _in_same_mode(launch, record))
        modes = prepared.backend.modes
        if switches_mode and resumes and modes and prepared.choices.permission_mode in modes.config_dependent:
            launch = launch.in_mode(await self._probe.run(record, launch, modes))
            prepared = await self._lifecycle.prepare(record.id, launch)
        conversation.id = conversation.id or prepared.conversation_id
        await self._lifecycle.spawn(record, prepared, conversation, Run(is_resumed=resumes))

    async def _catch_up(self, record: SessionRecord) -> None:
        await self._modes.catch_up(record)
        await self._transcripts.catch_up(record)

    async def _require_transcript(self, record: SessionRecord) -> None:
        """Raise if the transcript is gone. Some CLIs would silently start a new conversation with that id."""
        if record.conversation.has_history and await self._transcripts.has_vanished(record):
            problem = Conflict(
                f"The conversation {record.conversation.id} is no longer in {record.cli_folder}. "
                "Put it back, or start a new conversation.",
                code="conversation_lost",
            )
            self._sessions.set_resume_problem(record, str(problem))
            raise problem


def _in_same_mode(launch: Launch, record: SessionRecord) -> Launch:
    return launch.in_mode(record.mode.to_keep(record.backend.permission_args))


def _launch_of(record: SessionRecord) -> Launch:
    return Launch(
        agent=record.agent,
        cwd=record.cwd,
        choices=record.choices,
        conversation_id=str(uuid.uuid4()),
        title=record.title if record.is_renamed else None,
        sign_in=record.sign_in,
    )


@dataclass(eq=False)
class IdConflictRestarter(Poller):
    """Resumes a CLI that restarted itself and then refused its conversation id, because that id now exists."""

    _host: HostConnection
    _conversations: Conversations

    def should_poll(self, record: SessionRecord) -> bool:
        run = record.run
        return bool(record.exit_code and record.backend.screens and not (run.is_resumed or run.resume_problem))

    async def poll(self, record: SessionRecord) -> None:
        with suppress(Problem):  # The node then offers to resume it, as after any exit.
            screen = await self._host.read_screen(record.id)
            screens = record.backend.screens
            if screens and screens.has_id_conflict(screen.text) and self.should_poll(record):
                await self._conversations.restart(record.id)


module = Module(services=[IdConflictRestarter])


class RestartRequest(IdRequest, ModelChoices):
    """A choice that is left out stays as it is, but changing `model` resets the model's other options."""

    permission_mode: Mode | None = None
    """Leave it out to keep the mode in force. Null means the mode that a new launch would get."""
    fresh: bool = False
    """Begin a new conversation."""

    def applied_to(self, choices: Choices) -> Choices:
        given = self.model_dump(include=self.model_fields_set & set(Choices.model_fields))
        is_switch = given.get("model", choices.model) != choices.model
        return choices.model_copy(update=(ModelChoices().model_dump() if is_switch else {}) | given)


class ForkRequest(IdRequest):
    title: Title | None = None
    prompt: Argument | None = None


class ResumeFailure(Output):
    session: str
    message: str


class Resumed(Output):
    resumed: list[str]
    failures: list[ResumeFailure]


@module.operation("session.restart", route="POST /api/sessions/{id}/restart", for_agents=False, machine=BY_ID)
async def restart_session(sessions: SessionStore, conversations: Conversations, request: RestartRequest) -> Session:
    """Restart a session's program, with another model if one is given. An agent resumes its conversation if it can."""
    choices = request.applied_to(sessions.get(request.id).choices)
    switches_mode = "permission_mode" in request.model_fields_set
    return (await conversations.restart(request.id, choices, fresh=request.fresh, switches_mode=switches_mode)).view()


@module.operation("session.park", route="POST /api/sessions/{id}/park", for_agents=False, machine=BY_ID)
async def park_session(conversations: Conversations, request: IdRequest) -> Session:
    """End an idle agent's processes to free their memory. A restart resumes it."""
    return (await conversations.park(request.id)).view()


@module.operation("session.branch", route="POST /api/sessions/{id}/branch", for_agents=False, machine=BY_ID, status=201)
async def fork_session(conversations: Conversations, request: ForkRequest) -> Session:
    """Fork a session's conversation into a new session beside it."""
    return (await conversations.fork(request.id, title=request.title, prompt=request.prompt)).view()


def _not_resumed(router: MachineRouter, machine: str, error: Exception) -> Resumed:
    lost = [id for id, session in router.last_known(all_sessions, machine).items() if session.lost]
    return Resumed(resumed=[], failures=[ResumeFailure(session=id, message=str(error)) for id in lost])


@module.operation(
    "session.resume_all",
    route="POST /api/resume-all",
    for_agents=False,
    machine=AllMachines(seconds=None, if_missing=_not_resumed),
)
async def resume_all(sessions: SessionStore, conversations: Conversations) -> Resumed:
    """Restart every session that was running when the machine or the PTY host stopped."""
    resumed, failures = [], []
    for id in [record.id for record in sessions if record.run.is_lost]:
        try:
            await conversations.resume_lost(id)
            resumed.append(id)
        except Problem as problem:
            failures.append(ResumeFailure(session=id, message=str(problem)))
    return Resumed(resumed=resumed, failures=failures)
