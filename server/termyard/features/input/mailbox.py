"""Hands a prompt to our plug-in inside a CLI, which submits it through that CLI's API."""

import asyncio
import json
import secrets
import time
from contextlib import suppress
from pathlib import Path

import psutil

from termyard.agents.input_box import BoxContent, OtherView
from termyard.agents.mailbox import LISTENER_FILE, MAILBOX_FOLDER
from termyard.features.input.idempotency import Attempt
from termyard.features.input.keyboard import polling
from termyard.features.input.model import not_taken, refusal_for, unsure
from termyard.features.input.prompt import Prompt
from termyard.model.errors import Conflict
from termyard.store.files import write_private

PICK_UP_SECONDS = 10
# After that, for ten images to be attached.
REPLY_SECONDS = 20


class Mailbox:
    def __init__(self, session_folder: Path, label: str) -> None:
        self._folder = session_folder / MAILBOX_FOLDER
        self._label = label

    async def has_listener(self, *, may_be_starting: bool) -> bool:
        """Pi says that it is ready before it has started its extensions. A launch without ours leaves no empty file."""
        async for _ in polling(PICK_UP_SECONDS if may_be_starting else 0):
            if (pid := await asyncio.to_thread(_read, self._folder / LISTENER_FILE)) != "":
                return pid is not None and pid.isdecimal() and psutil.pid_exists(int(pid))
        return False

    async def post(self, prompt: Prompt, attempt: Attempt) -> None:
        stem = self._folder / secrets.token_hex(8)
        letter, reply = stem.with_suffix(".prompt"), stem.with_suffix(".reply")
        content = {"text": prompt.text, "files": prompt.files, "until": time.time() + PICK_UP_SECONDS}
        try:
            async with attempt.writing():
                await asyncio.to_thread(self._replace_leftovers, letter, json.dumps(content))
            answer = await _wait_for(reply, PICK_UP_SECONDS)
            if answer is None and await asyncio.to_thread(_withdraw, letter):
                answer = '{"obstacle": "late"}'
            if (answer := answer or await _wait_for(reply, REPLY_SECONDS)) is None:
                raise unsure(f"{self._label} is not responding.")
        finally:
            await asyncio.to_thread(_withdraw, reply)
        if refusal := json.loads(answer):
            await attempt.withdraw()
            raise self._explain(refusal)

    def _replace_leftovers(self, letter: Path, content: str) -> None:
        """A server or a CLI that was killed leaves its files behind."""
        for path in self._folder.glob("*.*"):
            path.unlink(missing_ok=True)
        write_private(letter, content)

    def _explain(self, refusal: dict[str, str]) -> Conflict:
        match refusal:
            case {"obstacle": "draft", "draft": draft}:
                return refusal_for(BoxContent(draft), self._label)
            case {"obstacle": "shell"}:
                return refusal_for(BoxContent("!", is_shell=True), self._label)
            case {"obstacle": "view"}:
                return refusal_for(OtherView(), self._label)
            case {"obstacle": "compacting"}:
                return not_taken(f"{self._label} takes no prompt while it compacts its conversation.")
        return not_taken(f"{self._label} is not responding.")


async def _wait_for(path: Path, seconds: float) -> str | None:
    async for _ in polling(seconds):
        if text := await asyncio.to_thread(_read, path):
            return text
    return None


def _read(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return path.read_text()
    return None


def _withdraw(path: Path) -> bool:
    with suppress(FileNotFoundError):
        path.unlink()
        return True
    return False
