"""Reads from the system's processes what a terminal has in the foreground, and which folder its shell is in."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

from termyard.launch.folders import printable

SHELL_NAME = re.compile(r"-?(.*/)?((ba|da|a|z|k|mk|ok|ya|c|tc)?sh|fish|nu|elvish|xonsh|pwsh)(-?[\d.]+)?")
# These flags take no value, and give a shell nothing to run.
INTERACTIVE_FLAG = re.compile(r"-[a-bd-z]+|--[a-z-]+")
START_UP_FLAGS = ("--rcfile", "--init-file", "--init-command")
PROC = Path("/proc")
PS_SECONDS = 2


@dataclass(frozen=True)
class Job:
    group: int
    # Its arguments are left out, since they hold the values of variables that the screen never showed.
    program: str
    started_at: float


@dataclass(frozen=True)
class Foreground:
    folder: str | None
    job: Job | None = None
    # Without a job and without this, the terminal runs something that we can't see into, such as tmux.
    is_shell: bool = False


def is_interactive_shell(argv: list[str]) -> bool:
    flags = (each for before, each in pairwise(argv) if before not in START_UP_FLAGS)
    return bool(argv and SHELL_NAME.fullmatch(argv[0]) and all(map(INTERACTIVE_FLAG.fullmatch, flags)))


def read_foreground(pid: int) -> Foreground | None:
    """Look at the terminal whose first process is `pid`. Return None if that fails, as when a job ends. Blocking."""
    with suppress(psutil.Error, OSError, ValueError, subprocess.SubprocessError):
        first, group = psutil.Process(pid), _foreground_group(pid)
        if group == pid:
            argv = first.cmdline()
            is_starting = not argv or argv[0] == "/usr/bin/env"
            return None if is_starting else Foreground(folder_of(pid), is_shell=is_interactive_shell(argv))
        leader = psutil.Process(group) if psutil.pid_exists(group) else _member_of(group, first)
        if leader is None:
            return None
        # A subshell looks like a nested shell, but runs its commands in its own group.
        if program := _member_of(group, leader) if is_interactive_shell(leader.cmdline()) else leader:
            return Foreground(folder_of(leader.ppid()), Job(group, program.name(), program.create_time()))
        return Foreground(folder_of(leader.pid), is_shell=True)
    return None


def folder_of(pid: int) -> str | None:
    """Return a process's folder, unless it is another user's or can't be stored. Blocking."""
    with suppress(psutil.Error, OSError):
        folder = psutil.Process(pid).cwd()
        return folder if folder and printable(folder) == folder else None
    return None


def spelled_from(start: str, folder: str) -> str:
    """Spell a real path by way of the shell's first folder or of home, either of which may be a symlink. Blocking."""
    for base in (Path(start), Path.home()):
        with suppress(ValueError):
            return str(base / Path(folder).relative_to(os.path.realpath(base)))
    return folder


def _foreground_group(pid: int) -> int:
    if (PROC / "self" / "stat").exists():
        return int((PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].split()[5])
    return int(subprocess.check_output(["/bin/ps", "-o", "tpgid=", "-p", str(pid)], timeout=PS_SECONDS))


def _member_of(group: int, ancestor: psutil.Process) -> psutil.Process | None:
    for child in ancestor.children(recursive=True):
        with suppress(OSError):
            if os.getpgid(child.pid) == group:
                return child
    return None
