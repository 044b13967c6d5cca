"""Publishes a terminal's events, and keeps recent ones for a server that reconnects."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Iterable

from termyard.host.context import HostContext
from termyard.host.protocol import Event

# The limit is per kind, so that a spinner in the title can't evict a status report.
KEPT_EVENTS = 128
# Each event costs a database write and a message per tab. Above this rate, only the newest of a kind is sent.
EVENTS_PER_PERIOD, PERIOD_SECONDS = 40, 0.2


class EventLog:
    def __init__(self, terminal: str, context: HostContext) -> None:
        self._terminal = terminal
        self._context = context
        self._by_kind: defaultdict[str, deque[Event]] = defaultdict(lambda: deque(maxlen=KEPT_EVENTS))
        self._sent_in_period = 0
        self._unsent: dict[str, Event] = {}

    def record(
        self, kind: str, *, text: str = "", row: str = "", pid: int | None = None, exit_code: int | None = None
    ) -> None:
        event = Event(
            terminal=self._terminal,
            sequence=self._context.next_sequence(),
            at=time.time(),
            kind=kind,
            text=text,
            row=row,
            pid=pid,
            exit_code=exit_code,
        )
        self._by_kind[kind].append(event)
        if self._sent_in_period == 0:
            asyncio.get_running_loop().call_later(PERIOD_SECONDS, self._end_period)
        if self._sent_in_period < EVENTS_PER_PERIOD:
            self._sent_in_period += 1
            self._context.publish(event)
        else:
            self._unsent[kind] = event

    def replace(self, events: Iterable[Event]) -> None:
        """Keep only these events, and publish none of them."""
        self._end_period()
        self._by_kind.clear()
        for event in events:
            self._by_kind[event.kind].append(event)

    def events(self) -> list[Event]:
        return sorted((event for kept in self._by_kind.values() for event in kept), key=lambda event: event.sequence)

    def _end_period(self) -> None:
        for event in sorted(self._unsent.values(), key=lambda event: event.sequence):
            self._context.publish(event)
        self._sent_in_period, self._unsent = 0, {}
