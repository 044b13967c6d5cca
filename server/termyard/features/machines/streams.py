"""The terminals that tabs have open on one machine. They share the hub's socket to it, and come back when that does."""

import asyncio
import itertools
import json
from collections import defaultdict

from termyard.core.tabs import Tab, TabMessage
from termyard.features.machines.id_mapping import as_on_machine
from termyard.features.terminals.channels import CHANNEL_BYTES
from termyard.features.terminals.operations import Fit
from termyard.host.client import ViewSink
from termyard.host.pty_io import MAX_QUEUED_BYTES
from termyard.model.errors import TooLarge, Unavailable
from termyard.sessions.model import Grid


class Outbox:
    """The frames that wait for one socket. They end with it, so that no key arrives late."""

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
    """Acknowledgements are passed on as they come, so each tab paces its terminal as if it were connected there."""

    def __init__(self, machine: str) -> None:
        self._machine = machine
        self._outbox: Outbox | None = None
        self._numbers = itertools.count(1)
        self._views: dict[int, tuple[str, ViewSink]] = {}
        # To the machine, all tabs are one. The size is that of the last to ask.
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
        # A link that takes nothing at all soon ends, and a tab that floods it meanwhile must not fill our memory.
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
            self.send(**as_on_machine(message.model_dump(mode="json"), self._machine))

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
