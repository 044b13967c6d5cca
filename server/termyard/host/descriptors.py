"""Passes PTY descriptors between the host and the server. A terminal stays open for as long as either has one.

This needs a connection of its own, since asyncio's transports drop the descriptors that come with the bytes.
"""

import asyncio
import errno
import os
import socket
import struct
from collections.abc import Callable
from typing import NamedTuple

# All records have one size, so that a read takes exactly one, with its descriptor.
RECORD = struct.Struct("!64sI")
# macOS gives the second when a descriptor doesn't fit in the socket's buffer.
FULL = (errno.EAGAIN, errno.EMSGSIZE, errno.ENOBUFS)


class Descriptor(NamedTuple):
    """The PTY of the process `pid`. Without an `fd`, that PTY has been closed."""

    terminal: str
    pid: int
    fd: int | None

    def close(self) -> None:
        if self.fd is not None:
            os.close(self.fd)


# The host sends this after the PTYs that it had when the connection opened.
END_OF_LIST = Descriptor("", 0, None)


class DescriptorChannel:
    """One end of the connection. `on_receive` owns the descriptor that it is given."""

    def __init__(self, connection: socket.socket, on_receive: Callable[[Descriptor], None]) -> None:
        self._socket = connection
        self._on_receive = on_receive
        self._unsent: dict[str, Descriptor] = {}
        self._loop = asyncio.get_running_loop()
        connection.setblocking(False)
        self._loop.add_reader(connection.fileno(), self.receive_all)

    @property
    def is_open(self) -> bool:
        return self._socket.fileno() >= 0

    def send(self, descriptor: Descriptor) -> None:
        """Send a copy, now or when there is room. A caller that closes its own must at once send word of that.

        What waits is not duplicated, since a long list would then need twice as many open files.
        """
        if self.is_open:
            self._unsent[descriptor.terminal] = descriptor
            self._send_all()

    def receive_all(self) -> None:
        """Take what has arrived. It can still be read after the other end has died."""
        while self.is_open:
            try:
                record, fds, _, _ = socket.recv_fds(self._socket, RECORD.size, 1)
            except BlockingIOError:
                return
            except OSError:
                record = b""
            if len(record) < RECORD.size:
                self.close()
                return
            for fd in fds:
                os.set_inheritable(fd, False)
            terminal, pid = RECORD.unpack(record)
            self._on_receive(Descriptor(terminal.rstrip(b"\0").decode(), pid, fds[0] if fds else None))

    def close(self) -> None:
        if self.is_open:
            self._loop.remove_reader(self._socket.fileno())
            self._loop.remove_writer(self._socket.fileno())
            self._socket.close()
        self._unsent.clear()

    def _send_all(self) -> None:
        while self._unsent:
            terminal, pid, fd = next(iter(self._unsent.values()))
            record = RECORD.pack(terminal.encode(), pid)
            try:
                self._socket.send(record) if fd is None else socket.send_fds(self._socket, [record], [fd])
            except OSError as error:
                if error.errno in FULL:
                    self._loop.add_writer(self._socket.fileno(), self._send_all)
                    return
            del self._unsent[terminal]
        self._loop.remove_writer(self._socket.fileno())
