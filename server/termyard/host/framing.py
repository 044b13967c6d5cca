"""Reads and writes frames on the host's socket: a kind, a stream number, a length and a payload."""

import asyncio
import struct
from typing import cast

from termyard.host.protocol import Message

MESSAGE = 0  # JSON. The stream pairs a request with its reply; 0 means no reply.
DATA = 1  # Terminal bytes of the view that the stream names.
ACK = 2  # How many more bytes that view has processed.

HEADER = struct.Struct("!BII")
COUNT = struct.Struct("!I")

# A peer this far behind is frozen. It is dropped, and catches up when it reconnects.
MAX_UNSENT_BYTES = 256 * 1024 * 1024


class FramedConnection(asyncio.Protocol):
    """One end of a connection. Frames are handled as they arrive, with no task between socket and terminal."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self._partial = bytearray()

    def frame_received(self, kind: int, stream: int, payload: bytes) -> None:
        raise NotImplementedError

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        buffer: bytes | bytearray = data
        if self._partial:
            buffer = self._partial
            buffer += data
        start = 0
        while (payload_start := start + HEADER.size) <= len(buffer):
            kind, stream, length = HEADER.unpack_from(buffer, start)
            if payload_start + length > len(buffer):
                break
            start = payload_start + length
            self.frame_received(kind, stream, bytes(buffer[payload_start:start]))
        if self._partial:
            del self._partial[:start]
        elif start < len(data):
            self._partial += data[start:]

    def send(self, kind: int, stream: int, payload: bytes) -> None:
        if self.transport.is_closing():
            return
        self.transport.write(HEADER.pack(kind, stream, len(payload)) + payload)
        if self.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            self.transport.abort()

    def send_message(self, message: Message, stream: int = 0) -> None:
        self.send(MESSAGE, stream, message.model_dump_json().encode())
