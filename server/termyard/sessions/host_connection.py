"""The server's link to the PTY host. It starts a host when there is none, and mends the link when it breaks."""

import asyncio
import itertools
import logging
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from termyard.core.events import Event, Events
from termyard.core.tasks import wait_until_set
from termyard.host import protocol
from termyard.host.client import HostClient, Reply, ViewSink, connect_or_start_host
from termyard.host.location import HostLocation, installed_build
from termyard.host.protocol import HostError, Welcome
from termyard.host.screens import render_snapshot
from termyard.launch.environment import Environment
from termyard.launch.plan import Plan
from termyard.model.errors import Conflict, Invalid, NotFound, Problem, TooLarge, Unavailable
from termyard.model.settings import Settings
from termyard.sessions.record import SessionRecord
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

# The page's terminal colours, for programs that ask.
FOREGROUND, BACKGROUND = (0xD9, 0xDC, 0xE1), (0x14, 0x16, 0x1A)
WAIT_FOR_HOST_SECONDS = 15
RETRY_SECONDS = 1
# After a session's id, it names the terminal of a trial launch.
TRIAL_SUFFIX = "-trial"
MAX_HELD_BYTES = 64 * 1024
FOCUS_REPORTS = (b"\x1b[I", b"\x1b[O")
PROBLEMS: dict[str, type[Problem]] = {
    "spawn_failed": Invalid,
    "input_full": TooLarge,
    "exited": Conflict,
    "unsupported": Conflict,
    "not_found": NotFound,
}

CatchUp = Callable[[HostClient, Welcome], Awaitable[None]]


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


class Snapshot:
    """A viewer that keeps only the screen with which its stream begins."""

    def __init__(self) -> None:
        self.has_come = asyncio.Event()
        self.data, self.grid = b"", (0, 0)

    def reset(self, cols: int, rows: int) -> None:
        if not self.has_come.is_set():
            self.grid = cols, rows

    def output(self, data: bytes) -> None:
        if not self.has_come.is_set():
            self.data = data
            self.has_come.set()

    def size(self, cols: int, rows: int) -> None:
        pass

    def refused(self, code: str, message: str) -> None:
        pass


