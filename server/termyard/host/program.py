"""Runs a child process on a PTY, with its reader, its writer and its process tree."""

import asyncio
import ctypes
import errno
import os
import resource
import shutil
import signal
import termios
import traceback
from contextlib import suppress

from ptyprocess import PtyProcess

from termyard.host.process_tree import ProcessTree
from termyard.host.protocol import Command, HostError
from termyard.host.pty_io import LastKeystroke, OutputSink, PtyReader, PtyWriter

# Makes Backspace erase a whole character. Python's termios has the name only from 3.13.
IUTF8 = 0x4000

REAP_TRIES, REAP_SECONDS = 200, 0.01

# Read before the host raises its own limit, because programs that use select() break above the usual one.
INHERITED_FILE_LIMIT = resource.getrlimit(resource.RLIMIT_NOFILE)

# `os` has it only from 3.13.
_ptsname = ctypes.CDLL(None).ptsname
_ptsname.restype = ctypes.c_char_p


class ChildProcess:
    def __init__(self, command: Command, cols: int, rows: int) -> None:
        """Fork and exec. This blocks, so call it in a thread."""
        argv = [os.fsdecode(argument) for argument in command.argv]
        host_pid = os.getpid()
        try:
            self._process = PtyProcess.spawn(
                argv, env=command.env, dimensions=(rows, cols), preexec_fn=lambda: _reset_inherited_state(command.cwd)
            )
        except Exception as error:
            if os.getpid() != host_pid:
                os._exit(127)  # ptyprocess lets some errors escape in the fork, which must not become a second host.
            # The frames hold the failed process, whose finalizer sleeps. Free it in this thread.
            traceback.clear_frames(error.__traceback__)
            raise HostError("spawn_failed", f"Could not start {argv[0]}: {_cause_of(error, argv[0])}.") from error
        self._process.delayafterclose = 0
        self.pid: int = self._process.pid
        self.fd: int = self._process.fd
        os.set_blocking(self.fd, False)

    def poll(self) -> int | None:
        """Return the exit code, or None while it runs. Death by a signal gives 128 plus its number."""
        if self._process.isalive():
            return None
        killed_by = self._process.signalstatus
        return int(128 + killed_by if killed_by else self._process.exitstatus)

    async def reap(self) -> None:
        """Wait until the process can be reaped. It can look dead before its last thread has exited."""
        for _ in range(REAP_TRIES):
            if self.poll() is not None:
                return
            await asyncio.sleep(REAP_SECONDS)

    def device(self) -> os.stat_result:
        """Stat the child's end of the PTY."""
        return os.stat(_ptsname(self.fd))  # noqa: PTH116

    def resize(self, cols: int, rows: int) -> None:
        self._process.setwinsize(rows, cols)

    def foreground_group(self) -> int | None:
        with suppress(OSError):
            return os.tcgetpgrp(self.fd) or None
        return None

    def hang_up(self) -> None:
        # `PtyProcess.close` would sleep between the signals that it sends.
        self._process.fileobj.close()
        self._process.closed = True


def _cause_of(error: Exception, program: str) -> str:
    # From the fork, ptyprocess passes on either an error's class or its number.
    is_not_found = isinstance(error, FileNotFoundError) or getattr(error, "errno", None) == errno.ENOENT
    if is_not_found and shutil.which(program):
        return "its folder is gone, or the interpreter in its first line is missing"
    return str(error)


def _reset_inherited_state(cwd: bytes) -> None:
    """Reset the signals and limits inherited from the host. This runs in the fork."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    resource.setrlimit(resource.RLIMIT_NOFILE, INHERITED_FILE_LIMIT)
    modes = termios.tcgetattr(0)
    modes[0] |= IUTF8
    termios.tcsetattr(0, termios.TCSANOW, modes)
    os.chdir(cwd)


class Program:
    """A running child with the reader, writer and process tree of its PTY."""

    def __init__(self, child: ChildProcess, last_key: LastKeystroke, sink: OutputSink) -> None:
        self.child = child
        self.writer = PtyWriter(child.fd)
        self.reader = PtyReader(child.fd, last_key, sink)
        self.tree = ProcessTree(child.pid, child.device())
        self.connected = True

    def disconnect(self) -> bytes:
        """Close the PTY, and return its unread output."""
        if not self.connected:
            return b""
        self.connected = False
        unread = self.reader.close()
        self.writer.close()
        self.tree.device = None
        self.child.hang_up()
        return unread
