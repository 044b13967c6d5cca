"""A base class for services that poll each session while they have something to find out about it."""

import asyncio
import logging
from dataclasses import dataclass

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.tasks import cancel_and_wait, wait_until_set
from termyard.sessions.events import SessionEvent, SignalApplied
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Poller(Service):
    """Polls a session after each signal, and then for as long as `poll` asks for more."""

    _sessions: SessionStore

    def __post_init__(self) -> None:
        self._wake_ups: dict[str, asyncio.Event] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_running = False

    def should_poll(self, record: SessionRecord) -> bool:
        raise NotImplementedError

    async def poll(self, record: SessionRecord) -> float | None:
        """Return the seconds until the next poll, or None to wait for a signal."""
        raise NotImplementedError

    def forget(self, session: str) -> None:
        """Drop what is kept in memory for a session."""

    async def start(self) -> None:
        self._is_running = True
        for record in self._sessions:
            if record.is_running:
                self.wake(record)

    async def stop(self) -> None:
        self._is_running = False
        await cancel_and_wait(self._tasks)

    @on(SignalApplied)
    def wake_on_event(self, event: SessionEvent) -> None:
        self.wake(event.session)

    def wake(self, record: SessionRecord) -> None:
        if record.id in self._wake_ups:
            self._wake_ups[record.id].set()
        elif self._is_running and self.should_poll(record):
            self._wake_ups[record.id] = asyncio.Event()
            self._tasks.add(task := asyncio.create_task(self._keep_polling(record.id)))
            task.add_done_callback(self._tasks.discard)

    async def _keep_polling(self, session: str) -> None:
        woken = self._wake_ups[session]
        try:
            while self._is_running and (record := self._sessions.find(session)) and self.should_poll(record):
                woken.clear()
                if (seconds := await self.poll(record)) is None and not woken.is_set():
                    return
                await wait_until_set(woken, at_most=seconds)
        except Exception:
            log.exception("%s failed for session %s", type(self).__name__, session)
        finally:
            del self._wake_ups[session]
            if not self._sessions.find(session):
                self.forget(session)
