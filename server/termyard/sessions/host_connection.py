"""The terminals, as the rest of the server uses them. Each call goes to the PTY host that has the terminal."""

import asyncio
import itertools
import os
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

from termyard.core.events import Event, Events
from termyard.core.health import Health
from termyard.core.tasks import KeyedLocks, cancel_and_wait, wait_until_set
from termyard.host import open_files, protocol
from termyard.host.client import Reply, ViewSink
from termyard.host.protocol import HostError
from termyard.host.screens import render_snapshot
from termyard.launch.environment import Environment
from termyard.launch.plan import Plan
from termyard.model.errors import Conflict, Invalid, NotFound, Problem, TooLarge, Unavailable
from termyard.sessions.host_link import NOT_ANSWERING, UNREACHABLE, WAIT_SECONDS, HostLink
from termyard.sessions.hosts import CurrentHost, HostListener, OldHost
from termyard.sessions.record import SessionRecord
from termyard.store.folder import DataFolder

# The page's terminal colours, which the host reports to programs that query them.
FOREGROUND, BACKGROUND = (0xD9, 0xDC, 0xE1), (0x14, 0x16, 0x1A)
# A session's id plus this suffix names the hidden terminal that probes its permission mode.
PROBE_SUFFIX = "-trial"
MAX_DELAYED_BYTES = 64 * 1024
FOCUS_REPORTS = (b"\x1b[I", b"\x1b[O")
ERROR_TYPES: dict[str, type[Problem]] = {
    "spawn_failed": Invalid,
    "input_full": TooLarge,
    "exited": Conflict,
    open_files.TOO_MANY_FILES: Conflict,
    "not_found": NotFound,
}


@dataclass(frozen=True)
class TerminalInput(Event):
    """Keys have been written to a terminal."""

    terminal: str
    data: bytes


def appearance_of(record: SessionRecord) -> protocol.Appearance:
    return protocol.Appearance(cols=record.cols, rows=record.rows, foreground=FOREGROUND, background=BACKGROUND)


def command_of(plan: Plan, more_env: Environment) -> protocol.Command:
    return protocol.Command(
        argv=[os.fsencode(argument) for argument in plan.argv],
        env={os.fsencode(name): os.fsencode(value) for name, value in {**plan.env, **more_env}.items()},
        cwd=bytes(plan.cwd),
    )


class SnapshotViewer:
    """A viewer that keeps only the first screen of its stream."""

    def __init__(self) -> None:
        self.received = asyncio.Event()
        self.data, self.grid = b"", (0, 0)

    def reset(self, cols: int, rows: int) -> None:
        if not self.received.is_set():
            self.grid = cols, rows

    def output(self, data: bytes) -> None:
        if not self.received.is_set():
            self.data = data
            self.received.set()

    def size(self, cols: int, rows: int) -> None:
        pass

    def refused(self, code: str, message: str) -> None:
        pass


