"""A terminal's recent events, kept so that a server that was away can catch up."""

import time
from collections import defaultdict, deque
from collections.abc import Callable

from termyard.host.protocol import Event

# For each kind, so that a spinner in the title can't push out a status report. The newest always decide the status.
KEPT_EVENTS = 128


class Journal:
    def __init__(self, terminal: str, publish: Callable[[Event], None]) -> None:
        self._terminal = terminal
        self._publish = publish
        self._sequence = 0
        self._by_kind: defaultdict[str, deque[Event]] = defaultdict(lambda: deque(maxlen=KEPT_EVENTS))

    def record(self, kind: str, *, text: str = "", pid: int | None = None, exit_code: int | None = None) -> None:
        # Taken from the clock, so that it goes on rising in the terminal that replaces this one.
        self._sequence = max(self._sequence + 1, time.time_ns())
        event = Event(
            terminal=self._terminal,
            sequence=self._sequence,
            at=time.time(),
            kind=kind,
            text=text,
            pid=pid,
            exit_code=exit_code,
        )
        self._by_kind[kind].append(event)
        self._publish(event)

    def events(self) -> list[Event]:
        return sorted((event for kept in self._by_kind.values() for event in kept), key=lambda event: event.sequence)
