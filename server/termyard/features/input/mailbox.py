"""Hands a prompt to our plug-in inside a CLI, through a file. The plug-in submits it with that CLI's API."""

import asyncio
import json
import secrets
import time
from contextlib import suppress
from pathlib import Path

import psutil

from termyard.agents.input_box import BoxContent, OtherView
from termyard.agents.mailbox import LISTENER_FILE, MAILBOX_FOLDER
from termyard.features.input.idempotency import Submission
from termyard.features.input.keyboard import polling
from termyard.features.input.outcomes import not_taken, obstacle_error, unsure
from termyard.features.input.prompt import Prompt
from termyard.model.errors import Conflict
from termyard.store.files import write_private

PICK_UP_SECONDS = 10
# After the pick-up, this allows for attaching ten images.
REPLY_SECONDS = 20


class Mailbox:
    def __init__(self, session_folder: Path, label: str) -> None:
        self._folder = session_folder / MAILBOX_FOLDER
        self._label = label

    async def has_listener(self, *, may_be_starting: bool) -> bool:
        """Whether our plug-in is running. An empty pid file means that it is loading, even if Pi is ready."""
        async for _ in polling(PICK_UP_SECONDS if may_be_starting else 0):
            if (pid := await asyncio.to_thread(_read, self._folder / LISTENER_FILE)) != "":
                return pid is not None and pid.isdecimal() and psutil.pid_exists(int(pid))
        return False

    async def post(self, prompt: Prompt, submission: Submission) -> None:
        stem = self._folder / secrets.token_hex(8)
        message, reply = stem.with_suffix(".prompt"), stem.with_suffix(".reply")
        content = {"text": prompt.text, "files": prompt.files, "until": time.time() + PICK_UP_SECONDS}
        try:
            async with submission.writing():
                await asyncio.to_thread(self._replace_leftovers, message, json.dumps(content))
            answer = await _wait_for(reply, PICK_UP_SECONDS)
            if answer is None and await asyncio.to_thread(_withdraw, message):
                answer = '{"obstacle": "late"}'
            if (answer := answer or await _wait_for(reply, REPLY_SECONDS)) is None:
                raise unsure(f"{self._label} is not responding.")
        finally:
            await asyncio.to_thread(_withdraw, reply)
        if refusal := json.loads(answer):
            await submission.withdraw()
            raise self._explain(refusal)

    def _replace_leftovers(self, message: Path, content: str) -> None:
        """Write the prompt's file, after deleting any that a killed server or CLI left behind."""
        for path in self._folder.glob("*.*"):
            path.unlink(missing_ok=True)
        write_private(message, content)

    def _explain(self, refusal: dict[str, str]) -> Conflict:
        match refusal:
            case {"obstacle": "draft", "draft": draft}:
                return obstacle_error(BoxContent(draft), self._label)
            case {"obstacle": "shell"}:
                return obstacle_error(BoxContent("!", is_shell=True), self._label)
            case {"obstacle": "view"}:
                return obstacle_error(OtherView(), self._label)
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
