"""Reads and writes a PTY without blocking, and without starving other terminals."""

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

# A read this long is bulk output. A shorter one is an echo or a redraw, and is sent at once.
BUSY_READ_BYTES = 1024
# Bulk output is batched, since each frame costs the server and the browser about as much as 10 kB.
BATCH_BYTES = 64 * 1024
BATCH_SECONDS = 0.001

# While the user types in one terminal, bulk output in the others is throttled.
TYPING_SECONDS = 1.0
THROTTLE_SECONDS = 0.001
# For this long after a key it is not read at all, so that the echo goes first.
ECHO_SECONDS = 0.001

REOPEN_SECONDS = 0.5
# This exceeds a PTY's buffer, so only a background job that is still writing gets cut off.
FINAL_READ_BYTES = 1024 * 1024

MAX_QUEUED_BYTES = 16 * 1024 * 1024


class OutputSink(Protocol):
    def write_output(self, data: bytes) -> None: ...
    def write_batch(self, reads: Iterator[bytes]) -> None: ...


class PauseReason(Enum):
    VIEWERS = auto()
    EMULATOR = auto()
    RESTORING = auto()
    TIMER = auto()
    CLOSED = auto()


@dataclass
class LastKeystroke:
    """Where and when the user last typed. All readers share one."""

    fd: int = -1
    at: float = 0.0


class PtyReader:
    """Passes a PTY's output to a sink, batching and throttling bulk output."""

    def __init__(self, fd: int, last_key: LastKeystroke, sink: OutputSink) -> None:
        self._fd = fd
        self._last_key = last_key
        self._sink = sink
        self._loop = asyncio.get_running_loop()
        self._is_bulk = False
        self._busy_poll = BusyPoll()
        self._pauses: set[PauseReason] = set()
        self._loop.add_reader(fd, self._on_readable)

    def mark_keystroke(self) -> None:
        self._last_key.fd, self._last_key.at = self._fd, monotonic()

    def pause(self, reason: PauseReason) -> None:
        if not self._pauses:
            self._loop.remove_reader(self._fd)
        self._pauses.add(reason)

    def resume(self, reason: PauseReason) -> None:
        if reason in self._pauses:
            self._pauses.remove(reason)
            if not self._pauses:
                self._loop.add_reader(self._fd, self._on_readable)

    def close(self) -> bytes:
        """Stop reading, and return the unread output."""
        self.pause(PauseReason.CLOSED)
        rest = bytearray()
        while len(rest) < FINAL_READ_BYTES and (chunk := self._read()):
            rest += chunk
        return bytes(rest)

    def _on_readable(self) -> None:
        last_key = self._last_key
        since_key = monotonic() - last_key.at if last_key.fd != self._fd else math.inf
        if self._is_bulk and since_key < ECHO_SECONDS:
            self._throttle()
        elif data := self._read():
            self._is_bulk = len(data) >= BUSY_READ_BYTES
            if not self._is_bulk:
                self._sink.write_output(data)
            elif since_key < TYPING_SECONDS:
                self._throttle()
                self._sink.write_output(data)
            else:
                self._sink.write_batch(self._read_batch(data))

    def _read_batch(self, chunk: bytes) -> Iterator[bytes]:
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
        self._pause_for(REOPEN_SECONDS)
        return b""

    def _throttle(self) -> None:
        self._pause_for(THROTTLE_SECONDS)
        # Sleeping a thousand times a second would delay keys too, and bulk output would have used this core anyway.
        self._busy_poll.begin(2 * THROTTLE_SECONDS)

    def _pause_for(self, seconds: float) -> None:
        self.pause(PauseReason.TIMER)
        self._loop.call_later(seconds, self.resume, PauseReason.TIMER)


class PtyWriter:
    """Writes input to a PTY, and queues what the program isn't ready for."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._loop = asyncio.get_running_loop()
        self._queued = bytearray()

    @property
    def queued(self) -> bytes:
        return bytes(self._queued)

    def write(self, data: bytes) -> None:
        """Write or queue all of `data`, or raise if the queue is full."""
        if len(self._queued) + len(data) > MAX_QUEUED_BYTES:
            raise HostError("input_full", "The program is not reading its input, and 16 MiB is already queued.")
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
            return len(data)  # The program has closed its terminal.
