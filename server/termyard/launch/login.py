"""The environment that the user's login shell ends up with. Version managers put agents on the PATH only there."""

import asyncio
import logging
import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from termyard.launch.capture import capture_until
from termyard.launch.environment import ENCLOSING_SHELL, Environment

log = logging.getLogger(__name__)

# Interactive first, since most version managers load from the rc file. If that hangs, the profile alone.
ATTEMPTS = ((("-l", "-i"), 5.0), (("-l",), 2.0))
RETRY_SECONDS = 60
# The one command that we give a shell. It is constant, and reads the same in sh, zsh and fish.
PRINT_ENVIRONMENT = 'printf %s "$TERMYARD_START"; /usr/bin/env -0; printf %s%s "$TERMYARD_START" end'


@dataclass(frozen=True)
class Login:
    env: Environment
    # False when the rc files could not be read. A command that is not found may then be installed all the same.
    complete: bool


class LoginShell:
    """Asks the shell once. A failure is not remembered for long."""

    def __init__(self, start: Environment) -> None:
        self.start = start
        self._reading = asyncio.Lock()
        self._login: Login | None = None
        self._retry_at = 0.0

    async def login(self) -> Login:
        async with self._reading:
            if self._login is None or not (self._login.complete or time.monotonic() < self._retry_at):
                self._login = await self._read()
                self._retry_at = time.monotonic() + RETRY_SECONDS
            return self._login

    def forget(self) -> None:
        self._login = None

    async def _read(self) -> Login:
        for attempt, (flags, seconds) in enumerate(ATTEMPTS):
            with suppress(OSError):  # TimeoutError is one.
                if env := await self._ask(flags, seconds):
                    return Login(env, complete=attempt == 0)
            log.warning("`%s %s` did not give its environment in %g s.", self.start["SHELL"], " ".join(flags), seconds)
        return Login(self.start, complete=False)

    async def _ask(self, flags: tuple[str, ...], seconds: float) -> Environment | None:
        mark = secrets.token_hex(8)
        argv = [self.start["SHELL"], *flags, "-c", PRINT_ENVIRONMENT]
        output = await capture_until(argv, self.start | {"TERMYARD_START": mark}, f"{mark}end".encode(), seconds)
        listing, ended, _ = os.fsdecode(output).partition(mark)[2].partition(f"{mark}end")
        if not ended:
            return None
        entries = (entry.partition("=") for entry in listing.split("\0"))
        env = {name: value for name, _, value in entries if name and name not in {*ENCLOSING_SHELL, "TERMYARD_START"}}
        # A profile may set PATH afresh, as Debian's does. What the server was started with stays reachable.
        folders = [*env.get("PATH", "").split(os.pathsep), *self.start["PATH"].split(os.pathsep)]
        return env | {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}
