"""The environment that the user's login shell ends up with. Version managers put agents on the PATH only there."""

import asyncio
import logging
import os
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from termyard.launch.capture import capture
from termyard.launch.environment import ENCLOSING_SHELL, Environment, user_environment

log = logging.getLogger(__name__)

# Interactive first, since most version managers load from the rc file. If that hangs, the profile alone.
ATTEMPTS = ((("-l", "-i"), 5.0), (("-l",), 2.0))
RETRY_SECONDS = 60
SYSTEM_FOLDER = re.compile(r"(/usr(/local)?)?/s?bin")
# The one command that we give a shell. It is constant, and reads the same in sh, zsh and fish.
PRINT_ENVIRONMENT = 'printf %s "$TERMYARD_START"; /usr/bin/env -0; printf %s%s "$TERMYARD_START" end'


@dataclass(frozen=True)
class Login:
    env: Environment
    # False when the rc files could not be read. A command that is not found may then be installed all the same.
    complete: bool


class LoginShell:
    """Asks the shell once. After a failure it asks again now and then, without making anyone wait."""

    def __init__(self) -> None:
        self.start = user_environment(os.environ)
        self.unread = self.latest = Login(self.start, complete=True)
        self._first: asyncio.Task[None] | None = None
        self._reading: asyncio.Task[None] | None = None
        self._retry_at = 0.0

    async def login(self) -> Login:
        if self._first is None:
            self._first = self._reading = asyncio.create_task(self._renew())
        elif time.monotonic() > self._retry_at:
            self._retry()
        await asyncio.shield(self._first)
        return self.latest

    async def retry_now(self) -> None:
        self._retry()
        if self._reading:
            await asyncio.shield(self._reading)

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])

    def _retry(self) -> None:
        if not self.latest.complete and self._reading and self._reading.done():
            self._reading = asyncio.create_task(self._renew())

    async def _renew(self) -> None:
        self.latest = await self._read()
        self._retry_at = time.monotonic() + RETRY_SECONDS

    async def _read(self) -> Login:
        for attempt, (flags, seconds) in enumerate(ATTEMPTS):
            with suppress(OSError):
                if env := await self._ask(flags, seconds):
                    return Login(env, complete=attempt == 0)
            log.warning("`%s %s` did not give its environment in %g s.", self.start["SHELL"], " ".join(flags), seconds)
        return Login(self.start, complete=False)

    async def _ask(self, flags: tuple[str, ...], seconds: float) -> Environment | None:
        mark = secrets.token_hex(8)
        argv = [self.start["SHELL"], *flags, "-c", PRINT_ENVIRONMENT]
        env = self.start | {"TERMYARD_START": mark}
        run = await capture(argv, env, seconds=seconds, is_answered=lambda stdout: f"{mark}end".encode() in stdout)
        listing, ended, _ = os.fsdecode(bytes(run.stdout)).partition(mark)[2].partition(f"{mark}end")
        if not ended:
            return None
        entries = (entry.partition("=") for entry in listing.split("\0"))
        env = {name: value for name, _, value in entries if name and not name.startswith("TERMYARD_")}
        env = {name: value for name, value in env.items() if name not in ENCLOSING_SHELL}
        return env | {"PATH": _with_lost_folders(env.get("PATH", ""), self.start["PATH"])}


def _with_lost_folders(login_path: str, start_path: str) -> str:
    """A profile may set PATH afresh, as Debian's does. What the server was started with still beats the system's."""
    folders = login_path.split(os.pathsep)
    lost = [folder for folder in start_path.split(os.pathsep) if folder not in folders]
    system = next((index for index, folder in enumerate(folders) if SYSTEM_FOLDER.fullmatch(folder)), len(folders))
    folders[system:system] = [folder for folder in lost if not SYSTEM_FOLDER.fullmatch(folder)]
    return os.pathsep.join(dict.fromkeys(filter(None, [*folders, *lost])))
