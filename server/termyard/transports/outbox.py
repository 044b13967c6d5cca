"""What waits to be sent on one WebSocket."""

import asyncio
from collections import deque

from starlette.websockets import WebSocket

from termyard.model.base import Output

# The host holds each channel to about a megabyte, so only a tab that has stopped reading altogether gets here.
MAX_WAITING_BYTES = 64 * 1024 * 1024
TRY_AGAIN_LATER = 1013


class Outbox:
    def __init__(self) -> None:
        self._frames: deque[bytes | str] = deque()
        self._waiting_bytes = 0
        self._filled = asyncio.Event()
        self.close_code: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    def put(self, frame: bytes | str) -> None:
        self._waiting_bytes += len(frame)
        if self._waiting_bytes > MAX_WAITING_BYTES:
            self.close(TRY_AGAIN_LATER)
        else:
            self._frames.append(frame)
            self._filled.set()

    def put_message(self, message: Output) -> None:
        self.put(message.model_dump_json())

    def close(self, code: int) -> None:
        if not self.close_code.done():
            self.close_code.set_result(code)

    async def deliver(self, socket: WebSocket) -> None:
        while True:
            await self._filled.wait()
            self._filled.clear()
            while self._frames:
                frame = self._frames.popleft()
                self._waiting_bytes -= len(frame)
                await socket.send({"type": "websocket.send", "bytes" if isinstance(frame, bytes) else "text": frame})
