"""Tracks which terminal the user is looking at in each tab."""

import time

from termyard.core.events import on
from termyard.core.tabs import Tab, TabClosed

# A page pings every three seconds. One that has missed two may be on a laptop that was shut.
WATCH_SECONDS = 8


class FocusTracker:
    def __init__(self) -> None:
        self._watches: dict[Tab, tuple[str, float]] = {}

    def watch(self, tab: Tab, session: str | None) -> None:
        if session is None:
            self._watches.pop(tab, None)
        else:
            self._watches[tab] = session, time.monotonic() + WATCH_SECONDS

    def renew(self, tab: Tab) -> None:
        if tab in self._watches:
            self.watch(tab, self._watches[tab][0])

    def is_watching(self, session: str) -> bool:
        now = time.monotonic()
        return any(watched == session and now < expiry for watched, expiry in self._watches.values())

    @on(TabClosed)
    def forget_tab(self, event: TabClosed) -> None:
        self.watch(event.tab, None)
