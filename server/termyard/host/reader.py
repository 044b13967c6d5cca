"""Reading one PTY without starving the others."""

import asyncio
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from time import monotonic
from typing import Protocol

from termyard.host.vigil import Vigil

# A read this long means that more is on its way; a shorter one is an echo or a redraw, and leaves at once.
BUSY_READ_BYTES = 1024
# Output is gathered into frames, since each frame costs the server and the browser about as much as 10 kB does.
TURN_BYTES = 64 * 1024
TURN_SECONDS = 0.001

# While the user types in one terminal, a flood in another gets one read a turn, and rests between turns.
TYPING_SECONDS = 1.0
REST_SECONDS = 0.001
# It also lets an echo that is due go first.
ECHO_SECONDS = 0.001

REOPEN_SECONDS = 0.5
# More than a PTY can hold, so that only a background job that is still writing gets cut off.
LAST_WORDS_BYTES = 1024 * 1024


class Display(Protocol):
    def show(self, data: bytes) -> None: ...
    def show_flood(self, reads: Iterator[bytes]) -> None: ...


class Pause(Enum):
    VIEWERS = auto()
    EMULATOR = auto()
    REST = auto()
    CLOSED = auto()


@dataclass
class Typing:
    """Where and when the user last typed. One is shared by all readers."""

    fd: int = -1
    at: float = 0.0


class Reader:
    def __init__(self, fd: int, typing: Typing, display: Display) -> None:
        self._fd = fd
        self._typing = typing
        self._display = display
        self._loop = asyncio.get_running_loop()
        self._is_flooding = False
        self._vigil = Vigil()
        self._pauses: set[Pause] = set()
        self._loop.add_reader(fd, self._take_turn)

    def note_typing(self) -> None:
        self._typing.fd, self._typing.at = self._fd, monotonic()

    def pause(self, reason: Pause) -> None:
        if not self._pauses:
            self._loop.remove_reader(self._fd)
        self._pauses.add(reason)

    def resume(self, reason: Pause) -> None:
        if reason in self._pauses:
            self._pauses.remove(reason)
            if not self._pauses:
                self._loop.add_reader(self._fd, self._take_turn)

    def close(self) -> bytes:
        """Stops for good, and returns what was still unread."""
        self.pause(Pause.CLOSED)
        rest = bytearray()
        while len(rest) < LAST_WORDS_BYTES and (chunk := self._read()):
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
        size, deadline = 0, monotonic() + TURN_SECONDS
        while chunk:
            yield chunk
            size += len(chunk)
            chunk = self._read() if size < TURN_BYTES and monotonic() < deadline else b""

    def _read(self) -> bytes:
        try:
            if data := os.read(self._fd, TURN_BYTES):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        # Nobody has the terminal open. That is usually an exit, but a program may also open /dev/tty again later.
        self._rest(REOPEN_SECONDS)
        return b""

    def _give_way(self) -> None:
        self._rest(REST_SECONDS)
        # Falling asleep a thousand times a second would delay keys too. The flood would have used this core anyway.
        self._vigil.begin(2 * REST_SECONDS)

    def _rest(self, seconds: float) -> None:
        self.pause(Pause.REST)
        self._loop.call_later(seconds, self.resume, Pause.REST)
