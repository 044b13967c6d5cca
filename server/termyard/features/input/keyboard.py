"""The keyboard and the screen of one process, for as long as a prompt is typed into it."""

import asyncio
import time
from collections.abc import AsyncIterator

from termyard.host import protocol
from termyard.model.errors import Conflict
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord

# A CLI mostly answers a key within a frame or two. One that doesn't is busy, and is left more of the processor.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.02, 0.2
FRAME_SECONDS = 1
# While the text of a screen stays as it is, a replay of it is good for this long.
REPLAY_SECONDS = 1


class Keyboard:
    def __init__(self, record: SessionRecord, lifecycle: SessionLifecycle, host: HostConnection) -> None:
        self.record = record
        self.backend = record.active_backend
        self._run = record.run
        self._lifecycle = lifecycle
        self._host = host
        self._replayed: tuple[float, protocol.Screen] | None = None

    @property
    def is_gone(self) -> bool:
        return self.record.run is not self._run or not self.record.is_running

    @property
    def typed_at(self) -> float:
        return self._host.typed_at(self.record.id)

    async def screen(self) -> protocol.Screen:
        async for _ in polling(FRAME_SECONDS):
            self._require_process()
            if not (screen := await self._read()).is_half_drawn:
                break
        return screen

    async def press(self, keys: str) -> None:
        async with self._lifecycle.locked(self.record.id):
            self._require_process()
            await self._host.execute(protocol.Write(terminal=self.record.id, data=keys.encode()))

    def shows_dialog(self, screen: protocol.Screen) -> bool:
        # The status trails the screen, and the user can clear it.
        return bool(
            self.record.status.request or (self.backend.screens and self.backend.screens.find_dialog(screen.text))
        )

    async def asks_outside_turn(self) -> bool:
        """As Gemini does about a prompt's files. It keeps the prompt meanwhile, and has yet to record it."""
        if not (self.backend.screens and self.record.status.request) or self.is_gone:
            return False
        dialog = self.backend.screens.find_dialog((await self.screen()).text)
        return bool(dialog and dialog.is_startup)

    def refuse_dialog(self, screen: protocol.Screen) -> None:
        if self.shows_dialog(screen):
            message = "The agent is waiting for an answer, and a prompt would be typed into its dialog."
            raise Conflict(message, code="dialog_open")

    async def _read(self) -> protocol.Screen:
        """Without the cursor, a CLI's suggestion would pass for a draft, and a menu for its box."""
        screen = await self._host.read_screen(self.record.id)
        if screen.cursor or not self.backend.input:
            return screen
        at, known = self._replayed or (0, screen)
        if (
            at < max(self.typed_at, time.monotonic() - REPLAY_SECONDS)
            or known.text != screen.text
            or known.is_half_drawn
        ):
            known = await self._host.replay_screen(self.record.id)
            self._replayed = time.monotonic(), known
        return known

    def _require_process(self) -> None:
        if self.is_gone:
            raise Conflict("The program in this terminal has exited.", code="exited")


def as_paste(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


async def polling(seconds: float) -> AsyncIterator[None]:
    """Yields at once, and then again and again until the time is up."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    while True:
        is_last = time.monotonic() >= deadline
        yield
        if is_last:
            return
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
