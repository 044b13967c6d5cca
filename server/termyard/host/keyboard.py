"""Input on its way to a program that may be slow to read it."""

import asyncio
import os

from termyard.host.protocol import HostError

MAX_QUEUED_BYTES = 16 * 1024 * 1024


class Keyboard:
    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._loop = asyncio.get_running_loop()
        self._queued = bytearray()

    def write(self, data: bytes) -> None:
        """Delivers all of `data`, in order, or refuses all of it."""
        if len(self._queued) + len(data) > MAX_QUEUED_BYTES:
            raise HostError("input_full", "The program is not reading its input, and 16 MiB already waits for it.")
        if self._queued:
            self._queued += data
        elif (written := self._write_some(data)) < len(data):
            self._queued += data[written:]
            self._loop.add_writer(self._fd, self._drain)

    def close(self) -> None:
        self._loop.remove_writer(self._fd)
        self._queued.clear()

    def _drain(self) -> None:
        del self._queued[: self._write_some(self._queued)]
        if not self._queued:
            self._loop.remove_writer(self._fd)

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            return 0
        except OSError:
            return len(data)  # The program has closed its terminal, so nobody is left to read.
