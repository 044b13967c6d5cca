"""Helpers for asyncio: waiting for an event with a timeout, and cancelling tasks."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress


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
