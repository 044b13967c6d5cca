"""The hub's one WebSocket to a machine's server, which it uses as any client would."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from websockets.asyncio.client import ClientConnection, unix_connect

from termyard.features.machines.streams import MachineStreams, Outbox
from termyard.features.terminals.channels import CHANNEL_BYTES
from termyard.model.base import Json
from termyard.model.machines import LOCAL

PING_SECONDS = 3
# After this the machine closes the socket, so that keys which were held up on the way never arrive.
MAX_OWN_SILENCE_SECONDS = 10
# ssh notices a dead link long before this. It is for a server that hangs.
MAX_SILENCE_SECONDS = 30
# A `hello` holds every note.
MAX_MESSAGE_BYTES = 64 * 2**20


class Feed:
    def __init__(self, socket: ClientConnection, streams: MachineStreams, hello: Json) -> None:
        self.hello = hello
        self._socket = socket
        self._streams = streams
        self._pongs: deque[asyncio.Event] = deque()
        self._heard_at = asyncio.get_running_loop().time()

    async def follow(self, on_message: Callable[[Json], None]) -> None:
        """Raises when the socket ends or falls silent."""
        outbox = self._streams.connect()
        tasks = [asyncio.create_task(each) for each in (self._read(on_message), self._write(outbox), self._beat())]
        try:
            await asyncio.gather(*tasks)
        finally:
            self._streams.disconnect()
            for task in tasks:
                task.cancel()
            for pong in self._pongs:
                pong.set()

    def ping(self) -> asyncio.Event:
        """Is set once all that the machine has said so far has been heard, or the socket has ended."""
        self._streams.send("ping", max_silence=MAX_OWN_SILENCE_SECONDS)
        self._pongs.append(pong := asyncio.Event())
        return pong

    async def _beat(self) -> None:
        while asyncio.get_running_loop().time() - self._heard_at < MAX_SILENCE_SECONDS:
            self.ping()
            await asyncio.sleep(PING_SECONDS)
        raise TimeoutError

    async def _write(self, outbox: Outbox) -> None:
        while True:
            await self._socket.send(await outbox.take())

    async def _read(self, on_message: Callable[[Json], None]) -> None:
        loop = asyncio.get_running_loop()
        while True:
            frame, self._heard_at = await self._socket.recv(), loop.time()
            if isinstance(frame, str):
                self._hear(json.loads(frame), on_message)
            elif sink := self._streams.sink(int.from_bytes(frame[:CHANNEL_BYTES])):
                sink.output(frame[CHANNEL_BYTES:])

    def _hear(self, message: Json, on_message: Callable[[Json], None]) -> None:
        sink = self._streams.sink(message.get("channel"))
        match message["type"]:
            case "pong" if self._pongs:
                self._pongs.popleft().set()
            case "reset" if sink:
                sink.reset(message["cols"], message["rows"])
            case "size" if sink:
                sink.size(message["cols"], message["rows"])
            case "error" if sink:
                sink.refused(message["code"], message["message"])
            case _:
                on_message(message)


@asynccontextmanager
async def open_feed(path: Path, token: str, streams: MachineStreams) -> AsyncIterator[Feed]:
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
        yield Feed(socket, streams, json.loads(await asyncio.wait_for(socket.recv(), MAX_SILENCE_SECONDS)))
