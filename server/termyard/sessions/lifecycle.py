"""Opens, restarts, resizes, parks and closes sessions."""

import asyncio
import itertools
import secrets
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from termyard.core.config_file import ConfigFile
from termyard.core.events import Events
from termyard.core.product import Product
from termyard.core.tasks import KeyedLocks
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.folders import real_path
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.request import Launch
from termyard.model import clock
from termyard.model.errors import Conflict, Unavailable
from termyard.model.signals import Exited, Signal
from termyard.model.status import Source
from termyard.sessions.events import ProcessLaunched, SessionClosing
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_connection import HostConnection, appearance_of, command_of
from termyard.sessions.model import DEFAULT_SIZE, Grid
from termyard.sessions.record import Conversation, KnownMode, Run, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.reducer import reduce
from termyard.status.tracked import TrackedStatus
from termyard.store.database import Database, Write

MAX_SESSIONS = 500


@dataclass(eq=False)
class SessionLifecycle:
    _sessions: SessionStore
    _config: ConfigFile
    _launcher: Launcher
    _host: HostConnection
    _files: SessionFiles
    _database: Database
    _events: Events
    _product: Product

    def __post_init__(self) -> None:
        self._locks = KeyedLocks()
        # The launches that the host has been asked for, and has not yet reported as started.
        self._starting: dict[str, tuple[PreparedLaunch, Conversation, Run]] = {}

    async def open(
        self,
        launch: Launch,
        *,
        project_for: Callable[[Path], str],
        size: Grid = DEFAULT_SIZE,
        title: str | None = None,
        default_title: str | None = None,
        parent: str | None = None,
        opener: SessionRecord | None = None,
    ) -> SessionRecord:
        """Launch a new session. Without a `title`, it has a default one until its conversation gets one."""
        id, now = secrets.token_hex(6), clock.now()
        prepared = await self.prepare(id, replace(launch, conversation_id=str(uuid.uuid4()), title=title))
        real_folder = await asyncio.to_thread(real_path, prepared.plan.cwd)
        self._check_limit()
        definition = prepared.entry.definition
        plain_title = self._unused_title(default_title or definition.label)
        record = SessionRecord(
            id=id,
            token=secrets.token_urlsafe(32),
            agent=definition.id,
            title=title or plain_title,
            plain_title=plain_title,
            is_renamed=title is not None,
            project=project_for(real_folder),
            cwd=str(prepared.plan.cwd),
            cols=size.cols,
            rows=size.rows,
            parent=parent,
            opened_by=opener.id if opener else None,
            root_session=(opener.root_session or opener.id) if opener else None,
            sign_in=launch.sign_in,
            created_at=now,
            tracked=TrackedStatus.initial(now),
        )
        conversation = Conversation(id=prepared.conversation_id, fork_of=launch.fork_of, defaults=launch.defaults)
        has_launch_prompt = launch.has_prompt and prepared.prompt_to_type is None
        run = Run(is_resumed=launch.fork_of is not None, has_launch_prompt=has_launch_prompt)
        _record_launch(record, prepared, conversation, run)
        await self._sessions.add(record)  # It is stored first, so that a crash leaves no process without a session.
        try:
            self._events.publish(ProcessLaunched(record, prepared))
            await self._database.flush()
            await self.spawn(record, prepared, conversation, run)
        except Exception:
            await self._remove(record)
            raise
        self._sessions.move(record, project_for(real_folder))  # Its project may have been removed meanwhile.
        self._sessions.announce(record)
        return record

    async def check(self, launch: Launch) -> PreparedLaunch:
        """Raise what `open` would raise, and start nothing."""
        self._check_limit()
        return await self.prepare(secrets.token_hex(6), launch)

    async def prepare(self, id: str, launch: Launch) -> PreparedLaunch:
        await self._config.reload()
        endpoints, has_follow_ups = self._files.endpoints(id), "prompts" in self._product.modules
        return await self._launcher.prepare(replace(launch, endpoints=endpoints, can_type_prompt=has_follow_ups))

    async def prepare_again(self, record: SessionRecord, launch: Launch) -> PreparedLaunch:
        """Plan the launch of an agent that its terminal has yet to start, in the folder's environment as it is now."""
        prepared = await self.prepare(record.id, launch)
        _record_environment(record, prepared)
        self._sessions.save(record)
        return prepared

    async def spawn(
        self, record: SessionRecord, prepared: PreparedLaunch, conversation: Conversation, run: Run
    ) -> None:
        """Start the process, replacing any existing one."""
        plan, launched = prepared.plan, record.model_copy(deep=True)
        _record_launch(launched, prepared, conversation, run)
        await asyncio.to_thread(self._files.write, launched, plan.files)
        await self._config.reload()
        self._launcher.confirm(prepared)
        if prepared.backend.is_shell and run.folder:
            plan = replace(plan, cwd=Path(run.folder), env={**plan.env, "PWD": run.folder})
        request = protocol.Spawn(
            terminal=record.id,
            command=command_of(plan, TERMINAL | self._files.environment(record.id)),
            appearance=appearance_of(record),
            # An agent draws over the whole screen, and shows its conversation again.
            shows_earlier_output=prepared.backend.is_shell,
        )
        self._starting[record.id] = prepared, conversation, run
        try:
            await self._host.execute(request)
        except Unavailable:
            if record.id in self._starting:  # Otherwise the host died after it had reported the start.
                raise
        finally:
            self._starting.pop(record.id, None)
        if request.appearance != appearance_of(record):  # A resize during the spawn went to the old terminal.
            self._host.resize(record.id, record.cols, record.rows)

    def confirm_start(self, record: SessionRecord) -> None:
        """Apply a launch when the host reports it: after the old process's last event, before the new one's first."""
        if starting := self._starting.pop(record.id, None):
            _record_launch(record, *starting)
            self._events.publish(ProcessLaunched(record, starting[0]))

    async def restore(self, closed: SessionRecord, project: str, *more: Write) -> SessionRecord:
        """Store a closed session again, as one that has exited, in one transaction with `more`."""
        self._check_limit()
        now = clock.now()
        record = closed.model_copy(deep=True, update=closed.own_size.model_dump())
        record.token, record.project, record.annotations = secrets.token_urlsafe(32), project, {}
        record.run = Run(folder=closed.run.folder)
        record.borrowed_from, record.pid, record.exit_code, record.cursor = None, None, None, 0
        record.tracked = reduce(TrackedStatus.initial(now), Signal(Exited(), Source.PROCESS, now, "It was closed"))
        await self._sessions.add(record, *more)
        return record

    async def restore_terminal(self, record: SessionRecord) -> None:
        await self._host.execute(protocol.Restore(terminal=record.id, appearance=appearance_of(record)))

    def resize(self, id: str, cols: int, rows: int, *, borrowed_from: Grid | None = None) -> SessionRecord:
        record = self._sessions.get(id)
        self._host.resize(id, cols, rows)
        record.cols, record.rows, record.borrowed_from = cols, rows, borrowed_from
        self._sessions.save(record)  # The host knows the size too, so there is no need to wait for the disk.
        return record

    def set_own_size(self, id: str, cols: int, rows: int) -> SessionRecord:
        """Resize a terminal. While a tab has fitted it to its screen, only change the size that it goes back to."""
        record = self._sessions.get(id)
        if record.borrowed_from is None:
            return self.resize(id, cols, rows)
        record.borrowed_from = Grid(cols=cols, rows=rows)
        self._sessions.save(record)
        return record

    async def park(self, record: SessionRecord) -> None:
        """End the session's processes, and keep it so that it can be resumed."""
        record.run.is_parked = True
        self._sessions.save(record)
        await self._database.flush()
        try:
            await self._host.execute(protocol.End(terminal=record.id))
        except Exception:
            record.run.is_parked = not record.is_running
            self._sessions.save(record)
            raise

    async def close(self, id: str) -> None:
        async with self.locked(id) as record:
            await self._events.publish_and_wait(SessionClosing(record))
            await self._host.execute(protocol.Close(terminal=id, keeps_screen=not record.sign_in))
            await self._remove(record)

    @asynccontextmanager
    async def locked(self, id: str) -> AsyncIterator[SessionRecord]:
        """Hold the session's lock. A restart that overlapped a close would leave a process without a session."""
        async with self._locks[id]:
            yield self._sessions.get(id)

    def _check_limit(self) -> None:
        if len(self._sessions) >= MAX_SESSIONS:
            raise Conflict(f"There are {MAX_SESSIONS} sessions, which is the limit. Close one first.")

    async def _remove(self, record: SessionRecord) -> None:
        self._sessions.remove(record)
        await asyncio.to_thread(self._files.remove, record.id)

    def _unused_title(self, label: str) -> str:
        taken = {record.title for record in self._sessions}
        titles = itertools.chain([label], (f"{label} {number}" for number in itertools.count(2)))
        return next(title for title in titles if title not in taken)


def _record_launch(record: SessionRecord, prepared: PreparedLaunch, conversation: Conversation, run: Run) -> None:
    backend = prepared.backend
    record.conversation, record.run, record.choices = conversation, run, prepared.choices
    record.cwd = str(prepared.plan.cwd)
    record.mode = KnownMode(launched=prepared.mode, unseen_flags=prepared.unseen_flags, is_used=run.has_launch_prompt)
    record.backend_id, record.capabilities = backend.id, backend.capabilities
    record.title_is_passed = not record.is_renamed or backend.title_args is not None
    _record_environment(record, prepared)


def _record_environment(record: SessionRecord, prepared: PreparedLaunch) -> None:
    backend = prepared.backend
    find_folder = backend.accounts.folder_in if backend.accounts else getattr(backend.transcripts, "find_folder", None)
    record.cli_folder = str(find_folder(prepared.plan.env)) if find_folder else None
    record.api_key_variable = prepared.api_key_variable
