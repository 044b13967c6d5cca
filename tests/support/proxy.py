"""A loopback TCP proxy that can delay, hold and drop traffic, as a bad network does."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Callable
from functools import partial

WEBSOCKET_CLOSE = b"\x88"
BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"

Alter = Callable[[bytes], bytes]


class Proxy:
    """Forwards to `target_port`. It listens at once, so that its address can be given to a server that starts later."""

    def __init__(self) -> None:
        self.target_port = 0
        #: Seconds that are added to each round trip, and to connecting.
        self.round_trip = 0.0
        #: Set when the server closes a WebSocket, even if the client never receives the close frame.
        self.server_closed_socket = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._stopping = asyncio.Event()
        self._loses_reply_to: bytes | None = None
        self._connections: set[asyncio.Task] = set()
        self._lost: set[asyncio.Task] = set()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def hold(self) -> None:
        """Stop forwarding, but keep the connections open."""
        self._loop.call_soon_threadsafe(self._flowing.clear)

    def release(self, *, loses_connections: bool = False) -> None:
        """Deliver the held data, as TCP does after an outage.

        With `loses_connections`, drop it, as on a new network.
        """
        if loses_connections:
            self._loop.call_soon_threadsafe(self._lost.update, self._connections)
        self._loop.call_soon_threadsafe(self._flowing.set)

    def cut(self) -> None:
        """Close every connection."""
        self._loop.call_soon_threadsafe(lambda: [each.cancel() for each in self._connections])

    def lose_reply_to(self, request: bytes) -> None:
        """The next request that contains these bytes reaches the server, but the client gets a 502 as the reply."""
        self._loses_reply_to = request

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = await asyncio.start_server(self._forward, sock=self._listener)
        await self._stopping.wait()
        server.close()

    async def _forward(self, client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter) -> None:
        self._connections.add(connection := asyncio.current_task())
        connection.add_done_callback(self._connections.discard)
        with contextlib.closing(client_writer), contextlib.suppress(OSError, asyncio.CancelledError):
            await asyncio.sleep(self.round_trip)
            server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self.target_port)
            with contextlib.closing(server_writer):
                drops_reply, requests, replies = asyncio.Event(), asyncio.Queue(), asyncio.Queue()
                await asyncio.gather(
                    self._read(client_reader, requests),
                    self._write(connection, requests, server_writer, partial(self._match_request, drops_reply)),
                    self._read(server_reader, replies),
                    self._write(connection, replies, client_writer, partial(self._replace_reply, drops_reply)),
                )

    def _match_request(self, drops_reply: asyncio.Event, request: bytes) -> bytes:
        if self._loses_reply_to and self._loses_reply_to in request:
            self._loses_reply_to = None
            drops_reply.set()
        return request

    def _replace_reply(self, drops_reply: asyncio.Event, reply: bytes) -> bytes:
        return BAD_GATEWAY if reply and drops_reply.is_set() else reply

    async def _read(self, reader: asyncio.StreamReader, held: asyncio.Queue) -> None:
        while data := await reader.read(65536):
            if data.startswith(WEBSOCKET_CLOSE) and not data[1] & 0x80:  # Only a client masks its frames.
                self.server_closed_socket.set()
            held.put_nowait((self._loop.time(), data))
        held.put_nowait((self._loop.time(), b""))

    async def _write(self, connection: asyncio.Task, held: asyncio.Queue, writer: asyncio.StreamWriter, alter: Alter):
        while True:
            read_at, data = await held.get()
            data = alter(data)
            await asyncio.sleep(read_at + self.round_trip / 2 - self._loop.time())
            await self._flowing.wait()
            if connection in self._lost:
                return None
            if not data:
                return writer.close()
            writer.write(data)
            await writer.drain()
