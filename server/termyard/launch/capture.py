"""Runs a program and captures its output, with limits on time and size."""

import asyncio
import os
import signal
import subprocess
import tty
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import cast

import psutil

MAX_OUTPUT_BYTES = 1024 * 1024
READ_BYTES = 64 * 1024
# The time to drain the pipes after an exit. A surviving child may hold them open for ever.
DRAIN_SECONDS = 0.5


class EndReason(Enum):
    EXITED = auto()
    ANSWERED = auto()
    TIMED_OUT = auto()
    OVERFLOWED = auto()


@dataclass
class Capture:
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    end_reason: EndReason = EndReason.TIMED_OUT
    exit_code: int | None = None


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, is_answered: Callable[[bytearray], bool] | None, max_bytes: int) -> None:
        self.capture = Capture()
        self.ended, self.exited = asyncio.Event(), asyncio.Event()
        self._is_answered = is_answered
        self._max_bytes = max_bytes
        self._loop = asyncio.get_running_loop()
        self._pipes: set[int] = set()

    @contextmanager
    def pipe_into(self, output: bytearray, *, is_terminal: bool = False) -> Iterator[int]:
        """Yield a pipe's write end. uvloop's pipes are sockets, which a script can't open as /dev/stderr."""
        pipe, write_end = os.openpty() if is_terminal else os.pipe()
        if is_terminal:
            tty.setraw(write_end)
        self._pipes.add(pipe)
        self._loop.add_reader(pipe, self._read, pipe, output)
        try:
            yield write_end
        finally:
            os.close(write_end)

    def process_exited(self) -> None:
        self.exited.set()
        self._loop.call_later(DRAIN_SECONDS if self._pipes else 0, self._end, EndReason.EXITED)

    def close(self) -> None:
        for pipe in list(self._pipes):
            self._close_pipe(pipe)

    def _read(self, pipe: int, output: bytearray) -> None:
        data = b""
        with suppress(OSError):  # On Linux, a terminal ends with an error.
            data = os.read(pipe, READ_BYTES)
        if not data:
            self._close_pipe(pipe)
            if self.exited.is_set() and not self._pipes:
                self._end(EndReason.EXITED)
        elif not self.ended.is_set():
            output += data
            if len(self.capture.stdout) + len(self.capture.stderr) > self._max_bytes:
                self._end(EndReason.OVERFLOWED)
            elif output is self.capture.stdout and self._is_answered and self._is_answered(output):
                self._end(EndReason.ANSWERED)

    def _close_pipe(self, pipe: int) -> None:
        self._pipes.remove(pipe)
        self._loop.remove_reader(pipe)
        os.close(pipe)

    def _end(self, end_reason: EndReason) -> None:
        if not self.ended.is_set():
            self.capture.end_reason = end_reason
            self.ended.set()


async def capture(
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    seconds: float,
    cwd: Path = Path("/"),
    requests: bytes = b"",
    ends_input: bool = False,
    to_terminal: bool = False,
    is_answered: Callable[[bytearray], bool] | None = None,
    max_bytes: int = MAX_OUTPUT_BYTES,
) -> Capture:
    """Run a program, then kill it and its children. Raise OSError if it can't start.

    Its input stays open after `requests`, unless `ends_input`. With `to_terminal`, its stdout is a terminal.
    """
    with closing(_Collector(is_answered, max_bytes)) as collector:
        run = collector.capture
        with (
            collector.pipe_into(run.stdout, is_terminal=to_terminal) as stdout,
            collector.pipe_into(run.stderr) as stderr,
        ):
            spawn = asyncio.get_running_loop().subprocess_exec(
                lambda: collector,
                *argv,
                env=dict(env),
                cwd=cwd,
                stdin=subprocess.PIPE if requests else subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                # Without a controlling terminal, it can't prompt the user or take over the server's.
                start_new_session=True,
            )
            try:
                process, _ = await asyncio.shield(starting := asyncio.create_task(spawn))
            except asyncio.CancelledError:  # A spawn that is cancelled kills the program, but leaves its children.
                with suppress(OSError):
                    await _stop((await starting)[0], collector)
                raise
        try:
            if requests and not (stdin := cast(asyncio.WriteTransport, process.get_pipe_transport(0))).is_closing():
                stdin.write(requests)
                if ends_input:
                    stdin.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await collector.ended.wait()
            run.exit_code = process.get_returncode()
            collector.ended.set()
            return run
        finally:
            await _stop(process, collector)


async def _stop(process: asyncio.SubprocessTransport, collector: _Collector) -> None:
    await asyncio.to_thread(_kill_tree, process.get_pid(), is_reaped=collector.exited.is_set())
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_SECONDS):
            await collector.exited.wait()
    process.close()


def kill_group(leader: int, *, is_reaped: bool) -> None:
    """Kill a child's process group, unless its pid has been reused, which proves that the group is gone."""
    if not (is_reaped and psutil.pid_exists(leader)):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _kill_tree(leader: int, *, is_reaped: bool) -> None:
    descendants = []
    with suppress(psutil.Error):
        descendants = [] if is_reaped else psutil.Process(leader).children(recursive=True)
    kill_group(leader, is_reaped=is_reaped)
    for process in descendants:  # Some start a process group of their own.
        with suppress(psutil.Error):
            process.kill()
