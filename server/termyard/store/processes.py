"""Finds the processes that use a data folder: by their locks, or without, if those have been deleted. All blocking."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def is_locked(lock: Path) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def lock_holder(lock: Path, pid: int) -> psutil.Process | None:
    """Return the process with this pid, if it has the lock file open. psutil guards it against pid reuse.

    A pid in a file proves nothing by itself: it may be from another machine, or from before a reboot.
    """
    with suppress(psutil.Error, OSError, ValueError):
        process = psutil.Process(pid)
        try:
            paths = [Path(file.path) for file in process.open_files()]
        except psutil.AccessDenied:  # This happens when Python has been given the right to listen on port 443.
            is_ours = process.uids().real == os.getuid() and any("termyard" in word for word in process.cmdline())
            return process if is_ours else None
        if any(path.name == lock.name and path.samefile(lock) for path in paths):
            return process
    return None


def process_in(lock: Path) -> psutil.Process | None:
    """Return the process that holds a lock and has written its pid into it."""
    with suppress(OSError, ValueError):
        return lock_holder(lock, int(lock.read_text()))
    return None


def find_server(lock: Path, socket: Path) -> psutil.Process | None:
    """Find a server by its socket or its lock. The kernel remembers their paths after the files are deleted."""
    for process, argv in _own_processes():
        if "serve" in argv and any("termyard" in word for word in argv) and _sees_our_files(process):
            with suppress(psutil.Error, OSError):
                # On Linux, psutil gives no path for a socket if that has a space in it.
                is_bound = any(str(each.laddr) == str(socket) for each in process.net_connections("unix"))
                if is_bound or f"{lock} (deleted)" in map(os.path.realpath, Path(f"/proc/{process.pid}/fd").glob("*")):
                    return process
    return None


def find_hosts(folder: Path) -> list[psutil.Process]:
    """Find the PTY hosts of a folder by their arguments."""
    found = []
    for process, argv in _own_processes():
        # A host that is still starting, or a program that it is forking, leads no session.
        with suppress(OSError):
            is_host = argv[2:5] == ["-m", "termyard.host", str(folder)] and os.getsid(process.pid) == process.pid
            if is_host and _sees_our_files(process):
                found.append(process)
    return found


def find_session_leaders(sessions: Path) -> list[psutil.Process]:
    """Find the first process of each terminal that has the variables of a session in this folder."""
    found = []
    for process, _ in _own_processes():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == process.pid and has_terminal(process) and _sees_our_files(process):
                file = Path(process.environ().get("TERMYARD_SESSION_FILE", ""))
                found += [process] if file.is_relative_to(sessions) else []
    return found


def has_terminal(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.terminal() is not None
    return False


def _own_processes() -> Iterator[tuple[psutil.Process, list[str]]]:
    for process in psutil.process_iter(["cmdline", "uids"]):
        if (uids := process.info["uids"]) and uids.real == os.getuid():
            yield process, process.info["cmdline"] or []


def _sees_our_files(process: psutil.Process) -> bool:
    """Whether a path means to a process what it means to us. A container can have a folder with the same path."""
    try:
        return Path(f"/proc/{process.pid}/root").samefile("/")
    except OSError:  # macOS has neither /proc nor containers.
        return True
