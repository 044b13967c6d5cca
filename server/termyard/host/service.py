"""The host's socket server, which owns the terminals and handles requests."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import assert_never
from weakref import WeakValueDictionary

from pydantic import ValidationError

from termyard.host import protocol
from termyard.host.context import HostContext
from termyard.host.framing import ACK, COUNT, DATA, MESSAGE, FramedConnection
from termyard.host.program import ChildProcess
from termyard.host.protocol import Done, Event, HostError, Message
from termyard.host.screens import ScreenFiles
from termyard.host.terminal import Terminal
from termyard.host.viewers import Viewer

log = logging.getLogger(__name__)

DeferredReply = Coroutine[None, None, Message | None]


class Host:
    """All terminals and connections. It exits when it has neither."""

    def __init__(self, screens: Path, build: str) -> None:
        self.build = build
        self.terminals: dict[str, Terminal] = {}
        self.connections: set[Connection] = set()
        self.context = HostContext(ScreenFiles(screens), self._publish)
        self.finished = asyncio.Event()
        self._active_changes = 0
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def find(self, id: str) -> Terminal:
        if id not in self.terminals:
            raise HostError("not_found", "That terminal has been closed.")
        return self.terminals[id]

    def welcome(self, hello: protocol.Hello) -> protocol.Welcome:
        self.context.screens.enabled = hello.save_screens
        if not hello.save_screens:
            self.context.start(self._delete_screens())
        terminals = [terminal.state() for terminal in self.terminals.values()]
        return protocol.Welcome(version=protocol.VERSION, build=self.build, pid=os.getpid(), terminals=terminals)

    async def spawn(self, request: protocol.Spawn) -> None:
        async with self._changing(request.terminal):
            if previous := self.terminals.get(request.terminal):
                await previous.end()
            appearance = request.appearance
            try:
                child = await asyncio.to_thread(ChildProcess, request.command, appearance.cols, appearance.rows)
            except HostError:
                if previous:
                    previous.report_end()
                raise
            terminal = self.terminals[request.terminal] = Terminal(request.terminal, appearance, self.context)
            terminal.run(child)
            if previous:
                for viewer in previous.viewers.remove_all():
                    terminal.viewers.add(viewer)
                await previous.close()

    def restore(self, request: protocol.Restore) -> None:
        if request.terminal not in self.terminals:
            terminal = self.terminals[request.terminal] = Terminal(request.terminal, request.appearance, self.context)
            self.context.start(terminal.restore())

    async def end(self, id: str) -> None:
        async with self._changing(id):
            await self.find(id).end_keeping_screen()

    async def close(self, id: str) -> None:
        async with self._changing(id):
            if terminal := self.terminals.get(id):
                terminal.viewers.remove_all()
                await terminal.close()
                self.terminals.pop(id, None)
            async with self.context.disk:
                await asyncio.to_thread(self.context.screens.delete, id)

    async def shut_down(self) -> None:
        terminals = list(self.terminals.values())
        await asyncio.gather(*(terminal.save() for terminal in terminals), return_exceptions=True)
        await asyncio.gather(*(terminal.close() for terminal in terminals), return_exceptions=True)
        self.finished.set()

    def check_exits(self) -> None:
        for terminal in self.terminals.values():
            terminal.check_exit()

    def finish_if_unused(self) -> None:
        if not (self.terminals or self.connections or self._active_changes):
            self.finished.set()

    @asynccontextmanager
    async def _changing(self, id: str) -> AsyncIterator[None]:
        """Serialize the spawns and closes of one terminal."""
        self._active_changes += 1
        try:
            async with self._locks.setdefault(id, asyncio.Lock()):
                yield
        finally:
            self._active_changes -= 1
            self.finish_if_unused()

    def _publish(self, event: Event) -> None:
        for connection in self.connections:
            if connection.welcomed:
                connection.send_message(event)

    async def _delete_screens(self) -> None:
        async with self.context.disk:
            await asyncio.to_thread(self.context.screens.delete_all)


class Connection(FramedConnection):
    """One server's connection to the host."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._viewers: dict[int, Viewer] = {}
        self.welcomed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._host.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        for view in list(self._viewers):
            self._detach(view)
        self._host.connections.remove(self)
        self._host.finish_if_unused()

    def frame_received(self, kind: int, stream: int, payload: bytes) -> None:
        if kind == MESSAGE:
            self._answer(stream, payload)
        elif (viewer := self._viewers.get(stream)) and (terminal := self._host.terminals.get(viewer.terminal)):
            if kind == ACK and len(payload) == COUNT.size:
                terminal.viewers.ack(viewer, *COUNT.unpack(payload))
            elif kind == DATA:
                try:
                    terminal.write(payload)
                except HostError as error:
                    self.send_message(error.as_failure(view=stream))

    def _answer(self, call: int, payload: bytes) -> None:
        try:
            outcome = self._handle(protocol.REQUESTS.validate_json(payload))
        except Exception as error:
            outcome = _as_failure(error)
        if isinstance(outcome, Coroutine):
            self._host.context.start(self._answer_later(call, outcome))
        elif call:
            self.send_message(outcome or Done(), call)

    async def _answer_later(self, call: int, work: DeferredReply) -> None:
        try:
            outcome = await work
        except Exception as error:
            outcome = _as_failure(error)
        if call:
            self.send_message(outcome or Done(), call)

    def _handle(self, request: protocol.Request) -> Message | DeferredReply | None:
        """Handle a quick request at once, in order with keystrokes. Return a slow one as a coroutine."""
        host = self._host
        match request:
            case protocol.Hello():
                self.welcomed = True
                return host.welcome(request)
            case protocol.Spawn():
                return host.spawn(request)
            case protocol.ReadScreen():
                return host.find(request.terminal).read_screen(scrollback=request.scrollback)
            case protocol.End():
                return host.end(request.terminal)
            case protocol.Close():
                return host.close(request.terminal)
            case protocol.Shutdown():
                return host.shut_down()
            case protocol.Restore():
                host.restore(request)
            case protocol.Attach():
                self._detach(request.view)
                viewers = host.find(request.terminal).viewers
                self._viewers[request.view] = Viewer(self, request.view, request.terminal)
                viewers.add(self._viewers[request.view])
            case protocol.Detach():
                self._detach(request.view)
            case protocol.Resize():
                host.find(request.terminal).resize(request.cols, request.rows)
            case protocol.Write():
                host.find(request.terminal).write(request.data)
            case _:
                assert_never(request)
        return None

    def _detach(self, view: int) -> None:
        if (viewer := self._viewers.pop(view, None)) and (terminal := self._host.terminals.get(viewer.terminal)):
            terminal.viewers.remove(viewer)


def _as_failure(error: Exception) -> protocol.Failure:
    if isinstance(error, HostError):
        return error.as_failure()
    if isinstance(error, ValidationError):
        message = "The terminals run in an older version, which can't do this. Close them all to upgrade it."
        return protocol.Failure(code="unsupported", message=message)
    log.error("A request failed", exc_info=error)
    return protocol.Failure(code="host_fault", message=f"The terminal service failed: {error}")
