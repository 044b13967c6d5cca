"""The server's client for the PTY host. It starts a host if none is running."""

import asyncio
import itertools
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, Self, TypeVar

from pydantic import ValidationError

from termyard.host import protocol
from termyard.host.framing import ACK, COUNT, DATA, MESSAGE, FramedConnection
from termyard.host.location import HostLocation
from termyard.host.protocol import Done, Event, Failure, Hello, HostError, Message, Welcome

# The slowest request, closing a terminal whose programs ignore signals, takes far less.
CALL_SECONDS = 60

Reply = TypeVar("Reply", bound=Message)

START_SECONDS = 30
RETRY_SECONDS = 0.05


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
        self.sinks: dict[int, ViewSink] = {}
        self.lost = asyncio.Event()
        self._pending: dict[int, asyncio.Future[Message]] = {}
        self._call_numbers = itertools.count(1)

    @classmethod
    async def connect(cls, socket: Path) -> Self:
        _, client = await asyncio.get_running_loop().create_unix_connection(cls, str(socket))
        return client

    async def call(self, request: protocol.Request, expected: type[Reply]) -> Reply:
        if self.lost.is_set():
            raise _unreachable()
        call = next(self._call_numbers)
        self._pending[call] = asyncio.get_running_loop().create_future()
        self.send_message(request, call)
        try:
            # On Python 3.11, wait_for swallows a cancellation that arrives with the reply.
            async with asyncio.timeout(CALL_SECONDS):
                answer = await self._pending[call]
        except TimeoutError:
            raise _unreachable() from None
        finally:
            del self._pending[call]
        if isinstance(answer, Failure):
            raise HostError(answer.code, answer.message)
        assert isinstance(answer, expected)
        return answer

    async def execute(self, request: protocol.Request) -> None:
        await self.call(request, Done)

    async def shut_down_host(self) -> None:
        with suppress(HostError):  # The host may exit before it replies.
            await self.execute(protocol.Shutdown())
        await asyncio.wait_for(self.lost.wait(), CALL_SECONDS)

    def write(self, view: int, data: bytes) -> None:
        self.send(DATA, view, data)

    def ack(self, view: int, count: int) -> None:
        self.send(ACK, view, COUNT.pack(count))

    def frame_received(self, kind: int, stream: int, payload: bytes) -> None:
        if kind == DATA:
            if sink := self.sinks.get(stream):
                sink.output(payload)
        elif kind == MESSAGE:
            try:
                message = protocol.RESPONSES.validate_json(payload)
            except ValidationError:
                return  # An unknown message from a newer host.
            if not stream:
                self._handle_notice(message)
            elif (answer := self._pending.get(stream)) and not answer.done():
                answer.set_result(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        for answer in self._pending.values():
            if not answer.done():
                answer.set_result(_unreachable().as_failure())

    def _handle_notice(self, message: protocol.Response) -> None:
        match message:
            case Event():
                self.on_event(message)
            case protocol.Reset() if sink := self.sinks.get(message.view):
                sink.reset(message.cols, message.rows)
            case protocol.Size() if sink := self.sinks.get(message.view):
                sink.size(message.cols, message.rows)
            case Failure(view=int(view)) if sink := self.sinks.get(view):
                sink.refused(message.code, message.message)


def _unreachable() -> HostError:
    return HostError("host_unreachable", "The terminals are not answering. Try again in a moment.")


async def connect_or_start_host(
    location: HostLocation, hello: Hello, on_event: Callable[[Event], None]
) -> tuple[HostClient, Welcome]:
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS):
            while True:
                try:
                    client = await HostClient.connect(location.socket)
                except (FileNotFoundError, ConnectionError):
                    await _start_host(location)
                    continue
                client.on_event = on_event
                try:
                    return client, await client.call(hello, Welcome)
                except HostError:
                    await asyncio.sleep(RETRY_SECONDS)  # That host was exiting.
                except asyncio.CancelledError:
                    client.transport.abort()
                    raise
    raise HostError("host_unreachable", f"The terminal service did not start in {START_SECONDS} s. See {location.log}.")


async def _start_host(location: HostLocation) -> None:
    starter = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "termyard.host", location.folder),
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=PIPE,
        cwd="/",
        start_new_session=True,
    )
    _, stderr = await starter.communicate()
    if starter.returncode:
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HostError("host_unreachable", f"The terminal service could not start: {last_line}")
