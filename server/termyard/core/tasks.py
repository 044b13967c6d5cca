"""Helpers for asyncio: locks by key, waiting for an event with a timeout, and cancelling tasks."""

import asyncio
from collections.abc import Hashable, Iterable
from contextlib import suppress
from weakref import WeakValueDictionary


class KeyedLocks:
    """One lock for each key. A lock is freed once nothing holds it or waits for it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())


async def wait_until_set(event: asyncio.Event, *, at_most: float | None) -> None:
    # This avoids `wait_for`, which on Python 3.11 swallows a cancellation that arrives together with the event.
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most):
            await event.wait()


async def cancel_and_wait(tasks: Iterable[asyncio.Task[None]]) -> None:
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
