"""Saves a terminal's screen and compresses its scrollback on a timer. An idle terminal has no timer."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager

from termyard.host.context import HostContext

log = logging.getLogger(__name__)

QUIET_SECONDS = 2.0
# A save costs a snapshot and up to a few megabytes of writes. A power cut can lose this much output.
SAVE_SECONDS = 15.0
# A snapshot pauses its terminal briefly, so a busy one is saved less often.
BUSY_SAVE_SECONDS = 60.0


class IdleMaintenance:
    def __init__(
        self,
        context: HostContext,
        *,
        save: Callable[[], Coroutine[None, None, None]],
        compress: Callable[[], bool],
        take_turn: Callable[[], AbstractAsyncContextManager[None]],
    ) -> None:
        """`compress` takes one short step, and returns True when it has finished."""
        self._context = context
        self._save = save
        self._compress = compress
        self._take_turn = take_turn
        self._loop = asyncio.get_running_loop()
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._used = self._unsaved = self._stopped = False
        self._saved_at = self._loop.time() - SAVE_SECONDS

    def mark_changed(self) -> None:
        self._unsaved = True
        self.mark_used()

    def mark_used(self) -> None:
        """Schedule maintenance. Even a read needs it, since that expands the scrollback."""
        if self._timer:
            self._used = True
        elif not self._stopped:
            self._timer = self._loop.call_later(QUIET_SECONDS, lambda: self._context.start(self._maintain()))

    def stop(self) -> None:
        self._stopped = True
        if self._timer:
            self._timer.cancel()

    async def save_changes(self) -> None:
        async with self._saving:  # A shutdown must wait for a running save.
            if self._unsaved:
                self._unsaved, self._saved_at = False, self._loop.time()
                try:
                    await self._save()
                except OSError as error:
                    self._unsaved = True
                    log.warning("A screen was not saved, and will be tried again: %s.", error.strerror)

    async def _maintain(self) -> None:
        busy, self._used = self._used, False
        try:
            if self._loop.time() - self._saved_at >= (BUSY_SAVE_SECONDS if busy else SAVE_SECONDS):
                await self.save_changes()
            # Keep the turn throughout, or queued snapshots would expand scrollback faster than it is compressed.
            async with self._take_turn():
                while not (busy or self._used or self._stopped or self._compress()):  # noqa: ASYNC110
                    await asyncio.sleep(0)
        finally:
            self._timer = None
            if busy or self._used or self._unsaved:
                self._used = False
                self.mark_used()
