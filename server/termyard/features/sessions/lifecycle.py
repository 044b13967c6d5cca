"""Opening, resizing and closing a session."""

import asyncio
import itertools
import secrets
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from termyard.features.agents.config_file import ConfigFile
from termyard.features.projects import Projects
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.mode import KnownMode
from termyard.features.sessions.model import Grid
from termyard.features.sessions.record import Conversation, Record, Run
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.modes import ModeWatch
from termyard.features.sessions.terminals import Terminals, appearance_of, command_of
from termyard.features.sessions.tracker import Tracker
from termyard.features.sessions.uploads import Uploads
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.request import Launch
from termyard.model.errors import Conflict
from termyard.model.signals import Exited, Signal
from termyard.model.status import Source
from termyard.status.reducer import reduce
from termyard.status.tracked import TrackedStatus

MAX_SESSIONS = 500


class Lifecycle:
    def __init__(
        self,
        roster: Roster,
        config: ConfigFile,
        launcher: Launcher,
        terminals: Terminals,
        files: SessionFiles,
        uploads: Uploads,
        tracker: Tracker,
        projects: Projects,
        modes: ModeWatch,
    ) -> None:
        self._roster = roster
        self._config = config
        self._launcher = launcher
        self._terminals = terminals
        self._files = files
        self._uploads = uploads
        self._tracker = tracker
        self._projects = projects
        self._modes = modes
        # Is given each session as it closes, and says whether it is kept to be reopened.
        self.keep_closed: Callable[[Record], Awaitable[bool]] | None = None
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(
        self,
        launch: Launch,
        *,
        title: str | None,
        cols: int,
        rows: int,
        stem: str | None = None,
        parent: str | None = None,
        opener: Record | None = None,
        project: str | None = None,
    ) -> Record:
        """Without a title, it is `stem` or the agent's label, numbered if need be, until the conversation has one."""
        id, now = secrets.token_hex(6), datetime.now(UTC)
        prepared = await self.prepare(id, replace(launch, conversation_id=str(uuid.uuid4()), title=title))
        self._require_room()
        definition = prepared.entry.definition
        plain_title = self._free_title(stem or definition.label)
        record = Record(
            id=id,
            token=secrets.token_urlsafe(32),
            agent=definition.id,
            title=title or plain_title,
            plain_title=plain_title,
            is_renamed=title is not None,
            project=self._projects.get(project).id if project else self._projects.holding(prepared.plan.cwd),
            cwd=str(prepared.plan.cwd),
            cols=cols,
            rows=rows,
            parent=parent,
            opened_by=opener.id if opener else None,
            founder=(opener.founder or opener.id) if opener else None,
            sign_in=launch.sign_in,
            created_at=now,
            tracked=TrackedStatus.initial(now),
        )
        conversation = Conversation(id=prepared.conversation_id, fork_of=launch.fork_of)
        run = Run(is_resumed=launch.fork_of is not None, prompted_at=now if launch.has_prompt else None)
        run.has_launch_prompt = launch.has_prompt
        _note_launch(record, prepared, conversation, run)
        try:
            await self._roster.add(record)
            await self.spawn(record, prepared, conversation, run)
        except Exception:
            self._terminals.abandon(id)
            await self._discard(record)
            raise
        record.project = self._projects.or_home(record.project)  # It may have been removed meanwhile.
        self._roster.reveal(record)
        return record

    async def check(self, launch: Launch) -> PreparedLaunch:
        """Raises what `open` would, and starts nothing."""
        self._require_room()
        return await self.prepare(secrets.token_hex(6), launch)

    async def readmit(self, closed: Record) -> Record:
        """A closed session, as one that has exited and that no client knows of yet."""
        self._require_room()
        now = datetime.now(UTC)
        record = closed.model_copy(deep=True, update=closed.own_grid.model_dump())
        record.token, record.project = secrets.token_urlsafe(32), self._projects.or_home(record.project)
        record.run, record.borrowed_from, record.pid, record.exit_code, record.cursor = Run(), None, None, None, 0
        record.tracked = reduce(TrackedStatus.initial(now), Signal(Exited(), Source.PROCESS, now, "It was closed"))
        await self._roster.add(record)
        return record

    def resize(self, id: str, cols: int, rows: int, *, borrowed_from: Grid | None = None) -> Record:
        record = self._roster.get(id)
        self._terminals.resize(id, cols, rows)
        record.cols, record.rows, record.borrowed_from = cols, rows, borrowed_from
        self._roster.changed(record)  # The host knows the size too, so there is no need to wait for the disk.
        return record

    async def close(self, id: str) -> None:
        async with self.alone_with(id) as record:
            await self._modes.catch_up(record)
            await self._terminals.do(protocol.Close(terminal=id))
            is_kept = self.keep_closed is not None and await self.keep_closed(record)
            await self._discard(record)
            if not is_kept:  # Otherwise its conversation may still refer to them.
                await self._uploads.remove(id)
        # Counted again after the wait, in which a launch may have begun.
        if not self._roster and await self._terminals.host_is_outdated() and not self._roster:
            self._terminals.reconnect()

    @asynccontextmanager
    async def alone_with(self, id: str) -> AsyncIterator[Record]:
        """A restart that overlapped a close would leave a process without a session."""
        async with self._locks.setdefault(id, asyncio.Lock()):
            yield self._roster.get(id)

    async def prepare(self, id: str, launch: Launch) -> PreparedLaunch:
        await self._config.reload()
        return await self._launcher.prepare(replace(launch, endpoints=self._files.route(id)))

    async def spawn(self, record: Record, prepared: PreparedLaunch, conversation: Conversation, run: Run) -> None:
        """In place of any process that the session has."""
        plan = prepared.plan
        await asyncio.to_thread(self._files.write, record, plan.files)
        await self._config.reload()
        self._launcher.confirm(prepared)
        command = command_of(plan, TERMINAL | self._files.environment(record.id))
        appearance = appearance_of(record)
        with self._tracker.expecting(record.id, lambda: _note_launch(record, prepared, conversation, run)):
            await self._terminals.do(protocol.Spawn(terminal=record.id, command=command, appearance=appearance))
        if appearance != appearance_of(record):  # A resize meanwhile reached the terminal that this one replaces.
            self._terminals.resize(record.id, record.cols, record.rows)

    def _require_room(self) -> None:
        if len(self._roster) >= MAX_SESSIONS:
            raise Conflict(f"There are {MAX_SESSIONS} sessions, which is the limit. Close one first.")

    async def give_empty_terminal(self, record: Record) -> None:
        await self._terminals.do(protocol.Restore(terminal=record.id, appearance=appearance_of(record)))

    async def _discard(self, record: Record) -> None:
        self._roster.remove(record)
        await asyncio.to_thread(self._files.remove, record.id)

    def _free_title(self, label: str) -> str:
        taken = {record.title for record in self._roster}
        titles = itertools.chain([label], (f"{label} {number}" for number in itertools.count(2)))
        return next(title for title in titles if title not in taken)


def _note_launch(record: Record, prepared: PreparedLaunch, conversation: Conversation, run: Run) -> None:
    backend, before, run.handover = prepared.backend, record.run.handover, prepared.tool_connection
    knows_ctl = run.is_resumed and before and before.state in ("connected", "cli-fallback")
    if knows_ctl and run.handover and run.handover.state == "needs-setup":  # From its conversation's first prompt.
        run.handover = run.handover.model_copy(update={"state": "cli-fallback"})
    record.conversation, record.run, record.choices = conversation, run, prepared.choices
    is_used = run.prompted_at is not None
    record.mode = KnownMode(launched=prepared.mode, unseen_flags=prepared.unseen_flags, is_used=is_used)
    record.backend_id, record.capabilities = backend.id, backend.capabilities
    record.cli_folder = str(backend.accounts.folder_in(prepared.plan.env)) if backend.accounts else None
    record.api_key_variable = prepared.api_key_variable
    record.title_is_passed = not record.is_renamed or backend.title_args is not None
