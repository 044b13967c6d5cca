"""Hooks that are held open until the user answers their request, so that they can give the answer to the agent."""

import asyncio
from typing import NamedTuple

from termyard.model.errors import Conflict
from termyard.model.signals import Asked
from termyard.model.status import Answer
from termyard.sessions.record import SessionRecord
from termyard.status.tracked import TrackedRequest

# A held hook asks again after this, so that it never holds up a server that is stopping.
HOLD_SECONDS = 2
MAX_HELD_HOOKS = 64


class HeldHook(NamedTuple):
    session: str
    key: str | None
    fingerprint: str


class HeldHooks:
    def __init__(self) -> None:
        self._held: dict[asyncio.Future[Answer], HeldHook] = {}

    async def wait_for_answer(self, record: SessionRecord, asked: Asked) -> Answer | None:
        if sum(hook.session == record.id for hook in self._held.values()) >= MAX_HELD_HOOKS:
            raise Conflict(f"{MAX_HELD_HOOKS} hooks of this session are waiting already.")
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._held[answer] = HeldHook(record.id, asked.key, asked.fingerprint)
        try:
            if any(each.key == asked.key for each in record.tracked.requests):
                await asyncio.wait([answer], timeout=HOLD_SECONDS)
            return answer.result() if answer.done() else None
        finally:
            del self._held[answer]

    def answer(self, record: SessionRecord, request: TrackedRequest, answer: Answer) -> bool:
        """Give the answer to the request's hooks. Return whether any was waiting."""
        waiting = [
            future
            for future, hook in self._held.items()
            if (hook.session, hook.key) == (record.id, request.key) and request.fingerprint in (hook.fingerprint, None)
            if not future.done()
        ]
        for future in waiting:
            future.set_result(answer)
        return bool(waiting)
