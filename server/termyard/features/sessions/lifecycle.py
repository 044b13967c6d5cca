"""Opening, restarting, resizing and closing a session."""

import asyncio
import itertools
import os
import secrets
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from termyard.features.agents.config_file import ConfigFile
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.model import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals, appearance_of
from termyard.features.sessions.tracker import Tracker
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher, Prepared
from termyard.launch.plan import Launch
from termyard.model.errors import Conflict
from termyard.status.reducer import Tracked

MAX_SESSIONS = 500


class Lifecycle:
    def __init__(
        self,
        roster: Roster,
        config: ConfigFile,
        launcher: Launcher,
        terminals: Terminals,
        files: SessionFiles,
        _tracker: Tracker,  # It connects the terminals, and reports what becomes of a launch.
    ) -> None:
        self._roster = roster
        self._config = config
        self._launcher = launcher
        self._terminals = terminals
        self._files = files
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(self, launch: Launch, *, title: str | None, cols: int, rows: int, stem: str | None = None) -> Record:
        """Without a title, it is `stem` or the agent's label, numbered if need be."""
        id, now = secrets.token_hex(6), datetime.now(UTC)
        prepared = await self._prepare(id, replace(launch, conversation_id=str(uuid.uuid4())))
        if len(self._roster) >= MAX_SESSIONS:
            raise Conflict(f"There are {MAX_SESSIONS} sessions, which is the limit. Close one first.")
        definition = prepared.entry.definition
        record = Record(
            id=id,
            token=secrets.token_urlsafe(32),
            agent=definition.id,
            title=title or self._free_title(stem or definition.label),
            cwd=str(prepared.plan.cwd),
            cols=cols,
            rows=rows,
            choices=prepared.choices,
            conversation_id=prepared.conversation_id,
            api_key_variable=prepared.api_key_variable,
            sign_in=launch.sign_in,
            created_at=now,
            tracked=Tracked.fresh(now),
        )
        try:
            await self._roster.add(record)
            await self._spawn(record, prepared)
        except Exception:
            self._terminals.abandon(id)
            await self._discard(record)
            raise
        self._roster.reveal(record)
        return record

    async def restart(self, id: str) -> Record:
        async with self.alone_with(id) as record:
            launch = Launch(
                agent=record.agent,
                cwd=record.cwd,
                choices=record.choices,
                conversation_id=record.conversation_id if record.can_resume else str(uuid.uuid4()),
                resume=record.can_resume,
                sign_in=record.sign_in,
            )
            prepared = await self._prepare(id, launch)
            await self._spawn(record, prepared)
            record.conversation_id, record.api_key_variable = prepared.conversation_id, prepared.api_key_variable
            await self._roster.commit(record)
            return record

    def resize(self, id: str, cols: int, rows: int) -> Record:
        record = self._roster.get(id)
        self._terminals.resize(id, cols, rows)
        record.cols, record.rows = cols, rows
        self._roster.changed(record)  # The host knows the size too, so there is no need to wait for the disk.
        return record

    async def close(self, id: str) -> None:
        async with self.alone_with(id) as record:
            await self._terminals.do(protocol.Close(terminal=id))
            await self._discard(record)
        # Counted again after the wait, in which a launch may have begun.
        if not self._roster and await self._terminals.host_is_outdated() and not self._roster:
            self._terminals.reconnect()

    @asynccontextmanager
    async def alone_with(self, id: str) -> AsyncIterator[Record]:
        """A restart that overlapped a close would leave a process without a session, and two prompts would mingle."""
        async with self._locks.setdefault(id, asyncio.Lock()):
            yield self._roster.get(id)

    async def _prepare(self, id: str, launch: Launch) -> Prepared:
        await self._config.reload()
        return await self._launcher.prepare(replace(launch, hooks=self._files.hook_route(id)))

    async def _spawn(self, record: Record, prepared: Prepared) -> None:
        plan = prepared.plan
        await asyncio.to_thread(self._files.write, record, plan.files)
        await self._config.reload()
        self._launcher.confirm(prepared)
        env = plan.env | TERMINAL | self._files.environment(record.id)
        command = protocol.Command(
            argv=[os.fsencode(argument) for argument in plan.argv],
            env={os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            cwd=bytes(plan.cwd),
        )
        appearance = appearance_of(record)
        await self._terminals.do(protocol.Spawn(terminal=record.id, command=command, appearance=appearance))
        if appearance != appearance_of(record):  # A resize meanwhile reached the terminal that this one replaces.
            self._terminals.resize(record.id, record.cols, record.rows)

    async def _discard(self, record: Record) -> None:
        await self._roster.remove(record)
        await asyncio.to_thread(self._files.remove, record.id)

    def _free_title(self, label: str) -> str:
        taken = {record.title for record in self._roster}
        titles = itertools.chain([label], (f"{label} {number}" for number in itertools.count(2)))
        return next(title for title in titles if title not in taken)
