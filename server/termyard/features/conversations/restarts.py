"""Starts a session's program again, or a fork of it, in the conversation that it had."""

import asyncio
import os
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from termyard.agents.backend import Capability
from termyard.agents.registry import Registry
from termyard.agents.transcripts.tail import PARSE_ERRORS, find_transcript
from termyard.core.config_file import ConfigFile
from termyard.features.conversations.backups import TranscriptBackups
from termyard.features.conversations.probes import DefaultsProbe, ModeProbe
from termyard.features.status.modes import ModeWatch
from termyard.features.status.transcripts import TranscriptWatch
from termyard.launch.accounts import Accounts
from termyard.launch.folders import find_folder, real_path
from termyard.launch.launcher import PreparedLaunch
from termyard.launch.preflight import RefusedChoice
from termyard.launch.request import Launch, SetUpCommand
from termyard.model.choices import DEFAULT_ACCOUNT, Mode, ModeInForce, ModelChoices
from termyard.model.errors import Conflict, Invalid, Problem
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import MAX_TITLE_LENGTH
from termyard.sessions.poller import Poller
from termyard.sessions.record import Conversation, Run, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import ACTIVE_STATES
from termyard.status.tracked import truncate
from termyard.store.database import Write

EXIT_SECONDS, POLL_SECONDS = 5, 0.02
FORK_SUFFIX = " (fork)"
ACCOUNT_DELETED = "Its account has been deleted, with all of its conversations."


