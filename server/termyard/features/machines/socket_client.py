"""The hub's one WebSocket to a machine's server, and the terminal streams that share it."""

import asyncio
import itertools
import json
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from websockets.asyncio.client import ClientConnection, unix_connect

from termyard.core.tabs import Tab, TabMessage
from termyard.features.machines.mirror import to_machine_ids
from termyard.features.terminals.channels import CHANNEL_BYTES
from termyard.features.terminals.operations import Fit
from termyard.host.client import ViewSink
from termyard.host.pty_io import MAX_QUEUED_BYTES
from termyard.model.base import Json
from termyard.model.errors import TooLarge, Unavailable
from termyard.model.machines import LOCAL
from termyard.sessions.model import Grid

PING_SECONDS = 3
# After this much silence the machine closes the socket, so that delayed keys never arrive.
MAX_OWN_SILENCE_SECONDS = 10
# This catches a server that hangs. ssh notices a dead connection much sooner.
MAX_SILENCE_SECONDS = 30
# A `hello` holds every note.
MAX_MESSAGE_BYTES = 64 * 2**20


class Outbox:
    """The frames that wait for one socket. They are dropped when it closes, so that no key arrives late."""

    def __init__(self) -> None:
        self._frames: asyncio.Queue[str | bytes] = asyncio.Queue()
        self.size = 0

    def put(self, frame: str | bytes) -> None:
        self.size += len(frame)
        self._frames.put_nowait(frame)

    async def take(self) -> str | bytes:
        frame = await self._frames.get()
        self.size -= len(frame)
        return frame


class MachineStreams:
    """The terminals that tabs have open on one machine. They share one socket, and reattach when it reconnects.

    Acknowledgements are passed on as they come, so each tab paces its terminal as if it were connected directly.
    """

    def __init__(self, machine: str) -> None:
        self._machine = machine
        self._outbox: Outbox | None = None
        self._numbers = itertools.count(1)
        self._views: dict[int, tuple[str, ViewSink]] = {}
        # The machine sees all tabs as one, so it gets the size that was asked for last.
        self._fits: dict[str, dict[Tab, Grid]] = defaultdict(dict)

    def connect(self) -> Outbox:
        self._outbox = Outbox()
        for session in list(self._fits):
            self._send_fit(session)
        for view, (session, _) in self._views.items():
            self.send("attach", channel=view, session=session)
        return self._outbox

    def disconnect(self) -> None:
        self._outbox = None

    def sink(self, view: int | None) -> ViewSink | None:
        return self._views[view][1] if view is not None and view in self._views else None

    def send(self, type: str, **fields: object) -> None:
        # A stalled connection soon ends, but a tab that floods it meanwhile must not fill our memory.
        if self._outbox and self._outbox.size < 2 * MAX_QUEUED_BYTES:
            self._outbox.put(json.dumps({"type": type, **fields}))

    def watch(self, terminal: str, sink: ViewSink) -> int:
        self._views[view := next(self._numbers)] = terminal, sink
        self.send("attach", channel=view, session=terminal)
        return view

    def unwatch(self, view: int) -> None:
        del self._views[view]
        self.send("detach", channel=view)

    def write(self, view: int, data: bytes) -> None:
        if not self._outbox:
            raise Unavailable(f"{self._machine} is offline, so that was not typed.", code="machine_offline")
        if self._outbox.size + len(data) > MAX_QUEUED_BYTES:
            raise TooLarge(f"Too much input is still on its way to {self._machine}.", code="input_full")
        self._outbox.put(view.to_bytes(CHANNEL_BYTES) + data)

    def ack(self, view: int, count: int) -> None:
        self.send("ack", channel=view, bytes=count)

    def resize(self, view: int, cols: int, rows: int) -> None:
        self.send("resize", channel=view, cols=cols, rows=rows)

    def relay(self, tab: Tab, message: TabMessage) -> None:
        if isinstance(message, Fit):
            self._fit(tab, message.session, message.grid)
        else:
            self.send(**to_machine_ids(message.model_dump(mode="json"), self._machine))

    def _fit(self, tab: Tab, session: str, grid: Grid | None) -> None:
        self._fits[session].pop(tab, None)
        if grid:
            self._fits[session][tab] = grid
        self._send_fit(session)

    def forget_tab(self, tab: Tab) -> None:
        for session in [session for session, grids in self._fits.items() if tab in grids]:
            self._fit(tab, session, None)

    def _send_fit(self, session: str) -> None:
        if not (grid := next(reversed(self._fits[session].values()), None)):
            del self._fits[session]
        self.send("fit", session=session, grid=grid and grid.model_dump())


class MachineSocket:
    def __init__(self, socket: ClientConnection, streams: MachineStreams, hello: Json) -> None:
        self.hello = hello
        self._socket = socket
        self._streams = streams
        self._pongs: deque[asyncio.Event] = deque()
        self._received_at = asyncio.get_running_loop().time()

    async def run(self, on_message: Callable[[Json], None]) -> None:
        """Handle messages until the socket closes or times out, and then raise."""
        outbox = self._streams.connect()
        tasks = [
            asyncio.create_task(each) for each in (self._read(on_message), self._write(outbox), self._keep_alive())
        ]
        try:
            await asyncio.gather(*tasks)
        finally:
            self._streams.disconnect()
            for task in tasks:
                task.cancel()
            for pong in self._pongs:
                pong.set()

    def ping(self) -> asyncio.Event:
        """Return an event that is set once the machine's earlier messages have arrived, or the socket has closed."""
        self._streams.send("ping", max_silence=MAX_OWN_SILENCE_SECONDS)
        self._pongs.append(pong := asyncio.Event())
        return pong

    async def _keep_alive(self) -> None:
        while asyncio.get_running_loop().time() - self._received_at < MAX_SILENCE_SECONDS:
            self.ping()
            await asyncio.sleep(PING_SECONDS)
        raise TimeoutError

    async def _write(self, outbox: Outbox) -> None:
        while True:
            await self._socket.send(await outbox.take())

    async def _read(self, on_message: Callable[[Json], None]) -> None:
        loop = asyncio.get_running_loop()
        while True:
            frame, self._received_at = await self._socket.recv(), loop.time()
            if isinstance(frame, str):
                self._receive(json.loads(frame), on_message)
            elif sink := self._streams.sink(int.from_bytes(frame[:CHANNEL_BYTES])):
                sink.output(frame[CHANNEL_BYTES:])

    def _receive(self, message: Json, on_message: Callable[[Json], None]) -> None:
        sink = self._streams.sink(message.get("channel"))
        match message["type"]:
            case "pong" if self._pongs:
                self._pongs.popleft().set()
                on_message(message)
            case "reset" if sink:
                sink.reset(message["cols"], message["rows"])
            case "size" if sink:
                sink.size(message["cols"], message["rows"])
            case "error" if sink:
                sink.refused(message["code"], message["message"])
            case _:
                on_message(message)


@asynccontextmanager
async def open_socket(path: Path, token: str, streams: MachineStreams) -> AsyncIterator[MachineSocket]:
    async with unix_connect(
        str(path),
        f"ws://localhost/ws?machine={LOCAL}",  # It may be a hub itself.
        additional_headers={"Authorization": f"Bearer {token}"},
        compression=None,
        max_size=MAX_MESSAGE_BYTES,
        open_timeout=MAX_SILENCE_SECONDS,
        ping_interval=None,
        close_timeout=0,
    ) as socket:
        yield MachineSocket(socket, streams, json.loads(await asyncio.wait_for(socket.recv(), MAX_SILENCE_SECONDS)))
