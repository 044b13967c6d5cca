"""Lets a tab override a terminal's size to fit its own screen. The size is restored when that tab leaves."""

import asyncio

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.tabs import Tab, TabClosed
from termyard.model.errors import Unavailable
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import Grid
from termyard.sessions.store import SessionStore

RETRY_SECONDS = 1


class SizeOverrides(Service):
    def __init__(self, sessions: SessionStore, lifecycle: SessionLifecycle) -> None:
        self._sessions = sessions
        self._lifecycle = lifecycle
        # They are in order, oldest first. The newest one for a session is in force.
        self._overrides: dict[tuple[Tab, str], Grid] = {}
        self._retries: dict[str, asyncio.TimerHandle] = {}

    async def start(self) -> None:
        """Restore the sizes that the tabs of the last server had overridden."""
        for record in self._sessions:
            self._apply(record.id)

    def set(self, tab: Tab, session: str, size: Grid | None) -> None:
        previous = self._overrides.pop((tab, session), None)
        if size:
            self._overrides[tab, self._sessions.get(session).id] = size
        if size or previous:
            self._apply(session)

    @on(TabClosed)
    def forget_tab(self, event: TabClosed) -> None:
        for session in [session for tab, session in self._overrides if tab is event.tab]:
            self.set(event.tab, session, None)

    def _apply(self, session: str) -> None:
        if retry := self._retries.pop(session, None):
            retry.cancel()
        try:
            self._resize(session)
        except Unavailable:  # The PTY host is restarting.
            self._retries[session] = asyncio.get_running_loop().call_later(RETRY_SECONDS, self._apply, session)

    def _resize(self, session: str) -> None:
        if not (record := self._sessions.find(session)):
            return
        if size := next((size for (_, id), size in reversed(self._overrides.items()) if id == session), None):
            self._lifecycle.resize(session, size.cols, size.rows, borrowed_from=record.own_size)
        elif own := record.borrowed_from:
            self._lifecycle.resize(session, own.cols, own.rows)