class HostConnection:
    def __init__(self, folder: DataFolder, events: Events, health: Health) -> None:
        self.current = CurrentHost(folder, health, self._follow_old_host)
        self.old: OldHost | None = None
        # The terminals of no session that have yet to be closed.
        self.closing: set[str] = set()
        self._health = health
        self._events = events
        self._tasks: set[asyncio.Task[None]] = set()
        self._moving = KeyedLocks()
        self._spawning: set[str] = set()
        self._view_numbers = itertools.count(1)
        self._views: dict[int, tuple[str, ViewSink]] = {}
        self._typed_at: dict[str, float] = {}
        self._delayed_keys: dict[str, bytearray] = {}

    async def start(self, listener: HostListener) -> None:
        """Connect, and stay connected. This returns without a host that doesn't answer, and raises if none starts."""
        self._listener = listener
        if await asyncio.to_thread(self.current.location.old.socket.exists):
            await self._follow_old_host()
        self._run(self.current.follow(listener))
        await self.current.is_settled.wait()
        if (error := self.current.error) and not self.current.copies.has_stranded:
            await cancel_and_wait(self._tasks)
            raise Unavailable(error)

    async def stop(self) -> None:
        await self.current.secure_programs()
        await cancel_and_wait(self._tasks)

    async def execute(self, request: protocol.TerminalRequest) -> None:
        with self._reserving_file(request.terminal) if isinstance(request, protocol.Spawn) else nullcontext():
            await self._execute(request)

    def close_soon(self, terminal: str) -> None:
        """Close a terminal of no session, and delete its screen. If the host is away, the next catch-up does that."""

        async def close() -> None:
            with suppress(Problem):
                await self.execute(protocol.Close(terminal=terminal))

        self.closing.add(terminal)
        self._run(close())

    def leave_to_old_host(self, terminal: str) -> bool:
        """Return whether an old host has the terminal. One that has yet to answer is taken to have it."""
        if self.old and not self.old.has_answered:
            self.old.terminals.add(terminal)
        return self._host_of(terminal) is self.old

    async def read_screen(self, terminal: str, *, scrollback: bool = False) -> protocol.Screen:
        return await self._call(protocol.ReadScreen(terminal=terminal, scrollback=scrollback), protocol.Screen)

    async def replay_screen(self, terminal: str) -> protocol.Screen:
        """Render a snapshot, which is slow. An old host gives the cursor and styles in no other way."""
        snapshot = await self._take_snapshot(terminal)
        return await asyncio.to_thread(render_snapshot, snapshot.data, *snapshot.grid)

    def typed_at(self, terminal: str) -> float:
        """Return the monotonic time of the terminal's last input."""
        return self._typed_at.get(terminal, 0)

    def watch(self, terminal: str, sink: ViewSink) -> int:
        """Stream a terminal to `sink`, even across a change of host. Return the view's number."""
        view = next(self._view_numbers)
        self._views[view] = (terminal, sink)
        self._host_of(terminal).watch(view, terminal, sink)
        return view

    def unwatch(self, view: int) -> None:
        self._host_of(self._views.pop(view)[0]).unwatch(view)

    def write(self, view: int, data: bytes) -> None:
        terminal = self._views[view][0]
        buffered = self._delayed_keys.get(terminal)
        if buffered is not None and len(buffered) + len(data) <= MAX_DELAYED_BYTES:
            buffered += data
            return
        self._release_keys(terminal)
        try:
            self._host_of(terminal).write(view, data)
        except HostError as error:
            raise _as_problem(error) from None
        self._note_input(terminal, data)

    @contextmanager
    def delaying_keys(self, terminal: str) -> Iterator[None]:
        """Delay what viewers type until the block ends, so that it can't mix with a prompt that is being typed."""
        self._delayed_keys[terminal] = bytearray()
        try:
            yield
        finally:
            self._release_keys(terminal)

    def resize(self, terminal: str, cols: int, rows: int) -> None:
        """Resize without waiting, so that the resize stays in order with the keystrokes."""
        try:
            self._host_of(terminal).send(protocol.Resize(terminal=terminal, cols=cols, rows=rows))
        except HostError as error:
            raise _as_problem(error) from None

    def ack(self, view: int, count: int) -> None:
        self._host_of(self._views[view][0]).ack(view, count)

    async def _execute(self, request: protocol.TerminalRequest) -> None:
        terminal = request.terminal
        if isinstance(request, protocol.Write):
            self._note_input(terminal, request.data)
        elif self.old:
            await self._move_from_old_host(self.old, terminal)
        if isinstance(request, protocol.Close):
            self._typed_at.pop(terminal, None)
        await self._call(request, protocol.Done)
        if isinstance(request, protocol.Close):
            self.current.copies.forget(terminal)
            self.closing.discard(terminal)

    @contextmanager
    def _reserving_file(self, terminal: str) -> Iterator[None]:
        """Raise if the server could not keep a copy of one more PTY."""
        if terminal not in (running := self.current.copies.running | self._spawning):
            try:
                open_files.require_room_for_terminal(len(running))
            except HostError as error:
                raise _as_problem(error) from None
        self._spawning.add(terminal)
        try:
            yield
        finally:
            self._spawning.discard(terminal)

    def _host_of(self, terminal: str) -> HostLink:
        return self.old if self.old and terminal in self.old.terminals else self.current

    async def _call(self, request: protocol.TerminalRequest | protocol.Ping, expected: type[Reply]) -> Reply:
        host = self.current if isinstance(request, protocol.Ping) else self._host_of(request.terminal)
        try:
            return await host.call(request, expected)
        except HostError as error:
            raise _as_problem(error) from None

    async def _take_snapshot(self, terminal: str) -> SnapshotViewer:
        view = self.watch(terminal, snapshot := SnapshotViewer())
        try:
            await wait_until_set(snapshot.received, at_most=WAIT_SECONDS)
        finally:
            self.unwatch(view)
        if not snapshot.received.is_set():
            raise Unavailable(NOT_ANSWERING, code=UNREACHABLE)
        return snapshot

    async def _follow_old_host(self) -> None:
        def restore(terminals: set[str]) -> None:
            self.current.reconnect()
            self._move_views(old, terminals)

        old = self.old = OldHost(self.current.location.old, self._health, restore)
        self._run(old.follow(self._listener))
        await old.is_settled.wait()

    async def _move_from_old_host(self, old: OldHost, terminal: str) -> None:
        """End a terminal's program in the old host, and give its screen to the current one."""
        async with self._moving[terminal]:
            if terminal not in old.terminals:
                return
            await self._call(protocol.Ping(), protocol.Done)
            snapshot = await self._take_snapshot(terminal)
            await self._call(protocol.Close(terminal=terminal), protocol.Done)
            # If the current host dies now, the next one gets the screen.
            screen = protocol.Output(start=0, data=snapshot.data)
            self.current.copies.record(protocol.Unsaved(terminal=terminal, output=screen, saved=0))
            old.terminals.remove(terminal)
            old.finish_if_empty()
            cols, rows = snapshot.grid
            restore = protocol.Restore(
                terminal=terminal,
                appearance=protocol.Appearance(cols=cols, rows=rows, foreground=FOREGROUND, background=BACKGROUND),
                unsaved=screen,
                has_unreported_exit=True,
            )
            try:
                await self._call(restore, protocol.Done)
            finally:
                self._move_views(old, {terminal})

    def _move_views(self, old: OldHost, terminals: set[str]) -> None:
        for view, (terminal, sink) in self._views.items():
            if terminal in terminals:
                old.unwatch(view)
                self.current.watch(view, terminal, sink)

    def _release_keys(self, terminal: str) -> None:
        if buffered := bytes(self._delayed_keys.pop(terminal, b"")):
            with suppress(HostError):
                self._host_of(terminal).send(protocol.Write(terminal=terminal, data=buffered))
                self._note_input(terminal, buffered)

    def _note_input(self, terminal: str, data: bytes) -> None:
        if data not in FOCUS_REPORTS:
            self._typed_at[terminal] = time.monotonic()
            self._events.publish(TerminalInput(terminal, data))

    def _run(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)


def _as_problem(error: HostError) -> Problem:
    return ERROR_TYPES.get(error.code, Unavailable)(str(error), code=error.code)
