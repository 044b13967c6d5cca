"""The locks, files and background tasks that all terminals of a host share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field

from termyard.host.protocol import Event, HostError
from termyard.host.pty_io import LastKeystroke
from termyard.host.screens import ScreenFiles

log = logging.getLogger(__name__)


@dataclass
class HostContext:
    screens: ScreenFiles
    publish: Callable[[Event], None]
    last_key: LastKeystroke = field(default_factory=LastKeystroke)
    # Slow emulator work runs one thread at a time, so that a mass reconnect leaves a core for typing.
    worker: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Guards screen files, so that a late save can't recreate a deleted one.
    disk: asyncio.Lock = field(default_factory=asyncio.Lock)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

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
