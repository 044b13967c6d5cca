"""The server's connection to the PTY host. It starts a host if there is none, and reconnects after a failure."""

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

# The page's terminal colours, which the host reports to programs that query them.
FOREGROUND, BACKGROUND = (0xD9, 0xDC, 0xE1), (0x14, 0x16, 0x1A)
WAIT_FOR_HOST_SECONDS = 15
RETRY_SECONDS = 1
# A session's id plus this suffix names the hidden terminal that probes its permission mode.
PROBE_SUFFIX = "-trial"
MAX_DELAYED_BYTES = 64 * 1024
FOCUS_REPORTS = (b"\x1b[I", b"\x1b[O")
ERROR_TYPES: dict[str, type[Problem]] = {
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
        self._delayed_keys: dict[str, bytearray] = {}

    async def connect(self, catch_up: CatchUp, on_event: Callable[[protocol.Event], None]) -> None:
        """Connect to the host. Live events are buffered until `catch_up` has handled the missed ones."""
        buffered: list[protocol.Event] = []
        await asyncio.to_thread(self._folder.shorten)
        client, welcome = await connect_or_start_host(self._location, self._hello, buffered.append)
        if not welcome.terminals and welcome.build != await asyncio.to_thread(installed_build):
            await client.shut_down_host()
            client, welcome = await connect_or_start_host(self._location, self._hello, buffered.append)
        try:
            await catch_up(client, welcome)
        except BaseException:
            client.transport.abort()
            raise
        for event in buffered:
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
        """Drop the connection. The next one replaces an outdated host that has no terminals."""
        self._ready.clear()
        self._client.transport.close()

    async def _call(self, request: protocol.Request, expected: type[Reply]) -> Reply:
        await wait_until_set(self._ready, at_most=WAIT_FOR_HOST_SECONDS)
        try:
            return await self._client.call(request, expected)
        except HostError as error:
            raise ERROR_TYPES.get(error.code, Unavailable)(str(error), code=error.code) from None

    async def execute(self, request: protocol.Request) -> None:
        if isinstance(request, protocol.Write):
            self._note_input(request.terminal, request.data)
        elif isinstance(request, protocol.Close):
            self._typed_at.pop(request.terminal, None)
        await self._call(request, protocol.Done)

    async def read_screen(self, terminal: str, *, scrollback: bool = False) -> protocol.Screen:
        return await self._call(protocol.ReadScreen(terminal=terminal, scrollback=scrollback), protocol.Screen)

    async def replay_screen(self, terminal: str) -> protocol.Screen:
        """Render a snapshot, which is slow. A host of protocol 1 gives the cursor and styles in no other way."""
        view = self.watch(terminal, snapshot := SnapshotViewer())
        try:
            await wait_until_set(snapshot.received, at_most=WAIT_FOR_HOST_SECONDS)
        finally:
            self.unwatch(view)
        if not snapshot.received.is_set():
            raise Unavailable("The terminals are not answering. Try again in a moment.", code="host_unreachable")
        return await asyncio.to_thread(render_snapshot, snapshot.data, *snapshot.grid)

    def typed_at(self, terminal: str) -> float:
        """Return the monotonic time of the terminal's last input."""
        return self._typed_at.get(terminal, 0)

    def watch(self, terminal: str, sink: ViewSink) -> int:
        """Stream a terminal to `sink`, even across a change of host. Return the view's number."""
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
        buffered = self._delayed_keys.get(terminal)
        if buffered is not None and len(buffered) + len(data) <= MAX_DELAYED_BYTES:
            buffered += data
            return
        self._release_keys(terminal)
        client.write(view, data)
        self._note_input(terminal, data)

    @contextmanager
    def delaying_keys(self, terminal: str) -> Iterator[None]:
        """Delay what viewers type until the block ends, so that it can't mix with a prompt that is being typed."""
        self._delayed_keys[terminal] = bytearray()
        try:
            yield
        finally:
            self._release_keys(terminal)

    def _release_keys(self, terminal: str) -> None:
        if (buffered := bytes(self._delayed_keys.pop(terminal, b""))) and self._ready.is_set():
            self._client.send_message(protocol.Write(terminal=terminal, data=buffered))
            self._note_input(terminal, buffered)

    def _note_input(self, terminal: str, data: bytes) -> None:
        if data not in FOCUS_REPORTS:
            self._typed_at[terminal] = time.monotonic()
            self._events.publish(TerminalInput(terminal, data))

    def resize(self, terminal: str, cols: int, rows: int) -> None:
        """Resize without waiting, so that the resize stays in order with the keystrokes."""
        self._ready_client().send_message(protocol.Resize(terminal=terminal, cols=cols, rows=rows))

    def cancel_spawn(self, terminal: str) -> None:
        """Cancel a timed-out spawn, which a frozen host would otherwise carry out later."""
        if self._ready.is_set():
            self._client.send_message(protocol.Close(terminal=terminal))

    def ack(self, view: int, count: int) -> None:
        self._client.ack(view, count)

    def _ready_client(self) -> HostClient:
        if not self._ready.is_set():
            raise Unavailable(
                "The terminals are not available just now. Try again in a moment.", code="host_unreachable"
            )
        return self._client

    def _attach(self, view: int) -> None:
        terminal, self._client.sinks[view] = self._views[view]
        self._client.send_message(protocol.Attach(terminal=terminal, view=view))
