"""A WebSocket that handles and writes its frames directly, bypassing ASGI.

ASGI passes each frame through a queue and a task in both directions, which is a third of a keystroke's round trip. The
handshake, authentication and the close still go through ASGI.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Self

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import http11
from websockets.extensions.permessage_deflate import ServerPerMessageDeflateFactory
from websockets.http11 import Request
from websockets.protocol import State

from termyard.core.address import is_loopback
from termyard.core.permissions import Caller
from termyard.model.base import Output

EXTENSION = "termyard.direct"
# The host limits each channel to about a megabyte, so only a tab that has stopped reading reaches this.
MAX_UNSENT_BYTES = 64 * 1024 * 1024
TIMED_OUT = 4408
# This is the fastest level, because it runs on the event loop. A full window lets a redraw refer to the last one.
DEFLATE = ServerPerMessageDeflateFactory(compress_settings={"level": 1})
# Another app on this host can give a browser about 700 KiB of cookies, which it then sends here in one header. With the
# libraries' own limits, that port could lock the user out.
MAX_HEADER_BYTES = 1024 * 1024

http11.MAX_LINE_LENGTH = MAX_HEADER_BYTES


class DirectSocket(WebSocketsSansIOProtocol):
    caller: Caller
    on_binary: Callable[[bytes], None]
    on_text: Callable[[bytes], None]
    _received_at = 0.0
    _silence_timer: asyncio.TimerHandle | None = None

    @classmethod
    def of(cls, scope: Any) -> Self:
        socket: Self = scope["extensions"][EXTENSION]
        return socket

    def handle_connect(self, event: Request) -> None:
        self.conn.available_extensions = [DEFLATE] if self._is_remote(event) else []
        super().handle_connect(event)

    def _is_remote(self, request: Request) -> bool:
        """Whether the browser is on another machine. A proxy or tunnel is on loopback, but has another name or port."""
        if not (self.client and self.server):
            return False
        names = (each for header in ("Host", "Origin") for each in request.headers.get_all(header))
        places = (name.lower().rpartition("//")[2].removesuffix(f":{self.server[1]}") for name in names)
        return not all(map(is_loopback, (self.client[0], *places)))

    async def run_asgi(self) -> None:
        self.scope["extensions"][EXTENSION] = self  # type: ignore[assignment]
        await super().run_asgi()

    def send_receive_event_to_app(self) -> None:
        data, self.frames = b"".join(self.frames), []
        self._received_at = self.loop.time()
        if self.conn.state is not State.CONNECTING and not self.close_sent:
            (self.on_text if self.curr_msg_data_type == "text" else self.on_binary)(data)

    def shutdown(self) -> None:
        # Uvicorn would send a second close frame on a socket that is closing, and the error would end its shutdown.
        self.close_sent |= self.conn.state in (State.CLOSING, State.CLOSED)
        super().shutdown()

    def send_binary(self, data: bytes) -> None:
        self._write(self.conn.send_binary, data)

    def send_message(self, message: Output) -> None:
        self._write(self.conn.send_text, message.model_dump_json().encode())

    def limit_silence(self, seconds: float | None) -> None:
        """Close the socket once no frame has arrived for this long. None lifts the limit."""
        if self._silence_timer:
            self._silence_timer.cancel()
        if seconds is None or self.transport.is_closing():
            return
        if self.loop.time() < (deadline := self._received_at + seconds):
            self._silence_timer = self.loop.call_at(deadline, self.limit_silence, seconds)
        else:
            self._write(lambda _: self.conn.fail(TIMED_OUT), b"")
            self.transport.close()

    def _write(self, frame: Callable[[bytes], None], data: bytes) -> None:
        if self.conn.state is State.OPEN and not self.transport.is_closing():
            frame(data)
            self.transport.write(b"".join(self.conn.data_to_send()))
            if self.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
                self.transport.abort()
