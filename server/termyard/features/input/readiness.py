"""What is typed into a CLI before it has started is lost, or is left for its first dialog."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

from termyard.core.container import Stopping
from termyard.features.input.progress import seconds_until_launch_turn
from termyard.features.input.state import InputStates
from termyard.model.errors import Unavailable
from termyard.model.status import State
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.record import SessionRecord

START_UP = timedelta(seconds=30)
# A CLI that gives no status has started once its screen has stood still for this long.
STILL_SECONDS, LOOK_SECONDS = 3, 0.1


class ReadinessWaiter:
    def __init__(self, host: HostConnection, states: InputStates, stopping: Stopping) -> None:
        self._host = host
        self._states = states
        self._stopping = stopping

    async def wait_for(self, record: SessionRecord) -> None:
        run, screen, changed_at = record.run, "", time.monotonic()
        while (
            record.status.state is State.UNKNOWN
            and not self._states.of(record).screen_has_settled
            and _is_young(record)
        ):
            if (now := (await self._host.read_screen(record.id)).text.strip()) != screen:
                screen, changed_at = now, time.monotonic()
            elif screen and time.monotonic() - changed_at > STILL_SECONDS:
                with self._states.edit(record) as state:
                    state.screen_has_settled |= record.run is run
                return
            await self._pause()
        while _is_young(record) and await self._is_idle_too_soon(record):
            await self._pause()
        while seconds_until_launch_turn(record, datetime.now(UTC)):
            await self._pause()

    async def _is_idle_too_soon(self, record: SessionRecord) -> bool:
        """A CLI can say that it is ready before it has drawn its prompt, or has loaded its conversation."""
        screens, run = record.backend.screens, record.run
        if not screens or self._states.of(record).prompted_at or record.status.state is not State.IDLE:
            return False
        screen = (await self._host.read_screen(record.id)).text
        return not screen.strip() or (run.is_resumed and screens.is_loading_history(screen))

    async def _pause(self) -> None:
        if self._stopping.is_set():
            raise Unavailable("The server is stopping. Send the prompt again once it is back.", code="stopping")
        await asyncio.sleep(LOOK_SECONDS)


def _is_young(record: SessionRecord) -> bool:
    return datetime.now(UTC) - record.tracked.started_at < START_UP