@dataclass(eq=False)
class Conversations:
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _transcripts: TranscriptWatch
    _modes: ModeWatch
    _mode_probe: ModeProbe
    _defaults_probe: DefaultsProbe
    _backups: TranscriptBackups
    _config: ConfigFile
    _registry: Registry
    _accounts: Accounts

    async def restart(
        self, id: str, changes: Mapping[str, object] = {}, *, fresh: bool = False, cwd: str | None = None
    ) -> SessionRecord:
        """Restart a session. `changes` are fields of `Choices`, and all others stay as they are in force."""
        async with self._lifecycle.locked(id) as record:
            await self._restart(record, changes, fresh=fresh, cwd=cwd)
            return record

    async def resume_lost(self, id: str) -> None:
        async with self._lifecycle.locked(id) as record:
            try:
                if not record.run.is_lost:  # Another tab has got there first.
                    return
                if not (record.can_host_agents or Capability.RESUME in record.capabilities):
                    raise Conflict(f"{record.backend.label} can't resume a conversation.")
                await self._restart(record)
            except Problem as problem:
                self._sessions.set_resume_problem(record, str(problem), problem.code)
                raise

    async def park(self, id: str, *, force: bool = False) -> SessionRecord:
        async with self._lifecycle.locked(id) as record:
            await self._catch_up(record)
            if not (record.is_running and record.pid):
                raise Conflict("It is not running.")
            if not record.can_park:
                raise Conflict("It has no saved conversation of its own, so parking would lose its state.")
            if record.status.state in ACTIVE_STATES:
                raise Conflict("It is in the middle of a turn. Park it once that has ended.")
            if not force and (background := record.describe_background()):
                raise Conflict(f"{background} Parking would end that.", code="background_commands")
            await self._end(record)
            await self._backups.save(record)
            return record

    async def fork(
        self,
        id: str,
        *,
        title: str | None,
        prompt: str | None,
        cwd: str | None = None,
        set_up: SetUpCommand | None = None,
    ) -> SessionRecord:
        async with self._lifecycle.locked(id) as record:
            await self._require_fork(record)
            launch = replace(
                await asyncio.to_thread(_launch_of, record, cwd, is_fork=True),
                fork_of=record.saved_conversation,
                prompt=prompt,
                keeps_model=True,
                defaults=_defaults_to_repeat(record),
            )
            launch, prepared = await self._prepare(record, _in_same_mode(launch, record))
            if cwd and not record.backend.resuming.forks_elsewhere:
                own, chosen = await asyncio.to_thread(lambda: (real_path(record.folder), real_path(prepared.plan.cwd)))
                if own != chosen:
                    raise _forks_in_place(record)
            await self._require_transcript(record)
        title = title or truncate(record.title, MAX_TITLE_LENGTH - len(FORK_SUFFIX)) + FORK_SUFFIX
        return await self._lifecycle.open(
            replace(launch, set_up=set_up),
            project_for=lambda _: record.project,
            size=record.own_size,
            title=title,
            parent=id,
        )

    async def require_fork_elsewhere(self, record: SessionRecord) -> None:
        """Raise if a session can't be forked into another folder, before that folder is made."""
        await self._require_fork(record)
        if not record.backend.resuming.forks_elsewhere:
            raise _forks_in_place(record)

    async def reopen(self, closed: SessionRecord, project: str, *more: Write) -> None:
        """Reopen a closed session. If its program can't be restarted, it comes back as exited and says why."""
        async with self._lifecycle.locked((await self._lifecycle.restore(closed, project, *more)).id) as record:
            try:
                await self._restart(record)
            except Problem as problem:
                self._sessions.set_resume_problem(record, str(problem), problem.code)
                with suppress(Problem):  # If the host is down, the terminal is restored when it reconnects.
                    await self._lifecycle.restore_terminal(record)
            finally:
                self._sessions.announce(record)

    async def lose_account(self, ids: Collection[str]) -> None:
        """Delete the backups of a deleted account's sessions, and stop saying that their conversations are kept."""
        for record in filter(None, map(self._sessions.find, ids)):
            self._sessions.set_resume_problem(record, ACCOUNT_DELETED, "bad_choice")
            self._sessions.dismiss(record)
        await self._backups.remove(ids)

    async def _restart(
        self, record: SessionRecord, changes: Mapping[str, object] = {}, *, fresh: bool = False, cwd: str | None = None
    ) -> None:
        await self._catch_up(record)
        resumes, conversation = record.can_resume and not fresh, record.conversation
        is_same_model = changes.get("model", record.choices.model) == record.choices.model
        reset = {} if is_same_model else ModelChoices().model_dump()
        choices = record.choices.model_copy(update={**reset, **changes})
        launch = replace(await asyncio.to_thread(_launch_of, record, cwd), choices=choices)
        if not resumes:
            conversation = Conversation()
        elif conversation.has_history:
            launch = replace(launch, conversation_id=conversation.id, resume=True)
        else:
            conversation = Conversation(fork_of=conversation.fork_of)
            launch = replace(launch, fork_of=conversation.fork_of)
        if "permission_mode" not in changes:
            launch = _in_same_mode(launch, record)
        if resumes:
            launch = replace(launch, keeps_model=is_same_model, defaults=_defaults_to_repeat(record))
        launch, prepared = await self._prepare(record, launch, changes)
        if resumes:
            await self._require_transcript(record)
            if (switched := await self._with_configured(record, launch, prepared, changes)) != launch:
                launch, prepared = await self._prepare(record, switched, changes)
        if launch.resume:
            await self._move_transcript(record, Path(launch.folder or prepared.plan.cwd))
            if changes.keys() & ModelChoices.model_fields.keys():
                await self._save_model(record, launch)
        conversation.id, conversation.defaults = conversation.id or prepared.conversation_id, launch.defaults
        returns = prepared.backend.is_shell or (resumes and prepared.backend.resuming.folder_args)
        folder = launch.folder if returns else None
        await self._lifecycle.spawn(record, prepared, conversation, Run(is_resumed=resumes, folder=folder))

    async def _prepare(
        self, record: SessionRecord, launch: Launch, chosen: Collection[str] = ()
    ) -> tuple[Launch, PreparedLaunch]:
        """Prepare a launch. What was only kept gives way if the model lacks it, as after `/model` inside the CLI."""
        await self._require_agent(record)
        while True:
            try:
                prepared = await self._lifecycle.prepare(record.id, launch)
            except RefusedChoice as refused:
                if refused.choice in chosen or getattr(launch.choices, refused.choice) in (None, Mode.MANUAL):
                    raise
                if refused.choice == "permission_mode":
                    launch = launch.in_mode(ModeInForce(mode=Mode.MANUAL))
                else:
                    launch = replace(launch, choices=launch.choices.model_copy(update={refused.choice: None}))
            else:
                break
        if (launch.resume or launch.fork_of) and prepared.backend.id != record.backend_id:
            raise Conflict(
                f"This conversation is {record.backend.label}'s, but the agent {record.agent!r} now runs "
                f"{prepared.backend.label}. Change its base back to resume it."
            )
        return launch, prepared

    async def _require_fork(self, record: SessionRecord) -> None:
        await self._catch_up(record)
        if not record.can_fork:
            reason = "has had no turn yet" if record.backend.fork_args else "can't be forked"
            raise Conflict(f"This session's conversation {reason}.")

    async def _require_agent(self, record: SessionRecord) -> None:
        """Say what to put back. A new launch is told to choose another agent, which a conversation can't."""
        await self._config.reload()
        if not (definition := self._registry.find(record.agent)):
            message = f"Its agent {record.agent!r} is no longer in the config file. Add it again, with that id."
            raise Invalid(message, code="unknown_agent")
        if not definition.options.enabled:
            raise Invalid(f"{definition.label} is disabled. Enable it in the settings.", code="unknown_agent")
        if record.account not in (DEFAULT_ACCOUNT, *(each.id for each in self._accounts.saved.accounts)):
            self._accounts.require_readable()
            raise Invalid(ACCOUNT_DELETED, code="bad_choice")

    async def _with_configured(
        self, record: SessionRecord, launch: Launch, prepared: PreparedLaunch, changes: Mapping[str, object]
    ) -> Launch:
        """Spell out what a switch leaves to the user's config, since a resumed CLI would keep the conversation's."""
        modes, query = prepared.backend.modes, prepared.backend.resuming.defaults
        if query and changes.keys() & ModelChoices.model_fields.keys():
            try:
                launch = replace(launch, defaults=await self._defaults_probe.run(record, launch, query))
            except Conflict:
                # The page sends every choice, also for a switch of the mode alone.
                if any(getattr(launch.choices, name) != getattr(record.choices, name) for name in query.kept):
                    raise
        if modes and "permission_mode" in changes and prepared.choices.permission_mode in modes.config_dependent:
            launch = launch.in_mode(await self._mode_probe.run(record, launch, modes))
        return launch

    async def _catch_up(self, record: SessionRecord) -> None:
        await self._modes.catch_up(record)
        await self._transcripts.catch_up(record)

    async def _end(self, record: SessionRecord) -> None:
        await self._lifecycle.park(record)
        for _ in range(int(EXIT_SECONDS / POLL_SECONDS)):
            if record.is_running:
                await asyncio.sleep(POLL_SECONDS)

    async def _require_transcript(self, record: SessionRecord) -> None:
        """Undo the CLI's clean-up, or raise. Some CLIs would silently start a new conversation with that id."""
        await self._backups.restore(record)
        if record.conversation.has_history and await self._transcripts.has_vanished(record):
            problem = Conflict(
                f"The conversation {record.conversation.id} is no longer in {record.cli_folder}. "
                "Put it back, or start a new conversation.",
                code="conversation_lost",
            )
            self._sessions.set_resume_problem(record, str(problem), problem.code)
            raise problem

    async def _move_transcript(self, record: SessionRecord, cwd: Path) -> None:
        if move := record.backend.resuming.move_transcript:
            await self._edit_transcript(
                record, lambda path: move(path, real_path(cwd)), f"moved to {cwd}", must_end=str(cwd) != record.folder
            )

    async def _save_model(self, record: SessionRecord, launch: Launch) -> None:
        if save := record.backend.resuming.save_model:
            chosen = launch.choices.model_dump(include=set(ModelChoices.model_fields), exclude_none=True)
            choices = launch.defaults.model_copy(update=chosen)
            await self._edit_transcript(record, lambda path: save(path, choices), "given that model", must_end=True)

    async def _edit_transcript(
        self, record: SessionRecord, edit: Callable[[Path], None], purpose: str, *, must_end: bool
    ) -> None:
        transcripts = record.backend.transcripts
        if not (transcripts and record.cli_folder and (id := record.conversation.id)):
            return
        if must_end and record.is_running and record.pid:
            await self._end(record)  # It would write its last records as if nothing had changed.
        try:
            if path := await asyncio.to_thread(find_transcript, transcripts, Path(record.cli_folder), id):
                await asyncio.to_thread(edit, path)
        except OSError as error:
            raise Conflict(f"The conversation could not be {purpose}: {error.strerror}.") from None
        except PARSE_ERRORS:
            pass  # Another version's format is left to the CLI, which says what it can't resume.


