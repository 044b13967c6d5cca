"""A client's connection to the PTY host, and the command that starts a host."""

import asyncio
import itertools
import os
import socket
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol, Self, TypeVar

from pydantic import ValidationError

from termyard.host import open_files, protocol
from termyard.host.descriptors import Descriptor, DescriptorChannel
from termyard.host.framing import ACK, COUNT, DATA, HEADER, MESSAGE, FramedConnection
from termyard.host.location import HostLocation
from termyard.host.protocol import Done, Event, Failure, HostError, Message, Unsaved

Reply = TypeVar("Reply", bound=Message)

PING_SECONDS = 1
# The number of a call whose reply nothing waits for. Any frame shows that the host is alive.
PING_CALL = 2**32 - 1
START_SECONDS = 30
LOST = "connection_lost"


class ViewSink(Protocol):
    """Receives one view's output."""

    def reset(self, cols: int, rows: int) -> None: ...
    def size(self, cols: int, rows: int) -> None: ...
    def output(self, data: bytes) -> None: ...
    def refused(self, code: str, message: str) -> None: ...


class HostClient(FramedConnection):
    def __init__(self) -> None:
        super().__init__()
        self.on_event: Callable[[Event], None] = lambda event: None
        self.on_unsaved: Callable[[Unsaved], None] = lambda news: None
        self.sinks: dict[int, ViewSink] = {}
        self.lost = asyncio.Event()
        # The host has gone without reading all that it was sent. Not every system tells.
        self.was_reset = False
        self._pending: dict[int, asyncio.Future[Message]] = {}
        self._call_numbers = itertools.count(1)
        self._has_heard = True

    @classmethod
    async def connect(cls, socket: Path) -> Self:
        _, client = await asyncio.get_running_loop().create_unix_connection(cls, str(socket))
        return client

    async def call(self, request: protocol.Request, expected: type[Reply]) -> Reply:
        """Wait for the reply, or until the connection is lost. `watch` tells whether one is still likely."""
        if self.lost.is_set():
            raise _lost()
        call = next(self._call_numbers)
        self._pending[call] = asyncio.get_running_loop().create_future()
        self.send_message(request, call)
        try:
            answer = await self._pending[call]
        finally:
            del self._pending[call]
        if isinstance(answer, Failure):
            raise HostError(answer.code, answer.message)
        assert isinstance(answer, expected)
        return answer

    async def execute(self, request: protocol.Request) -> None:
        await self.call(request, Done)

    async def ping(self) -> None:
        try:
            await self.execute(protocol.Ping())
        except HostError as error:
            if error.code == LOST:
                raise

    async def watch(self, on_silence: Callable[[int], None]) -> None:
        """Ping until the connection is lost, and say each time how many pings in a row have gone unanswered.

        Pings are counted rather than seconds, so that a pause of this process or of the machine is no silence.
        """
        missed = 0
        while not self.lost.is_set():
            if self._has_heard:
                self._has_heard = False
                self.send_message(protocol.Ping(), PING_CALL)
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self.lost.wait()
                return
            missed = 0 if self._has_heard else missed + 1
            on_silence(missed)

    async def shut_down_host(self) -> None:
        with suppress(HostError):  # The host may exit before it replies.
            await self.execute(protocol.Shutdown())
        await self.lost.wait()

    def write(self, view: int, data: bytes) -> None:
        self.send(DATA, view, data)

    def ack(self, view: int, count: int) -> None:
        self.send(ACK, view, COUNT.pack(count))

    def frame_received(self, kind: int, stream: int, payload: bytes) -> None:
        self._has_heard = True
        if kind == DATA:
            if sink := self.sinks.get(stream):
                sink.output(payload)
        elif kind == MESSAGE and stream != PING_CALL:
            try:
                message = protocol.RESPONSES.validate_json(payload)
            except ValidationError:
                return  # An unknown message from a newer host.
            if not stream:
                self._handle_notice(message)
            elif (answer := self._pending.get(stream)) and not answer.done():
                answer.set_result(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self.was_reset = exc is not None
        self.lost.set()
        for answer in self._pending.values():
            if not answer.done():
                answer.set_result(_lost().as_failure())

    def _handle_notice(self, message: protocol.Response) -> None:
        match message:
            case Event():
                self.on_event(message)
            case Unsaved():
                self.on_unsaved(message)
            case protocol.Reset() if sink := self.sinks.get(message.view):
                sink.reset(message.cols, message.rows)
            case protocol.Size() if sink := self.sinks.get(message.view):
                sink.size(message.cols, message.rows)
            case Failure(view=int(view)) if sink := self.sinks.get(view):
                sink.refused(message.code, message.message)


def _lost() -> HostError:
    return HostError(LOST, "The connection to the terminal service was lost.")


async def answers(location: HostLocation, *, seconds: float) -> bool:
    """Whether a host is listening there, and answers a ping in time."""
    try:
        async with asyncio.timeout(seconds):
            with closing((host := await HostClient.connect(location.socket)).transport):
                await host.ping()
    except (OSError, HostError):
        return False
    return True


async def open_channel(location: HostLocation, on_receive: Callable[[Descriptor], None]) -> DescriptorChannel:
    loop, connection = asyncio.get_running_loop(), socket.socket(socket.AF_UNIX)
    request = protocol.ShareDescriptors().model_dump_json().encode()
    try:
        connection.setblocking(False)
        await loop.sock_connect(connection, str(location.socket))
        await loop.sock_sendall(connection, HEADER.pack(MESSAGE, 0, len(request)) + request)
    except BaseException:
        connection.close()
        raise
    return DescriptorChannel(connection, on_receive)


def host_command(location: HostLocation) -> protocol.Command:
    argv = (sys.executable, "-P", "-m", "termyard.host", location.folder, f"--file-limit={open_files.INHERITED}")
    return protocol.Command(argv=[os.fsencode(each) for each in argv], env=dict(os.environb), cwd=b"/")


async def start_host(location: HostLocation, *, only_check: bool = False) -> None:
    """Start a host, unless another has the lock. With `only_check`, only raise if its code can't be loaded."""
    argv = host_command(location).argv + ([b"--check"] if only_check else [])
    starter = await asyncio.create_subprocess_exec(
        *argv, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, cwd="/", start_new_session=True
    )
    try:
        async with asyncio.timeout(START_SECONDS):
            _, stderr = await starter.communicate()
    except TimeoutError:
        with suppress(ProcessLookupError):
            starter.kill()
        message = f"The terminal service did not start in {START_SECONDS} s. See {location.log}."
        raise HostError("host_unreachable", message) from None
    if starter.returncode:
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HostError("host_unreachable", f"The terminal service could not start: {last_line}")
