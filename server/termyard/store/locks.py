"""Who holds a lock file. A pid in a file proves nothing: it may be of another machine, or of before a reboot."""

import fcntl
import os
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


def holder(lock: Path, pid: int) -> psutil.Process | None:
    """The process with that pid, only if it has the lock file open. The result notices if its pid is reused."""
    with suppress(psutil.Error, OSError, ValueError):
        process = psutil.Process(pid)
        try:
            paths = [Path(file.path) for file in process.open_files()]
        except psutil.AccessDenied:  # As when Python has been given the right to listen on port 443.
            is_ours = process.uids().real == os.getuid() and any("termyard" in word for word in process.cmdline())
            return process if is_ours else None
        if any(path.name == lock.name and path.samefile(lock) for path in paths):
            return process
    return None
