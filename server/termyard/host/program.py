"""Runs a program on a PTY, with its reader, its writer and its process tree."""

import asyncio
import ctypes
import errno
import os
import shutil
import signal
import termios
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from ptyprocess import PtyProcess

from termyard.host import open_files
from termyard.host.context import HostContext
from termyard.host.process_tree import FileId, ProcessTree, file_id, find_process, is_alive
from termyard.host.protocol import Command, HostError, Message
from termyard.host.pty_io import OutputSink, PtyReader, PtyWriter

# Makes Backspace erase a whole character. Python's termios has the name only from 3.13.
IUTF8 = 0x4000

REAP_TRIES, REAP_SECONDS = 200, 0.01
# A program that reads its size late would miss a shorter change.
REDRAW_SECONDS = 0.3
CLOSED = -1

# `os` has it only from 3.13.
_ptsname = ctypes.CDLL(None).ptsname
_ptsname.restype = ctypes.c_char_p


class PtyLeader:
    """The first process of a terminal, with the host's end of its PTY.

    One that is adopted was started by a host that has died. Only a parent learns an exit code, so its code is unknown.
    """

    def __init__(self, pid: int, fd: int, *, is_adopted: bool = False) -> None:
        self.pid, self.fd, self.is_adopted = pid, fd, is_adopted
        # Death by a signal gives 128 plus its number.
        self.exit_code: int | None = None
        # A PTY has a foreground group for as long as its leader lives, so this pid has not been reused.
        self._adopted = find_process(pid) if is_adopted and self.foreground_group() else None

    @classmethod
    def spawn(cls, command: Command, cols: int, rows: int, file_limit: int) -> Self:
        """Fork and exec. This blocks, so call it in a thread."""
        argv = [os.fsdecode(argument) for argument in command.argv]
        host_pid = os.getpid()
        try:
            process = PtyProcess.spawn(
                argv,
                env=command.env,
                dimensions=(rows, cols),
                preexec_fn=lambda: _reset_inherited_state(command.cwd, file_limit),
            )
        except Exception as error:
            if os.getpid() != host_pid:
                os._exit(127)  # ptyprocess lets some errors escape in the fork, which must not become a second host.
            # The frames hold the failed process, whose finalizer sleeps. Free it in this thread.
            traceback.clear_frames(error.__traceback__)
            raise HostError("spawn_failed", f"Could not start {argv[0]}: {_cause_of(error, argv[0])}.") from error
        with process.fileobj:
            process.closed = True  # Its finalizer would end the program.
            os.set_blocking(process.fd, False)
            return cls(process.pid, os.dup(process.fd))

    def has_exited(self) -> bool:
        if self.is_adopted:
            return not self._adopted or (self.foreground_group() is None and not is_alive(self._adopted))
        if self.exit_code is None and (found := os.waitpid(self.pid, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(found[1])
            self.exit_code = code if code >= 0 else 128 - code
        return self.exit_code is not None

    async def reap(self) -> None:
        """Wait until the process can be reaped. It can look dead before its last thread has exited."""
        for _ in range(REAP_TRIES):
            if self.has_exited():
                return
            await asyncio.sleep(REAP_SECONDS)

    async def kill(self) -> None:
        """End a program that has only just started."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.hang_up()
        await self.reap()

    def device(self) -> FileId | None:
        """Identify the program's end of the PTY."""
        with suppress(OSError):
            return file_id(_ptsname(self.fd) or b"")
        return None

    def resize(self, cols: int, rows: int) -> None:
        with suppress(termios.error, ValueError):  # The PTY may be closed.
            termios.tcsetwinsize(self.fd, (rows, cols))

    def foreground_group(self) -> int | None:
        with suppress(OSError):
            return os.tcgetpgrp(self.fd) or None
        return None

    def hang_up(self) -> None:
        os.close(self.fd)
        self.fd = CLOSED


def _cause_of(error: Exception, program: str) -> str:
    # From the fork, ptyprocess passes on either an error's class or its number.
    is_not_found = isinstance(error, FileNotFoundError) or getattr(error, "errno", None) == errno.ENOENT
    if is_not_found and shutil.which(program):
        return "its folder is gone, or the interpreter in its first line is missing"
    if "out of pty devices" in str(error):  # Python's `pty` hides the cause.
        return "the system has no terminal left, so close some. Its limit is `kernel.pty.max`, or `kern.tty.ptmx_max`"
    return str(error)


def _reset_inherited_state(cwd: bytes, file_limit: int) -> None:
    """Reset the signals and limits inherited from the host. This runs in the fork."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    open_files.set_limit(file_limit)
    modes = termios.tcgetattr(0)
    modes[0] |= IUTF8
    termios.tcsetattr(0, termios.TCSANOW, modes)
    os.chdir(cwd)


class ProgramImage(Message):
    """A program as one host hands it to the next."""

    pid: int
    fd: int
    is_adopted: bool
    exit_code: int | None
    unread_input: bytes
    # The rest of its tree, if it has exited.
    leftovers: list[int]


class Program:
    """A terminal's leader with the reader, writer and process tree of its PTY."""

    def __init__(
        self, leader: PtyLeader, context: HostContext, sink: OutputSink, on_hang_up: Callable[[], None]
    ) -> None:
        self.leader = leader
        self.tree = ProcessTree(leader.pid, leader.device(), context.scanner)
        self._on_hang_up = on_hang_up
        # Its exit has been noticed, or it is being ended.
        self.is_exiting = not self.is_connected
        self.is_ended = False
        self.tree.leader_is_gone = self.is_exiting or (leader.is_adopted and leader.has_exited())
        if not self.tree.leader_is_gone:
            context.scanner.skipped_sessions.add(leader.pid)  # Until its own tree is scanned.
        if self.is_connected:
            self.writer = PtyWriter(leader.fd)
            self.reader = PtyReader(leader.fd, context.last_key, sink)

    @property
    def is_connected(self) -> bool:
        return self.leader.fd != CLOSED

    def disconnect(self) -> bytes:
        """Close the PTY, and return its unread output."""
        if not self.is_connected:
            return b""
        unread = self.reader.close()
        self.writer.close()
        self.tree.device = None
        self.leader.hang_up()
        self._on_hang_up()
        return unread

    async def end(self) -> None:
        """Terminate the whole tree."""
        self.is_exiting = self.is_ended = True
        await self.tree.scan()
        self.disconnect()
        await self.tree.end()
        self.tree.leader_is_gone = True
        await self.leader.reap()

    async def make_redraw(self, size: Callable[[], tuple[int, int]]) -> None:
        """Take a row from the PTY for a moment. Most programs ignore a SIGWINCH that leaves their size as it was.

        With a column less, a shell would miscount the rows of a long line, and erase output above it.
        """
        cols, rows = size()
        self.leader.resize(cols, rows - 1)
        await asyncio.sleep(REDRAW_SECONDS)
        self.leader.resize(*size())

    def image(self) -> ProgramImage:
        leader = self.leader
        return ProgramImage(
            pid=leader.pid,
            fd=leader.fd,
            is_adopted=leader.is_adopted,
            exit_code=leader.exit_code,
            unread_input=self.writer.queued if self.is_connected else b"",
            leftovers=[each.pid for each in self.tree.members if is_alive(each)],
        )

    def take_over(self, image: ProgramImage) -> None:
        self.leader.exit_code = image.exit_code
        self.tree.members = set(filter(None, map(find_process, image.leftovers)))
        if image.unread_input:
            self.writer.write(image.unread_input)
