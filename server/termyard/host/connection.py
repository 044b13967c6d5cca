"""The host's end of a server's connection, which turns requests into calls on the host."""

import asyncio
import logging
import os
import socket
from collections.abc import Coroutine
from typing import assert_never

from pydantic import ValidationError

from termyard.host import protocol
from termyard.host.descriptors import END_OF_LIST, DescriptorChannel
from termyard.host.framing import ACK, COUNT, DATA, MESSAGE, FramedConnection
from termyard.host.mirror import Mirror
from termyard.host.protocol import Done, HostError, Message
from termyard.host.service import Host
from termyard.host.viewers import Viewer

log = logging.getLogger(__name__)

DeferredReply = Coroutine[None, None, Message | None]


class Connection(FramedConnection):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._viewers: dict[int, Viewer] = {}
        self.is_welcomed = False
        self.mirror: Mirror | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._host.clients.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        for view in list(self._viewers):
            self._detach(view)
        self._host.clients.remove(self)
        # A ping from `doctor` must not end a host that is waiting for its server.
        if self.is_welcomed:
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
                return self._welcome(request)
            case protocol.Spawn():
                return host.spawn(request)
            case protocol.Restore():
                return host.restore(request)
            case protocol.ReadScreen():
                return host.find(request.terminal).read_screen(scrollback=request.scrollback)
            case protocol.End():
                return host.end(request.terminal)
            case protocol.Close():
                return host.close(request)
            case protocol.HandOver():
                return host.hand_over(request.command)
            case protocol.Shutdown():
                return host.shut_down()
            case protocol.Ping():
                pass
            case protocol.ShareDescriptors():
                self._become_channel()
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

    async def _welcome(self, hello: protocol.Hello) -> protocol.Welcome:
        async with self._host.handover:
            self.is_welcomed = True
            self.mirror = Mirror(self, self._host.terminals) if hello.wants_unsaved else None
            return self._host.welcome(hello)

    def _become_channel(self) -> None:
        host, connection = self._host, socket.socket(fileno=os.dup(self.transport.get_extra_info("socket").fileno()))
        self.transport.abort()
        channel = DescriptorChannel(connection, host.accept_offer)
        host.channels = [channel, *(each for each in host.channels if each.is_open)]
        for descriptor in (*filter(None, (each.descriptor for each in host.terminals.values())), END_OF_LIST):
            channel.send(descriptor)

    def _detach(self, view: int) -> None:
        if (viewer := self._viewers.pop(view, None)) and (terminal := self._host.terminals.get(viewer.terminal)):
            terminal.viewers.remove(viewer)


def _as_failure(error: Exception) -> protocol.Failure:
    if isinstance(error, HostError):
        return error.as_failure()
    if isinstance(error, ValidationError):
        return protocol.Failure(code="unsupported", message="The PTY host is of another version, which can't do this.")
    log.error("A request failed", exc_info=error)
    return protocol.Failure(code="host_fault", message=f"The terminal service failed: {error}")
