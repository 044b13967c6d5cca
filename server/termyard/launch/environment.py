"""Builds an agent's environment from the user's login shell, without the server's own variables."""

import asyncio
import logging
import os
import pwd
import re
import secrets
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.registry import known_backends
from termyard.launch.capture import capture

Environment = dict[str, str]

SERVER_RUNTIME = {"VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "PYTHONPATH", "PYTHONHOME", "__PYVENV_LAUNCHER__", "PORT", "PS1"}
LAUNCHERS = {
    *("MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS", "MAKE_TERMOUT", "MAKE_TERMERR"),
    *("INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "NOTIFY_SOCKET"),
}
ENCLOSING_SHELL = {"SHLVL", "PWD", "OLDPWD", "_", "COLUMNS", "LINES"}
ENCLOSING_TERMINAL = {"TMUX", "TMUX_PANE", "STY", "TERMINFO", "TERMCAP", "VTE_VERSION", "WT_SESSION", "WINDOWID"}
DROPPED = SERVER_RUNTIME | LAUNCHERS | ENCLOSING_SHELL | ENCLOSING_TERMINAL
DROPPED_PREFIXES = ("TERMYARD_", "TERM_", "LC_TERMINAL", "ZELLIJ", "KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_")

TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "termyard"}
UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"

log = logging.getLogger(__name__)

# Most version managers load from the rc file, so try an interactive shell first. If it hangs, use the profile.
ATTEMPTS = ((("-l", "-i"), 5.0), (("-l",), 2.0))
RETRY_SECONDS = 60
SYSTEM_FOLDER = re.compile(r"(/usr(/local)?)?/s?bin")
# This is the only command that we give a shell. It is constant, and works in sh, zsh and fish.
PRINT_ENVIRONMENT = 'printf %s "$TERMYARD_START"; /usr/bin/env -0; printf %s%s "$TERMYARD_START" end'


def user_environment(server: Mapping[str, str]) -> Environment:
    """Strip the server's variables. Any that the user's rc files set come back through them."""
    dropped = DROPPED | session_markers()
    env = {name: value for name, value in server.items() if not (name in dropped or name.startswith(DROPPED_PREFIXES))}
    virtualenvs = [server.get("VIRTUAL_ENV"), _virtualenv()]
    ours = {Path(folder, "bin") for folder in virtualenvs if folder}
    path = [folder for folder in env.get("PATH", "").split(os.pathsep) if folder and Path(folder) not in ours]
    env["PATH"] = os.pathsep.join(path) or os.defpath
    if not (env.get("LANG") or env.get("LC_ALL")):
        env["LANG"] = UTF8_LOCALE
    return _from_passwd() | env


def in_current_terminal(planned: Environment, current: Mapping[str, str], keep: Mapping[str, str]) -> Environment:
    """Adapt a planned environment for `termyard run`, keeping the current terminal and virtualenv."""
    ours = _virtualenv()
    inherited = {
        name: value
        for name, value in current.items()
        if (name in DROPPED - LAUNCHERS or name.startswith(DROPPED_PREFIXES)) and not name.startswith("TERMYARD_")
    }
    if inherited.get("VIRTUAL_ENV") == ours:
        inherited = {name: value for name, value in inherited.items() if not name.startswith("VIRTUAL_ENV")}
    elif project := inherited.get("VIRTUAL_ENV"):
        inherited["PATH"] = f"{Path(project, 'bin')}{os.pathsep}{planned['PATH']}"
    return planned | inherited | dict(keep.items() & planned.items())


def _virtualenv() -> str | None:
    return sys.prefix if sys.prefix != sys.base_prefix else None


def session_markers() -> set[str]:
    return {marker for backend in known_backends().values() for marker in backend.session_markers}


def _from_passwd() -> Environment:
    try:
        user = pwd.getpwuid(os.getuid())
    except KeyError:  # A container may run us under an id that has no entry.
        return {"HOME": "/", "SHELL": "/bin/sh"}
    return {"HOME": user.pw_dir, "SHELL": user.pw_shell or "/bin/sh", "USER": user.pw_name, "LOGNAME": user.pw_name}


@dataclass(frozen=True)
class LoginEnvironment:
    env: Environment
    # False if the rc files could not be read, so PATH may be incomplete.
    complete: bool


class LoginShell:
    """Reads the login shell's environment once, and retries in the background after a failure."""

    def __init__(self) -> None:
        self.base_env = user_environment(os.environ)
        self.initial = self.latest = LoginEnvironment(self.base_env, complete=True)
        self._first: asyncio.Task[None] | None = None
        self._reading: asyncio.Task[None] | None = None
        self._retry_at = 0.0

    async def login(self) -> LoginEnvironment:
        if self._first is None:
            self._first = self._reading = asyncio.create_task(self._refresh())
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
            self._reading = asyncio.create_task(self._refresh())

    async def _refresh(self) -> None:
        self.latest = await self._read()
        self._retry_at = time.monotonic() + RETRY_SECONDS

    async def _read(self) -> LoginEnvironment:
        for attempt, (flags, seconds) in enumerate(ATTEMPTS):
            with suppress(OSError):
                if env := await self._run_shell(flags, seconds):
                    return LoginEnvironment(env, complete=attempt == 0)
            log.warning(
                "`%s %s` did not give its environment in %g s.", self.base_env["SHELL"], " ".join(flags), seconds
            )
        return LoginEnvironment(self.base_env, complete=False)

    async def _run_shell(self, flags: tuple[str, ...], seconds: float) -> Environment | None:
        mark = secrets.token_hex(8)
        argv = [self.base_env["SHELL"], *flags, "-c", PRINT_ENVIRONMENT]
        env = self.base_env | {"TERMYARD_START": mark}
        run = await capture(argv, env, seconds=seconds, is_answered=lambda stdout: f"{mark}end".encode() in stdout)
        listing, ended, _ = os.fsdecode(bytes(run.stdout)).partition(mark)[2].partition(f"{mark}end")
        if not ended:
            return None
        entries = (entry.partition("=") for entry in listing.split("\0"))
        env = {name: value for name, _, value in entries if name and not name.startswith("TERMYARD_")}
        env = {name: value for name, value in env.items() if name not in ENCLOSING_SHELL}
        return env | {"PATH": _restore_path(env.get("PATH", ""), self.base_env["PATH"])}


def _restore_path(login_path: str, start_path: str) -> str:
    """Restore the PATH entries that a profile dropped, as Debian's does, ahead of the system's."""
    folders = login_path.split(os.pathsep)
    lost = [folder for folder in start_path.split(os.pathsep) if folder not in folders]
    system = next((index for index, folder in enumerate(folders) if SYSTEM_FOLDER.fullmatch(folder)), len(folders))
    folders[system:system] = [folder for folder in lost if not SYSTEM_FOLDER.fullmatch(folder)]
    return os.pathsep.join(dict.fromkeys(filter(None, [*folders, *lost])))
