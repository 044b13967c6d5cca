"""Keeps the sessions' checkouts current, for as long as someone looks at them."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Service
from termyard.core.events import Event, on
from termyard.core.tabs import Broadcast
from termyard.core.tasks import cancel_and_wait, wait_until_set
from termyard.features.git.gauge import Gauge
from termyard.features.git.model import Checkout, CheckoutMessage, CheckoutsPausedMessage
from termyard.features.git.whereabouts import is_agent_at_work, locate
from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.model.status import State
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

# After this long we say that we have paused. A tab that is in view then asks again, and a hidden one when it returns.
INTEREST_SECONDS = 30
TICK_SECONDS, SHORTEST_TICK_SECONDS = 1, 0.1
# Between two readings: after a change, at most while someone is at work there, and at most.
SHORTEST_PAUSE, BUSY_PAUSE, LONGEST_PAUSE = 1, 3, 15
# A huge repository is read less often, and takes no more than this share of the time.
LARGEST_SHARE = 0.2
TYPING_SECONDS = 5
# A list doesn't wait longer for a slow checkout. Its news follows as a message.
PATIENCE_SECONDS = 3
# Half of what `Git` allows, so that a diff never queues behind all the checkouts.
MAX_READINGS = 3


@dataclass
class Followed:
    gauge: Gauge
    members: list[SessionRecord]
    state: Checkout | None = None
    shown: Checkout | None = None
    reading: asyncio.Task[None] | None = None
    rests_until: float = 0
    read_at: float = 0
    pause: float = 0


class CheckoutWatch(Service):
    def __init__(
        self, git: Git, checkouts: Checkouts, sessions: SessionStore, host: HostConnection, broadcast: Broadcast
    ) -> None:
        self._git = git
        self._checkouts = checkouts
        self._sessions = sessions
        self._host = host
        self._broadcast = broadcast
        self._roots: dict[str, Path | None] = {}
        self._states: dict[str, State] = {}
        self._followed: dict[Path, Followed] = {}
        self._located_at = self._wanted_until = 0.0
        self._news, self._ticking = asyncio.Event(), asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_READINGS)
        self._following: asyncio.Task[None] | None = None

    async def stop(self) -> None:
        await cancel_and_wait(filter(None, (self._following, *(each.reading for each in self._followed.values()))))

    async def current(self) -> list[Checkout]:
        self._wanted_until = time.monotonic() + INTEREST_SECONDS
        if self._following is None or self._following.done():
            self._following = asyncio.create_task(self._follow())
        await self._tick()
        if readings := [each.reading for each in self._followed.values() if each.reading]:
            await asyncio.wait(readings, timeout=PATIENCE_SECONDS)
        return [each.shown for each in self._followed.values() if each.shown]

    @on(SessionChanged, SessionClosed)
    def wake(self, _: Event) -> None:
        self._news.set()

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(SHORTEST_TICK_SECONDS)
            await wait_until_set(self._news, at_most=TICK_SECONDS if self._roots else None)
            if time.monotonic() > self._wanted_until:
                return self._broadcast.send(CheckoutsPausedMessage())
            await self._tick()

    async def _tick(self) -> None:
        async with self._ticking:
            self._news.clear()
            records = [record for record in self._sessions if record.id in self._sessions.shown]
            await self._regroup(records)
            before, self._states = self._states, {record.id: record.status.state for record in records}
            now = time.monotonic()
            for followed in self._followed.values():
                if any(before.get(each.id) is not each.status.state for each in followed.members):
                    followed.pause = 0
                elif any(each.status.state is State.WORKING or self._is_typed_in(each) for each in followed.members):
                    followed.pause = min(followed.pause, BUSY_PAUSE)
                if not followed.reading and now >= max(followed.read_at + followed.pause, followed.rests_until):
                    followed.reading = asyncio.create_task(self._read(followed))
                self._show(followed)

    async def _regroup(self, records: list[SessionRecord]) -> None:
        if is_time_for_all := time.monotonic() > self._located_at + LONGEST_PAUSE:
            self._located_at = time.monotonic()
        moved = (each for each in records if is_time_for_all or each.id not in self._roots or self._is_typed_in(each))
        roots = self._roots | await locate(moved)
        self._roots = {record.id: roots[record.id] for record in records}
        members: dict[Path, list[SessionRecord]] = defaultdict(list)
        for record in records:
            if root := roots[record.id]:
                members[root].append(record)
        for root in self._followed.keys() - members.keys():
            left = self._followed.pop(root)
            left.members = []
            if left.reading:
                left.reading.cancel()
            self._show(left)
        for root, each in members.items():
            if root not in self._followed:
                self._followed[root] = Followed(Gauge(self._git, self._checkouts, root), each)
            self._followed[root].members = each

    def _is_typed_in(self, record: SessionRecord) -> bool:
        return record.backend.is_shell and time.monotonic() < self._host.typed_at(record.id) + TYPING_SECONDS

    async def _read(self, followed: Followed) -> None:
        async with self._slots:
            # Set before the reading, so that news which comes during it leads to another.
            began, followed.pause = time.monotonic(), min(max(2 * followed.pause, SHORTEST_PAUSE), LONGEST_PAUSE)
            before, followed.state = followed.state, await followed.gauge.read()
        followed.reading, followed.read_at = None, time.monotonic()
        if before:  # The first reading may have waited for the login shell.
            followed.rests_until = began + (followed.read_at - began) / LARGEST_SHARE
        if followed.state != before:
            followed.pause = min(followed.pause, SHORTEST_PAUSE)
        self._show(followed)

    def _show(self, followed: Followed) -> None:
        if followed.state:
            sessions = [record.id for record in followed.members]
            agents = [record.id for record in followed.members if is_agent_at_work(record)]
            checkout = followed.state.model_copy(update={"sessions": sessions, "agents": agents})
            if checkout != followed.shown:
                followed.shown = checkout
                self._broadcast.send(CheckoutMessage(checkout=checkout))
