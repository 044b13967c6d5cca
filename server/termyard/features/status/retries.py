"""Reads the screen of a working agent for a retry and for its end, which most CLIs mention nowhere else."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from termyard.agents.status_sources import AgentEvent
from termyard.model.errors import Problem
from termyard.model.signals import RetryEnded
from termyard.model.status import Source, State
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord

POLL_SECONDS = 1


@dataclass(eq=False)
class RetryWatch(Poller):
    _host: HostConnection

    def should_poll(self, record: SessionRecord) -> bool:
        screens, tracked = record.active_backend.screens, record.tracked
        is_readable = screens and (screens.find_retry or (screens.read_progress and tracked.retry))
        return bool(is_readable and tracked.activity.state is State.WORKING)

    async def poll(self, record: SessionRecord) -> float:
        screens = record.active_backend.screens
        with suppress(Problem):
            if screens and screens.read_progress:
                await self._wait_for_answer(record, screens.read_progress)
            elif screens and screens.find_retry and (screen := await self._next_screen(record)) is not None:
                self._apply(record, screens.find_retry(screen))
            return 0
        return POLL_SECONDS

    async def _wait_for_answer(self, record: SessionRecord, read_progress: Callable[[str], str | None]) -> None:
        at_failure = read_progress((await self._host.read_screen(record.id)).text)
        while (screen := await self._next_screen(record)) is not None:
            if read_progress(screen) not in (None, at_failure):
                self._apply(record, None)
                return

    async def _next_screen(self, record: SessionRecord) -> str | None:
        await asyncio.sleep(POLL_SECONDS)  # No signal cuts this short, so a busy turn costs no more than a quiet one.
        return (await self._host.read_screen(record.id)).text if self.should_poll(record) else None

    def _apply(self, record: SessionRecord, retry: AgentEvent | None) -> None:
        if retry and retry.fact:
            self._sessions.report(record, retry.fact, Source.SCREEN, retry.detail)
        elif record.tracked.retry:
            self._sessions.report(record, RetryEnded(), Source.SCREEN)
