"""Reading one PTY without starving the others."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from time import monotonic

# A read this long means that more is on its way; a shorter one is an echo or a redraw, and leaves at once.
BUSY_READ_BYTES = 1024
# Output is gathered into frames, since each frame costs the server and the browser about as much as 10 kB does.
TURN_BYTES = 64 * 1024
TURN_SECONDS = 0.001

# While the user types in one terminal, a flood in another takes short turns and rests between them.
TYPING_SECONDS = 1.0
POLITE_TURN_BYTES = 8 * 1024
POLITE_REST_SECONDS = 0.002

REOPEN_SECONDS = 0.5
# More than a PTY can hold, so that only a background job that is still writing gets cut off.
LAST_WORDS_BYTES = 1024 * 1024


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
    def __init__(self, fd: int, typing: Typing, on_output: Callable[[bytes], None]) -> None:
        self._fd = fd
        self._typing = typing
        self._on_output = on_output
        self._loop = asyncio.get_running_loop()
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
        data = self._read()
        if len(data) >= BUSY_READ_BYTES:
            data = self._gather(data)
        if data:
            self._on_output(data)

    def _gather(self, first: bytes) -> bytes:
        now = monotonic()
        polite = self._typing.fd != self._fd and now - self._typing.at < TYPING_SECONDS
        limit, deadline = POLITE_TURN_BYTES if polite else TURN_BYTES, now + TURN_SECONDS
        chunks, size = [first], len(first)
        while size < limit and monotonic() < deadline and (chunk := self._read()):
            chunks.append(chunk)
            size += len(chunk)
        if polite:
            self._rest(POLITE_REST_SECONDS)
        return b"".join(chunks)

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

    def _rest(self, seconds: float) -> None:
        self.pause(Pause.REST)
        self._loop.call_later(seconds, self.resume, Pause.REST)
