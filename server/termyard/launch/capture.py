"""Running a program that may hang, flood or leave children behind, to read what it prints."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import cast

import psutil

MAX_OUTPUT_BYTES = 1024 * 1024
# For what is still in the pipes at an exit. A child that lives on may hold them open for ever.
DRAIN_SECONDS = 0.5


class Ending(Enum):
    EXITED = auto()
    ANSWERED = auto()
    TIMED_OUT = auto()
    FLOODED = auto()


@dataclass
class Capture:
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    ending: Ending = Ending.TIMED_OUT
    exit_code: int | None = None


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, is_answered: Callable[[bytearray], bool] | None) -> None:
        self.capture = Capture()
        self.ended, self.exited = asyncio.Event(), asyncio.Event()
        self._is_answered = is_answered

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if self.ended.is_set():
            return
        stdout, stderr = self.capture.stdout, self.capture.stderr
        (stdout if fd == 1 else stderr).extend(cast(bytes, data))
        if len(stdout) + len(stderr) > MAX_OUTPUT_BYTES:
            self._end(Ending.FLOODED)
        elif fd == 1 and self._is_answered and self._is_answered(stdout):
            self._end(Ending.ANSWERED)

    def process_exited(self) -> None:
        self.exited.set()
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self._end, Ending.EXITED)

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(Ending.EXITED)

    def _end(self, ending: Ending) -> None:
        if not self.ended.is_set():
            self.capture.ending = ending
            self.ended.set()


async def capture(
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    seconds: float,
    cwd: Path = Path("/"),
    requests: bytes = b"",
    is_answered: Callable[[bytearray], bool] | None = None,
) -> Capture:
    """Ends the program and its children before it returns. Raises OSError when the program can't be started."""
    process, collector = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Collector(is_answered),
        *argv,
        env=dict(env),
        cwd=cwd,
        stdin=subprocess.PIPE if requests else subprocess.DEVNULL,
        # With no controlling terminal, it can neither ask the user nor take the server's terminal.
        start_new_session=True,
    )
    try:
        if requests and not (stdin := cast(asyncio.WriteTransport, process.get_pipe_transport(0))).is_closing():
            stdin.write(requests)
        with suppress(TimeoutError):
            await asyncio.wait_for(collector.ended.wait(), seconds)
        collector.capture.exit_code = process.get_returncode()
        collector.ended.set()
        return collector.capture
    finally:
        await asyncio.to_thread(_kill_tree, process.get_pid(), is_reaped=collector.exited.is_set())
        with suppress(TimeoutError):
            await asyncio.wait_for(collector.exited.wait(), DRAIN_SECONDS)
        process.close()


def _kill_tree(leader: int, *, is_reaped: bool) -> None:
    descendants = []
    with suppress(psutil.Error):
        descendants = [] if is_reaped else psutil.Process(leader).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    for process in descendants:  # Some start a process group of their own.
        with suppress(psutil.Error):
            process.kill()
