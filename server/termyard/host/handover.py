"""Replaces the host's code in place with `exec`. Its programs stay its children, and its PTYs stay open.

The terminals' state goes through a pipe, so it needs no room on the disk and leaves no screen there.
"""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import NoReturn

from termyard.host.protocol import Command, Message
from termyard.host.terminal import TerminalImage

# This is added to the new host's arguments, with the pipe's descriptor.
FLAG = "--handover"


class HostImage(Message):
    """The pipe has a line with the pid of its writer, one with this, and then one for each `TerminalImage`."""

    lock: int
    listener: int
    last_sequence: int


def exec_successor(command: Command, host: HostImage, terminals: Sequence[TerminalImage]) -> NoReturn:
    """Become the new host. If that can't be started, raise OSError and leave all as it was."""
    reader, writer = os.pipe()
    programs = (each.program for each in terminals if each.program)
    kept = [reader, host.lock, host.listener, *(each.fd for each in programs if each.fd >= 0)]
    try:
        if (child := os.fork()) == 0:
            _write_and_exit(writer, kept, [host, *terminals])
        try:
            for fd in kept:
                os.set_inheritable(fd, True)
            os.execve(command.argv[0], [*command.argv, FLAG.encode(), b"%d" % reader], command.env)
        except OSError:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise
    finally:
        os.close(reader)
        os.close(writer)


def _write_and_exit(pipe: int, unneeded: list[int], lines: list[Message]) -> NoReturn:
    try:
        for fd in unneeded:
            os.close(fd)
        with os.fdopen(pipe, "w") as file:
            file.write(f"{os.getpid()}\n")
            file.writelines(line.model_dump_json() + "\n" for line in lines)
    finally:
        os._exit(0)


class Inheritance:
    """What the previous host has handed over. Creating it blocks until the first line has come."""

    def __init__(self, pipe: int) -> None:
        self._file = os.fdopen(pipe, "rb")
        self._writer = int(self._file.readline())
        self.host = HostImage.model_validate_json(self._file.readline())

    async def terminals(self) -> AsyncIterator[TerminalImage]:
        with self._file:
            while line := await asyncio.to_thread(self._file.readline):
                yield await asyncio.to_thread(TerminalImage.model_validate_json, line)
        with suppress(ChildProcessError):
            await asyncio.to_thread(os.waitpid, self._writer, 0)
