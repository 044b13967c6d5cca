"""Presses keys in one process's terminal and reads its screen, while a prompt is typed into it."""

import asyncio
import time
from collections.abc import AsyncIterator

from termyard.agents.backend import GENERIC_BACKEND
from termyard.agents.input_box import ENTER
from termyard.features.input.idempotency import Submission
from termyard.features.input.outcomes import unsure
from termyard.features.input.prompt import Prompt
from termyard.host import protocol
from termyard.model.errors import Conflict
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord

# A CLI usually reacts to a key within a frame or two. A slower one is busy, so polling backs off.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.02, 0.2
FRAME_SECONDS = 1
# While a screen's text is unchanged, its replay stays valid for this long.
REPLAY_SECONDS = 1

# This pause makes a CLI treat two pastes as separate.
PASTE_GAP_SECONDS = 0.2
ECHO_SECONDS = 4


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
        # The status lags behind the screen, and the user can clear it.
        screens = self.backend.screens
        return bool(self.record.status.request or (screens and screens.find_dialog(screen.text)))

    async def has_pre_turn_dialog(self) -> bool:
        """Whether a dialog has opened before the turn. Gemini asks about a prompt's files before it records that."""
        if not (self.backend.screens and self.record.status.request) or self.is_gone:
            return False
        dialog = self.backend.screens.find_dialog((await self.screen()).text)
        return bool(dialog and dialog.is_startup)

    def require_no_dialog(self, screen: protocol.Screen) -> None:
        if self.shows_dialog(screen):
            message = "The agent is waiting for an answer, and a prompt would be typed into its dialog."
            raise Conflict(message, code="dialog_open")

    async def _read(self) -> protocol.Screen:
        """Read the screen with its cursor, which tells a suggestion from a draft, and a menu from the box."""
        screen = await self._host.read_screen(self.record.id)
        if screen.cursor or not self.backend.input:
            return screen
        at, known = self._replayed or (0, screen)
        is_old = at < max(self.typed_at, time.monotonic() - REPLAY_SECONDS)
        if is_old or known.text != screen.text or known.is_half_drawn:
            known = await self._host.replay_screen(self.record.id)
            self._replayed = time.monotonic(), known
        return known

    def _require_process(self) -> None:
        if self.is_gone:
            raise Conflict("The program in this terminal has exited.", code="exited")


def as_paste(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


async def polling(seconds: float) -> AsyncIterator[None]:
    """Yield at once, and then repeatedly until the time is up."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    while True:
        is_last = time.monotonic() >= deadline
        yield
        if is_last:
            return
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)


async def type_unchecked(keyboard: Keyboard, prompt: Prompt, submission: Submission) -> None:
    """Type a prompt into a shell, or into a CLI whose input box Termyard can't read."""
    backend = keyboard.backend
    # Any program may run in a shell or as a custom agent, and need not show what it is given.
    must_echo = not (backend.is_shell or backend is GENERIC_BACKEND or keyboard.record.sign_in)
    if not (prompt.files or must_echo):
        await _type(keyboard, submission, prompt.text, ENTER)
        return
    text = f"{prompt.text} " if prompt.files and prompt.text else prompt.text
    for part in filter(None, (text, *prompt.quoted_files)):
        if not await _has_changed(keyboard, await _type(keyboard, submission, part)) and must_echo:
            raise unsure(f"{backend.label} did not show the text, so Enter was not pressed.")
        await asyncio.sleep(max(backend.submit_seconds, PASTE_GAP_SECONDS))
    await _type(keyboard, submission, "", ENTER)


async def _type(keyboard: Keyboard, submission: Submission, text: str, keys: str = "") -> str:
    """Type text and keys. Return the screen as it was before."""
    keyboard.require_no_dialog(screen := await keyboard.screen())
    async with submission.writing():
        await keyboard.press((as_paste(text) if text and screen.bracketed_paste else text) + keys)
    return screen.text


async def _has_changed(keyboard: Keyboard, before: str) -> bool:
    async for _ in polling(ECHO_SECONDS):
        if (await keyboard.screen()).text != before:
            return True
    return False