class HostConnection:
    def __init__(self, folder: DataFolder, settings: Settings, events: Events) -> None:
        self._events = events
        self._folder = folder
        self._location = HostLocation(folder.short_path)
        self._hello = protocol.Hello(save_screens=settings.save_screens)
        self._client = HostClient()
        self._ready = asyncio.Event()
        self._host_build = ""
        self._view_numbers = itertools.count(1)
        self._views: dict[int, tuple[str, ViewSink]] = {}
        self._typed_at: dict[str, float] = {}
        self._held_keys: dict[str, bytearray] = {}

    async def connect(self, catch_up: CatchUp, on_event: Callable[[protocol.Event], None]) -> None:
        """Live events are held back until `catch_up` has dealt with the earlier ones."""
        held: list[protocol.Event] = []
        await asyncio.to_thread(self._folder.shorten)
        client, welcome = await connect_or_start_host(self._location, self._hello, held.append)
        if not welcome.terminals and welcome.build != await asyncio.to_thread(installed_build):
            await client.shut_down_host()
            client, welcome = await connect_or_start_host(self._location, self._hello, held.append)
        try:
            await catch_up(client, welcome)
        except BaseException:
            client.transport.abort()
            raise
        for event in held:
            on_event(event)
        client.on_event = on_event
        self._client, self._host_build = client, welcome.build
        self._ready.set()
        for view in self._views:
            self._attach(view)

    async def stay_connected(self, catch_up: CatchUp, on_event: Callable[[protocol.Event], None]) -> None:
        try:
            while True:
                await self._client.lost.wait()
                self._ready.clear()
                try:
                    await self.connect(catch_up, on_event)
                except (HostError, OSError) as error:
                    log.error("%s", error)
                    await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._client.transport.close()

    async def is_outdated(self) -> bool:
        return self._host_build != await asyncio.to_thread(installed_build)

    def reconnect(self) -> None:
        """Connecting replaces an outdated host that holds no terminals."""
        self._ready.clear()
        self._client.transport.close()

    async def _call(self, request: protocol.Request, expected: type[Reply]) -> Reply:
        await wait_until_set(self._ready, at_most=WAIT_FOR_HOST_SECONDS)
        try:
            return await self._client.call(request, expected)
        except HostError as error:
            raise PROBLEMS.get(error.code, Unavailable)(str(error), code=error.code) from None

    async def execute(self, request: protocol.Request) -> None:
        if isinstance(request, protocol.Write):
            self._note_input(request.terminal, request.data)
        elif isinstance(request, protocol.Close):
            self._typed_at.pop(request.terminal, None)
        await self._call(request, protocol.Done)

    async def read_screen(self, terminal: str, *, scrollback: bool = False) -> protocol.Screen:
        return await self._call(protocol.ReadScreen(terminal=terminal, scrollback=scrollback), protocol.Screen)

    async def replay_screen(self, terminal: str) -> protocol.Screen:
        """For a host of protocol 1, which gives the cursor and the styles only to viewers. It costs far more."""
        view = self.watch(terminal, snapshot := Snapshot())
        try:
            await wait_until_set(snapshot.has_come, at_most=WAIT_FOR_HOST_SECONDS)
        finally:
            self.unwatch(view)
        if not snapshot.has_come.is_set():
            raise Unavailable("The PTY host is not answering. Try again in a moment.", code="host_unreachable")
        return await asyncio.to_thread(render_snapshot, snapshot.data, *snapshot.grid)

    def typed_at(self, terminal: str) -> float:
        """By the monotonic clock."""
        return self._typed_at.get(terminal, 0)

    def watch(self, terminal: str, sink: ViewSink) -> int:
        """Returns the number of a view, which outlasts a change of host."""
        view = next(self._view_numbers)
        self._views[view] = (terminal, sink)
        if self._ready.is_set():
            self._attach(view)
        return view

    def unwatch(self, view: int) -> None:
        del self._views[view]
        self._client.sinks.pop(view, None)
        self._client.send_message(protocol.Detach(view=view))

    def write(self, view: int, data: bytes) -> None:
        client, terminal = self._ready_client(), self._views[view][0]
        if (held := self._held_keys.get(terminal)) is not None and len(held) + len(data) <= MAX_HELD_BYTES:
            held += data
            return
        self._release_keys(terminal)
        client.write(view, data)
        self._note_input(terminal, data)

    @contextmanager
    def holding_keys(self, terminal: str) -> Iterator[None]:
        """What its viewers type meanwhile follows afterwards, and so can't join a prompt that is being typed."""
        self._held_keys[terminal] = bytearray()
        try:
            yield
        finally:
            self._release_keys(terminal)

    def _release_keys(self, terminal: str) -> None:
        if (held := bytes(self._held_keys.pop(terminal, b""))) and self._ready.is_set():
            self._client.send_message(protocol.Write(terminal=terminal, data=held))
            self._note_input(terminal, held)

    def _note_input(self, terminal: str, data: bytes) -> None:
        if data not in FOCUS_REPORTS:
            self._typed_at[terminal] = time.monotonic()
            self._events.publish(TerminalInput(terminal, data))

    def resize(self, terminal: str, cols: int, rows: int) -> None:
        """Waits for nothing, so that it keeps its place among the keystrokes."""
        self._ready_client().send_message(protocol.Resize(terminal=terminal, cols=cols, rows=rows))

    def cancel_spawn(self, terminal: str) -> None:
        """For a spawn that got no answer, and that a frozen host would carry out when it thaws."""
        if self._ready.is_set():
            self._client.send_message(protocol.Close(terminal=terminal))

    def ack(self, view: int, count: int) -> None:
        self._client.ack(view, count)

    def _ready_client(self) -> HostClient:
        if not self._ready.is_set():
            raise Unavailable("The PTY host is restarting. Try again in a moment.", code="host_unreachable")
        return self._client

    def _attach(self, view: int) -> None:
        terminal, self._client.sinks[view] = self._views[view]
        self._client.send_message(protocol.Attach(terminal=terminal, view=view))
