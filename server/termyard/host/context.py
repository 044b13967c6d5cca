"""The locks, files and background tasks that all terminals of a host share."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field

from termyard.host.descriptors import Descriptor
from termyard.host.process_tree import ProcessScanner
from termyard.host.protocol import Event, HostError
from termyard.host.pty_io import LastKeystroke
from termyard.host.screens import ScreenFiles
from termyard.host.turns import Turns

log = logging.getLogger(__name__)


@dataclass
class HostContext:
    screens: ScreenFiles
    publish: Callable[[Event], None]
    # These tell the server of a PTY that has opened or closed, and of a terminal whose unsaved output has changed.
    share: Callable[[Descriptor], None]
    mirror_soon: Callable[[str], None]
    # The counter is host-wide, so that it keeps rising when a terminal is closed and opened again.
    last_sequence: int = field(default_factory=time.time_ns)
    scanner: ProcessScanner = field(default_factory=ProcessScanner)
    last_key: LastKeystroke = field(default_factory=LastKeystroke)
    turns: Turns = field(default_factory=Turns)
    # Guards screen files, so that a late save can't recreate a deleted one.
    disk: asyncio.Lock = field(default_factory=asyncio.Lock)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def next_sequence(self) -> int:
        self.last_sequence += 1
        return self.last_sequence

    def start(self, work: Coroutine[None, None, None]) -> None:
        """Run `work` in the background, and log any exception."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, HostError):  # A HostError only means that the terminal was closed.
            log.error("Background work failed", exc_info=error)
