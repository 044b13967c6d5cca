"""Holds one status per session, and tells its listeners of each change."""

from collections.abc import Callable

from termyard.model.signals import Signal
from termyard.status.reducer import mark_seen, reduce
from termyard.status.tracked import TrackedStatus


class StatusBus:
    def __init__(self) -> None:
        self._tracked: dict[str, TrackedStatus] = {}
        self._listeners: list[Callable[[str, TrackedStatus], None]] = []

    def listen(self, listener: Callable[[str, TrackedStatus], None]) -> None:
        self._listeners.append(listener)

    def track(self, session: str, tracked: TrackedStatus) -> None:
        self._tracked[session] = tracked

    def forget(self, session: str) -> None:
        del self._tracked[session]

    def signal(self, session: str, signal: Signal) -> None:
        if session in self._tracked:  # The session may have been closed meanwhile.
            self._change(session, reduce(self._tracked[session], signal))

    def mark_seen(self, session: str) -> None:
        self._change(session, mark_seen(self._tracked[session]))

    def _change(self, session: str, tracked: TrackedStatus) -> None:
        if tracked != self._tracked[session]:
            self._tracked[session] = tracked
            for listener in self._listeners:
                listener(session, tracked)
