"""A loopback TCP proxy that misbehaves as real networks do."""

import asyncio
import contextlib
import socket
import threading

WEBSOCKET_CLOSE = b"\x88"


class Proxy:
    """Listens from the start, so that its address can be given to the server that it will later forward to."""

    def __init__(self) -> None:
        self.target_port = 0
        #: Seconds after which a quiet connection is cut.
        self.idle_limit: float | None = None
        #: Set when the server closes a WebSocket, even if the client is kept from hearing it.
        self.server_gave_up = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def hold(self) -> None:
        """Let nothing through, and close nothing."""
        self._loop.call_soon_threadsafe(self._flowing.clear)

    def release(self) -> None:
        """Deliver all that was held, as TCP does when a link comes back."""
        self._loop.call_soon_threadsafe(self._flowing.set)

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
        with contextlib.closing(client_writer), contextlib.suppress(OSError, asyncio.CancelledError):
            server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self.target_port)
            with contextlib.closing(server_writer):
                async with asyncio.timeout(self.idle_limit) as idle:
                    await asyncio.gather(
                        self._copy(client_reader, server_writer, idle), self._copy(server_reader, client_writer, idle)
                    )

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, idle: asyncio.Timeout) -> None:
        held: asyncio.Queue[bytes] = asyncio.Queue()
        await asyncio.gather(self._read(reader, held, idle), self._write(held, writer))

    async def _read(self, reader: asyncio.StreamReader, held: asyncio.Queue[bytes], idle: asyncio.Timeout) -> None:
        while data := await reader.read(65536):
            if data.startswith(WEBSOCKET_CLOSE) and not data[1] & 0x80:  # Only a client masks its frames.
                self.server_gave_up.set()
            if self.idle_limit:
                idle.reschedule(self._loop.time() + self.idle_limit)
            held.put_nowait(data)
        held.put_nowait(b"")

    async def _write(self, held: asyncio.Queue[bytes], writer: asyncio.StreamWriter) -> None:
        while True:
            data = await held.get()
            await self._flowing.wait()
            if not data:
                return writer.close()
            writer.write(data)
            await writer.drain()
