"""Lets terminals take turns at slow emulator work, such as a snapshot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

# Work that takes longer than this goes on beside the next, so that one huge screen holds up no other.
TURN_SECONDS = 0.05
# Each thread more makes a keystroke wait longer for the GIL.
AT_ONCE = 2


class Turns:
    """Work normally runs one thread at a time, so that a mass reconnect leaves a core for typing."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._places = asyncio.Semaphore(AT_ONCE)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        has_turn = True

        def pass_on() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turn.release()

        await self._turn.acquire()
        try:
            async with self._places:
                timer = asyncio.get_running_loop().call_later(TURN_SECONDS, pass_on)
                try:
                    yield
                finally:
                    timer.cancel()
        finally:
            pass_on()

    @asynccontextmanager
    async def take_all(self) -> AsyncIterator[None]:
        """Wait for all work to end, and let none begin."""
        async with self._turn, AsyncExitStack() as places:
            for _ in range(AT_ONCE):
                await places.enter_async_context(self._places)
            yield
