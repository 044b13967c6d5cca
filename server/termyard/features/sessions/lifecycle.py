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

from termyard.agents.registry import Registry
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.model import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals, appearance_of
from termyard.features.sessions.tracker import Tracker
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher
from termyard.launch.plan import Launch, Plan
from termyard.model.errors import Conflict
from termyard.status.reducer import Tracked

MAX_SESSIONS = 500


class Lifecycle:
    def __init__(
        self,
        roster: Roster,
        registry: Registry,
        launcher: Launcher,
        terminals: Terminals,
        files: SessionFiles,
        _tracker: Tracker,  # It connects the terminals, and reports what becomes of a launch.
    ) -> None:
        self._roster = roster
        self._registry = registry
        self._launcher = launcher
        self._terminals = terminals
        self._files = files
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(self, launch: Launch, *, title: str | None, cols: int, rows: int) -> Record:
        id, now = secrets.token_hex(6), datetime.now(UTC)
        launch = replace(launch, conversation_id=self._new_conversation(launch.agent), hooks=self._files.hook_route(id))
        plan = await self._launcher.plan(launch)
        if len(self._roster) >= MAX_SESSIONS:
            raise Conflict(f"There are {MAX_SESSIONS} sessions, which is the limit. Close one first.")
        record = Record(
            id=id,
            token=secrets.token_urlsafe(32),
            agent=launch.agent,
            title=title or self._free_title(self._registry.get(launch.agent).label),
            cwd=str(plan.cwd),
            cols=cols,
            rows=rows,
            choices=launch.choices,
            conversation_id=launch.conversation_id,
            created_at=now,
            tracked=Tracked.fresh(now),
        )
        try:
            await self._roster.add(record)
            await self._spawn(record, plan)
        except Exception:
            await self._discard(record)
            raise
        self._roster.reveal(record)
        return record

    async def restart(self, id: str) -> Record:
        async with self._alone_with(id) as record:
            resume = record.can_resume and self._registry.get(record.agent).resume_args is not None
            launch = Launch(
                agent=record.agent,
                cwd=record.cwd,
                choices=record.choices,
                conversation_id=record.conversation_id if resume else self._new_conversation(record.agent),
                resume=resume,
                hooks=self._files.hook_route(id),
            )
            await self._spawn(record, await self._launcher.plan(launch))
            record.conversation_id, record.can_resume = launch.conversation_id, resume
            await self._roster.commit(record)
            return record

    def resize(self, id: str, cols: int, rows: int) -> Record:
        record = self._roster.get(id)
        self._terminals.resize(id, cols, rows)
        record.cols, record.rows = cols, rows
        self._roster.changed(record)  # The host knows the size too, so there is no need to wait for the disk.
        return record

    async def close(self, id: str) -> None:
        async with self._alone_with(id) as record:
            await self._terminals.do(protocol.Close(terminal=id))
            await self._discard(record)
        # Counted again after the wait, in which a launch may have begun.
        if not self._roster and await self._terminals.host_is_outdated() and not self._roster:
            self._terminals.reconnect()

    @asynccontextmanager
    async def _alone_with(self, id: str) -> AsyncIterator[Record]:
        """A restart that overlapped a close would leave a process without a session."""
        async with self._locks.setdefault(id, asyncio.Lock()):
            yield self._roster.get(id)

    async def _spawn(self, record: Record, plan: Plan) -> None:
        await asyncio.to_thread(self._files.write, record, plan.files)
        env = plan.env | TERMINAL | self._files.environment(record.id)
        command = protocol.Command(
            argv=[os.fsencode(argument) for argument in plan.argv],
            env={os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            cwd=bytes(plan.cwd),
        )
        await self._terminals.do(protocol.Spawn(terminal=record.id, command=command, appearance=appearance_of(record)))

    async def _discard(self, record: Record) -> None:
        await self._roster.remove(record)
        await asyncio.to_thread(self._files.remove, record.id)

    def _new_conversation(self, agent: str) -> str | None:
        return str(uuid.uuid4()) if self._registry.get(agent).new_conversation_args else None

    def _free_title(self, label: str) -> str:
        taken = {record.title for record in self._roster}
        titles = itertools.chain([label], (f"{label} {number}" for number in itertools.count(2)))
        return next(title for title in titles if title not in taken)