def _forks_in_place(record: SessionRecord) -> Conflict:
    return Conflict(f"This agent forks only in its own folder, {record.folder}. Fork it there.")


def _in_same_mode(launch: Launch, record: SessionRecord) -> Launch:
    return launch.in_mode(record.mode.to_keep(record.backend.permission_args))


def _defaults_to_repeat(record: SessionRecord) -> ModelChoices:
    """Return the defaults of the last switch. Until its next turn, the CLI would return to the model before that."""
    defaults = record.conversation.defaults
    return defaults if record.choices.model in (None, defaults.model) else ModelChoices()


def _launch_of(record: SessionRecord, cwd: str | None, *, is_fork: bool = False) -> Launch:
    """Return a launch in `cwd`, or else where the session is. Blocking."""
    has_left = not cwd and record.folder != record.cwd and _is_folder(record.folder)
    launch = Launch(
        agent=record.agent,
        cwd=cwd or record.cwd,
        folder=record.folder if has_left else None,
        is_moved=cwd is not None,
        choices=record.choices,
        conversation_id=str(uuid.uuid4()),
        title=record.title if record.is_renamed else None,
        sign_in=record.sign_in,
        cli_folder=record.cli_folder,
    )
    if has_left and (is_fork or (record.backend.is_shell and not _is_folder(record.cwd))):
        return replace(launch, cwd=record.folder)
    try:
        find_folder(launch.cwd)
    except Invalid:
        if cwd or _is_folder(record.cwd):
            raise
        raise Invalid(f"The folder {record.cwd} has been moved or removed.", code="folder_missing") from None
    return launch


def _is_folder(path: str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path's raises on a forbidden path)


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
