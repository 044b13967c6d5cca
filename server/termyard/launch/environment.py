"""Keeps the environment that the user's shell has at home and in each folder, until a file that decides it changes."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import psutil

from termyard.launch.shell_reader import read_folder, read_profile
from termyard.launch.variables import user_environment
from termyard.launch.watched_files import Stamps, have_changed, stamp_dependencies, stamp_inputs
from termyard.model.errors import Unavailable

Environment = dict[str, str]

TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "termyard"}

log = logging.getLogger(__name__)

READ_SECONDS = 20
# If the rc files take longer, agents are listed by the profile alone until they finish.
RC_WAIT_SECONDS, PROFILE_SECONDS = 5, 2
RETRY_SECONDS = 60
# Not everything comes from a file. An rc file may fetch a token that expires.
MAX_AGE_SECONDS = 600
MAX_FOLDERS = 64
READS_AT_ONCE = 4


@dataclass(frozen=True)
class LoginEnvironment:
    env: Environment
    # False if the rc files could not be read, so PATH may be incomplete.
    complete: bool


@dataclass(frozen=True)
class Reading:
    env: Environment
    stamps: Stamps
    started_at: float


class LoginShell:
    """Runs the user's shell when an environment is needed and none is cached."""

    def __init__(self) -> None:
        self.base_env = user_environment(os.environ)
        self.initial = self.latest = LoginEnvironment(self.base_env, complete=True)
        self._home = Path(self.base_env["HOME"])
        self._home_stamps: Stamps = {}
        self._reading: asyncio.Task[None] | None = None
        self._has_login = asyncio.Event()
        self._retry_at = 0.0
        self._has_failed = False
        self._folders: dict[Path, Reading] = {}
        self._locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()
        self._slots = asyncio.Semaphore(READS_AT_ONCE)

    async def login(self) -> LoginEnvironment:
        """Return the environment at home, as it was last read. A failure is retried in the background."""
        is_due = not self.latest.complete and time.monotonic() > self._retry_at
        if self._reading is None or (is_due and self._reading.done()):
            self._reading = asyncio.create_task(self._read_login())
        await self._has_login.wait()
        return self.latest

    async def current_login(self) -> LoginEnvironment:
        """Return the environment at home, and read it again first if the rc files have changed."""
        await self.login()
        stamps = self._home_stamps
        if await asyncio.to_thread(have_changed, stamps) and stamps is self._home_stamps:
            self._discard_login()
        return await self.login()

    async def in_folder(self, folder: Path, max_age: float = MAX_AGE_SECONDS) -> Environment:
        """Return the environment that the user would have after a `cd` to this folder."""
        oldest = time.monotonic() - max_age
        if not (login := await self._finished_login()).complete:
            return login.env
        async with self._locks.setdefault(folder, asyncio.Lock()):
            last = self._folders.get(folder)
            if last and last.started_at > oldest and not await asyncio.to_thread(have_changed, last.stamps):
                return last.env
            try:
                async with self._slots:
                    reading = await self._read(folder, await asyncio.to_thread(stamp_inputs, folder, login.env))
            except TimeoutError:
                # Without the folder's variables, the agent might use the wrong tools or bill the wrong key.
                raise Unavailable(
                    f"Your shell took over {READ_SECONDS} s to load the environment of {folder}. "
                    "Open a shell there to see what it waits for, and then try again.",
                    code="environment_timeout",
                ) from None
            return reading.env if reading else login.env

    def forget(self, folder: Path) -> None:
        self._folders.pop(folder, None)

    async def retry_now(self) -> None:
        """Forget every environment, and read the one at home again."""
        self._folders.clear()
        self._discard_login()
        await self.login()

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])
            self._has_login.set()

    async def _finished_login(self) -> LoginEnvironment:
        """Wait for rc files that are slow, but not again for those that have failed."""
        while not (login := await self.current_login()).complete:
            if self._has_failed or not self._reading or self._reading.done():
                break
            await asyncio.wait([self._reading])
        return login

    def _discard_login(self) -> None:
        if self._reading and self._has_login.is_set():
            self._reading.cancel()
            self._reading, self._has_failed = None, False
            self._has_login.clear()

    async def _read_login(self) -> None:
        stamps = await asyncio.to_thread(stamp_inputs, self._home, self.latest.env)
        self._home_stamps = stamps
        full = asyncio.create_task(self._read_home(stamps))
        try:
            await asyncio.wait([full], timeout=RC_WAIT_SECONDS)
            if not (full.done() and full.result()):
                log.warning("%s did not give its environment in %g s.", self.base_env["SHELL"], RC_WAIT_SECONDS)
                env = await read_profile(self._start_env(), PROFILE_SECONDS)
                self.latest = LoginEnvironment(env or self.base_env, complete=False)
                self._has_login.set()
            if reading := await full:
                self.latest, self._home_stamps = LoginEnvironment(reading.env, complete=True), reading.stamps
            self._has_failed = reading is None
        finally:
            if self._reading is asyncio.current_task():  # Otherwise it has been discarded, and another answers.
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._has_login.set()
            full.cancel()
            await asyncio.wait([full])

    async def _read_home(self, stamps: Stamps) -> Reading | None:
        with suppress(TimeoutError):
            return await self._read(self._home, stamps)
        return None

    async def _read(self, folder: Path, inputs: Stamps) -> Reading | None:
        started_at = time.monotonic()
        self.forget(folder)
        if not (env := await read_folder(self._start_env(), folder, READ_SECONDS)):
            return None
        stamps = await asyncio.to_thread(stamp_dependencies, env) | inputs
        reading = self._folders[folder] = Reading(env, stamps, started_at)
        if len(self._folders) > MAX_FOLDERS:
            del self._folders[next(iter(self._folders))]
        return reading

    def _start_env(self) -> Environment:
        """Pass on an ssh-agent that the rc files started, so that they need not start one each time."""
        last = self.latest.env
        pid = last.get("SSH_AGENT_PID", "")
        names = ("SSH_AGENT_PID", "SSH_AUTH_SOCK") if pid.isdecimal() and psutil.pid_exists(int(pid)) else ()
        return self.base_env | TERMINAL | {name: last[name] for name in names if name in last}
