"""Restarts, parks, forks and reopens sessions, keeping their conversations."""

import asyncio
import uuid
from contextlib import suppress
from dataclasses import replace

from termyard.agents.backend import Capability
from termyard.features.conversations.mode_probe import ModeProbe
from termyard.features.status.modes import ModeWatch
from termyard.features.status.transcripts import TranscriptWatch
from termyard.launch.request import Launch
from termyard.model.choices import Choices
from termyard.model.errors import Conflict, Problem
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import MAX_TITLE_LENGTH
from termyard.sessions.poller import Poller
from termyard.sessions.record import Conversation, Run, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import truncate
from termyard.store.database import Write
from termyard.store.folder import DataFolder

EXIT_SECONDS, POLL_SECONDS = 5, 0.02
FORK_SUFFIX = " (branch)"


class Conversations:
    def __init__(
        self,
        sessions: SessionStore,
        lifecycle: SessionLifecycle,
        transcripts: TranscriptWatch,
        modes: ModeWatch,
        probe: ModeProbe,
        folder: DataFolder,
    ) -> None:
        self._folder = folder
        self._sessions = sessions
        self._lifecycle = lifecycle
        self._transcripts = transcripts
        self._modes = modes
        self._probe = probe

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
                reason = "has had no turn yet" if record.backend.fork_args else "is not one that can be branched"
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
        run = Run(is_resumed=resumes)
        await self._lifecycle.spawn(record, prepared, conversation, run)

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


class Relauncher(Poller):
    """Resumes a CLI that restarted itself and then refused its conversation id, because that id now exists."""

    def __init__(self, sessions: SessionStore, host: HostConnection, conversations: Conversations) -> None:
        super().__init__(sessions)
        self._host = host
        self._conversations = conversations

    def should_poll(self, record: SessionRecord) -> bool:
        run = record.run
        return bool(record.exit_code and record.backend.screens and not (run.is_resumed or run.resume_problem))

    async def poll(self, record: SessionRecord) -> None:
        with suppress(Problem):  # The node then offers to resume it, as after any exit.
            screen = await self._host.read_screen(record.id)
            screens = record.backend.screens
            if screens and screens.has_id_conflict(screen.text) and self.should_poll(record):
                await self._conversations.restart(record.id)
