"""Reads the screen of a working agent for a retry, which most CLIs mention nowhere else."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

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
        screens = record.active_backend.screens
        return bool(screens and screens.find_retry and record.tracked.activity.state is State.WORKING)

    async def poll(self, record: SessionRecord) -> float:
        await asyncio.sleep(POLL_SECONDS)  # No signal cuts this short, so a busy turn costs no more than a quiet one.
        with suppress(Problem):
            if self.should_poll(record):
                self._read(record, (await self._host.read_screen(record.id)).text)
        return 0

    def _read(self, record: SessionRecord, screen: str) -> None:
        screens = record.active_backend.screens
        if screens and screens.find_retry and (found := screens.find_retry(screen)) and found.fact:
            self._sessions.report(record, found.fact, Source.SCREEN, found.detail)
        elif record.tracked.retry:
            self._sessions.report(record, RetryEnded(), Source.SCREEN)
