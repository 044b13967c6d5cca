"""Reading one PTY without starving the others."""

import asyncio
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from time import monotonic
from typing import Protocol

from termyard.host.busy_poll import BusyPoll
from termyard.host.protocol import HostError

# A read this long means that more is on its way; a shorter one is an echo or a redraw, and leaves at once.
BUSY_READ_BYTES = 1024
# Output is gathered into frames, since each frame costs the server and the browser about as much as 10 kB does.
BATCH_BYTES = 64 * 1024
BATCH_SECONDS = 0.001

# While the user types in one terminal, a flood in another gets one read a turn, and rests between turns.
TYPING_SECONDS = 1.0
THROTTLE_SECONDS = 0.001
# It also lets an echo that is due go first.
ECHO_SECONDS = 0.001

REOPEN_SECONDS = 0.5
# More than a PTY can hold, so that only a background job that is still writing gets cut off.
FINAL_READ_BYTES = 1024 * 1024

MAX_QUEUED_BYTES = 16 * 1024 * 1024


class OutputSink(Protocol):
    def show(self, data: bytes) -> None: ...
    def show_flood(self, reads: Iterator[bytes]) -> None: ...


class PauseReason(Enum):
    VIEWERS = auto()
    EMULATOR = auto()
    REST = auto()
    CLOSED = auto()


@dataclass
class LastKeystroke:
    """Where and when the user last typed. One is shared by all readers."""

    fd: int = -1
    at: float = 0.0


class PtyReader:
    def __init__(self, fd: int, typing: LastKeystroke, display: OutputSink) -> None:
        self._fd = fd
        self._typing = typing
        self._display = display
        self._loop = asyncio.get_running_loop()
        self._is_flooding = False
        self._vigil = BusyPoll()
        self._pauses: set[PauseReason] = set()
        self._loop.add_reader(fd, self._take_turn)

    def note_typing(self) -> None:
        self._typing.fd, self._typing.at = self._fd, monotonic()

    def pause(self, reason: PauseReason) -> None:
        if not self._pauses:
            self._loop.remove_reader(self._fd)
        self._pauses.add(reason)

    def resume(self, reason: PauseReason) -> None:
        if reason in self._pauses:
            self._pauses.remove(reason)
            if not self._pauses:
                self._loop.add_reader(self._fd, self._take_turn)

    def close(self) -> bytes:
        """Stops for good, and returns what was still unread."""
        self.pause(PauseReason.CLOSED)
        rest = bytearray()
        while len(rest) < FINAL_READ_BYTES and (chunk := self._read()):
            rest += chunk
        return bytes(rest)

    def _take_turn(self) -> None:
        typing = self._typing
        since_key = monotonic() - typing.at if typing.fd != self._fd else math.inf
        if self._is_flooding and since_key < ECHO_SECONDS:
            self._give_way()
        elif data := self._read():
            self._is_flooding = len(data) >= BUSY_READ_BYTES
            if not self._is_flooding:
                self._display.show(data)
            elif since_key < TYPING_SECONDS:
                self._give_way()
                self._display.show(data)
            else:
                self._display.show_flood(self._gather(data))

    def _gather(self, chunk: bytes) -> Iterator[bytes]:
        size, deadline = 0, monotonic() + BATCH_SECONDS
        while chunk:
            yield chunk
            size += len(chunk)
            chunk = self._read() if size < BATCH_BYTES and monotonic() < deadline else b""

    def _read(self) -> bytes:
        try:
            if data := os.read(self._fd, BATCH_BYTES):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        # Nobody has the terminal open. That is usually an exit, but a program may also open /dev/tty again later.
        self._rest(REOPEN_SECONDS)
        return b""

    def _give_way(self) -> None:
        self._rest(THROTTLE_SECONDS)
        # Falling asleep a thousand times a second would delay keys too. The flood would have used this core anyway.
        self._vigil.begin(2 * THROTTLE_SECONDS)

    def _rest(self, seconds: float) -> None:
        self.pause(PauseReason.REST)
        self._loop.call_later(seconds, self.resume, PauseReason.REST)


class PtyWriter:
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
