"""Types a prompt into a shell, or into a CLI whose input box Termyard can't read."""

import asyncio

from termyard.agents.backend import GENERIC_BACKEND
from termyard.agents.input_box import ENTER
from termyard.features.input.idempotency import Attempt
from termyard.features.input.keyboard import Keyboard, as_paste, polling
from termyard.features.input.model import unsure
from termyard.features.input.prompt import Prompt

# Between two pastes, so that a CLI takes them for two.
SETTLE_SECONDS = 0.2
ECHO_SECONDS = 4


async def type_blind(keyboard: Keyboard, prompt: Prompt, attempt: Attempt) -> None:
    backend = keyboard.backend
    # Any program may run in a shell or as a custom agent, and need not show what it is given.
    must_echo = not (backend.is_shell or backend is GENERIC_BACKEND or keyboard.record.sign_in)
    if not (prompt.files or must_echo):
        await _type(keyboard, attempt, prompt.text, ENTER)
        return
    text = f"{prompt.text} " if prompt.files and prompt.text else prompt.text
    for part in filter(None, (text, *prompt.quoted_files)):
        if not await _has_changed(keyboard, await _type(keyboard, attempt, part)) and must_echo:
            raise unsure(f"{backend.label} did not show the text, so Enter was not pressed.")
        await asyncio.sleep(max(backend.submit_seconds, SETTLE_SECONDS))
    await _type(keyboard, attempt, "", ENTER)


async def _type(keyboard: Keyboard, attempt: Attempt, text: str, keys: str = "") -> str:
    """Returns the screen from before."""
    keyboard.refuse_dialog(screen := await keyboard.screen())
    async with attempt.writing():
        await keyboard.press((as_paste(text) if text and screen.bracketed_paste else text) + keys)
    return screen.text


async def _has_changed(keyboard: Keyboard, before: str) -> bool:
    async for _ in polling(ECHO_SECONDS):
        if (await keyboard.screen()).text != before:
            return True
    return False
