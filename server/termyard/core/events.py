"""Typed events, which tell a feature about changes in the features below it."""

import asyncio
import inspect
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

log = logging.getLogger(__name__)

MAX_QUEUED_EVENTS = 10_000
# When the server stops, a service gets this long to handle the events that are still queued.
STOP_SECONDS = 2

Method = TypeVar("Method", bound=Callable[..., Any])


class Event:
    """Something that has happened on the server. Browsers get messages instead, through `Broadcast`."""


def on(*kinds: type[Event]) -> Callable[[Method], Method]:
    """Call a service's method with each event of these types or their subclasses, for as long as it runs."""

    def mark(method: Method) -> Method:
        vars(method)["events"] = kinds
        return method

    return mark


class EventQueue:
    """Runs one service's `async` listeners in the background, one at a time and in order."""

    def __init__(self) -> None:
        self._calls: deque[tuple[Callable[..., Any], Event]] = deque()
        self._worker: asyncio.Task[None] | None = None

    def add(self, method: Callable[..., Any], event: Event) -> None:
        if len(self._calls) >= MAX_QUEUED_EVENTS:
            log.error("%s is too slow, and has missed a %s.", method.__qualname__, type(event).__name__)
            return
        self._calls.append((method, event))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._worker:
            await asyncio.wait([self._worker], timeout=STOP_SECONDS)
            self._worker.cancel()

    async def _run(self) -> None:
        while self._calls:
            method, event = self._calls.popleft()
            with _logging_failure(method):
                await method(event)


class Listener(NamedTuple):
    method: Callable[..., Any]
    # Only an `async` method has one.
    queue: EventQueue | None

    def notify(self, event: Event) -> None:
        if self.queue:
            self.queue.add(self.method, event)
        else:
            with _logging_failure(self.method):
                self.method(event)


class Events:
    """Passes each event to its listeners. A listener that fails is logged, and stops no other."""

    def __init__(self) -> None:
        self._listeners: dict[type[Event], tuple[Listener, ...]] = {}
        self._undelivered: list[Event] = []
        # The events of the server's start, for services that start too late to hear them. It is None afterwards.
        self.from_start_up: list[Event] | None = None

    def publish(self, event: Event) -> None:
        """Call the plain listeners now, and queue the `async` ones.

        An event that a listener publishes waits for the current one, so that all listeners get the same order.
        """
        if self.from_start_up is not None and len(self.from_start_up) < MAX_QUEUED_EVENTS:
            self.from_start_up.append(event)
        self._undelivered.append(event)
        if len(self._undelivered) > 1:
            return
        try:
            for each in islice(self._undelivered, MAX_QUEUED_EVENTS):  # The list grows meanwhile.
                for listener in self._listeners_of(each):
                    listener.notify(each)
            if len(self._undelivered) > MAX_QUEUED_EVENTS:
                log.error("Listeners keep publishing in reply to a %s, so the rest is dropped.", type(event).__name__)
        finally:
            self._undelivered.clear()

    def replay_start_up(self, service: object) -> None:
        for event in list(self.from_start_up or ()):
            for listener in self._listeners_of(event):
                if _belongs_to(listener, service):
                    listener.notify(event)

    async def publish_and_wait(self, event: Event) -> None:
        """Call every listener now, and wait for each."""
        for method, queue in self._listeners_of(event):
            with _logging_failure(method):
                result = method(event)
                if queue:
                    await result

    def subscribe(self, service: object) -> EventQueue:
        """Subscribe the service's `@on` methods."""
        queue = EventQueue()
        for name, function in inspect.getmembers(type(service), inspect.isfunction):
            listener = Listener(getattr(service, name), queue if inspect.iscoroutinefunction(function) else None)
            for kind in getattr(function, "events", ()):
                self._listeners[kind] = (*self._listeners.get(kind, ()), listener)
        return queue

    @asynccontextmanager
    async def subscribed(self, service: object) -> AsyncIterator[None]:
        queue = self.subscribe(service)
        try:
            yield
        finally:
            for kind, listeners in self._listeners.items():
                self._listeners[kind] = tuple(each for each in listeners if not _belongs_to(each, service))
            await queue.close()

    def _listeners_of(self, event: Event) -> list[Listener]:
        return [listener for kind in type(event).__mro__ for listener in self._listeners.get(kind, ())]


def _belongs_to(listener: Listener, service: object) -> bool:
    return getattr(listener.method, "__self__", None) is service


@contextmanager
def _logging_failure(method: Callable[..., Any]) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("The listener %s failed", method.__qualname__)
