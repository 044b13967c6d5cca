"""What all terminals of a host share."""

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
    typing: LastKeystroke = field(default_factory=LastKeystroke)
    # Slow emulator work runs in a thread, one job at a time, so that a mass reconnect leaves a core for typing.
    worker: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Held while a screen file is written or deleted, so that a late save can't bring a closed one back.
    disk: asyncio.Lock = field(default_factory=asyncio.Lock)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def start(self, work: Coroutine[None, None, None]) -> None:
        """Runs `work` in the background. A fault in it is logged, and reaches no other terminal."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, HostError):  # That one only says that its terminal was closed meanwhile.
            log.error("Background work failed", exc_info=error)
