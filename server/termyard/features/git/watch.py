"""Polls the branch and changes of each session's checkout, for as long as a client is interested."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Service
from termyard.core.events import Event, Events, on
from termyard.core.tabs import Broadcast
from termyard.core.tasks import cancel_and_wait, wait_until_set
from termyard.features.git.model import Checkout, CheckoutMessage, CheckoutsPausedMessage
from termyard.features.git.session_checkout import is_running_agent, locate
from termyard.features.git.snapshots import CheckoutSnapshots, Snapshot, SnapshotCache
from termyard.git.status import Status, git_folder, operation_in_progress
from termyard.launch.folders import printable
from termyard.model.errors import Problem
from termyard.model.status import State
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

# The base can move while this checkout stays as it is.
BASE_SECONDS = 30

# Watching pauses this long after the last request. A visible tab then asks again, and a hidden one when it is shown.
WATCH_SECONDS = 30
TICK_SECONDS, SHORTEST_TICK_SECONDS = 1, 0.1
# The seconds between two readings: after a change, at most while someone works there, and at most otherwise.
SHORTEST_PAUSE, BUSY_PAUSE, LONGEST_PAUSE = 1, 3, 15
# A huge repository is read less often, and takes no more than this share of the time.
LARGEST_SHARE = 0.2
TYPING_SECONDS = 5
# A listing waits only this long for a slow checkout, whose result then follows as a message.
LIST_TIMEOUT_SECONDS = 3
# This is half of what `Git` allows, so that a diff never queues behind all the checkouts.
MAX_READINGS = 3


@dataclass(frozen=True)
class CheckoutChanged(Event):
    """A watched checkout has another branch, commit or changes than at its last reading."""

    root: Path


class CheckoutStats:
    """Sums up one checkout, with the same changes that its diff against HEAD lists."""

    def __init__(self, snapshots: CheckoutSnapshots) -> None:
        self._snapshots = snapshots
        self.root = snapshots.root
        self._ahead: tuple[str | None, int] = None, 0
        self._ahead_for: object = None

    async def read(self) -> Checkout:
        try:
            snapshot = await self._snapshots.fresh("head")
            if not (status := snapshot.status):
                return Checkout(root=printable(str(self.root)), problem=snapshot.problem)
            if (head := (status.branch, status.commit, time.monotonic() // BASE_SECONDS)) != self._ahead_for:
                self._ahead, self._ahead_for = await self._snapshots.ahead(status), head
            return await asyncio.to_thread(self._describe, snapshot, status)
        except (Problem, OSError) as problem:
            return Checkout(root=printable(str(self.root)), problem=printable(str(problem)))

    def _describe(self, snapshot: Snapshot, status: Status) -> Checkout:
        folder, changes = git_folder(self.root), snapshot.changes.values()
        in_progress, rebased = operation_in_progress(folder)
        branch, (base, ahead) = status.branch or rebased, self._ahead
        return Checkout(
            root=printable(str(self.root)),
            branch=branch and printable(branch),
            commit=status.commit,
            in_progress=in_progress,
            is_worktree=(folder / "commondir").exists(),
            files=len(changes) + snapshot.omitted,
            conflicts=len(status.conflicted),
            added=sum(each.counts[0] for each in changes if each.counts),
            removed=sum(each.counts[1] for each in changes if each.counts),
            is_partial=snapshot.omitted > 0 or any(each.kind == "text" and not each.counts for each in changes),
            base=base and printable(base),
            ahead=ahead,
        )


@dataclass
class WatchedCheckout:
    stats: CheckoutStats
    members: list[SessionRecord]
    state: Checkout | None = None
    shown: Checkout | None = None
    reading: asyncio.Task[None] | None = None
    throttled_until: float = 0
    read_at: float = 0
    pause: float = 0


@dataclass(eq=False)
class CheckoutWatch(Service):
    _snapshots: SnapshotCache
    _sessions: SessionStore
    _host: HostConnection
    _broadcast: Broadcast
    _events: Events

    def __post_init__(self) -> None:
        self._roots: dict[str, Path | None] = {}
        # The folders that those roots were found from.
        self._folders: dict[str, str] = {}
        self._states: dict[str, State] = {}
        self._watched: dict[Path, WatchedCheckout] = {}
        self._located_at = self._wanted_until = 0.0
        self._changed, self._lock = asyncio.Event(), asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_READINGS)
        self._poller: asyncio.Task[None] | None = None

    async def stop(self) -> None:
        await cancel_and_wait(filter(None, (self._poller, *(each.reading for each in self._watched.values()))))

    async def current(self) -> list[Checkout]:
        self._wanted_until = time.monotonic() + WATCH_SECONDS
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        await self._tick()
        if readings := [each.reading for each in self._watched.values() if each.reading]:
            await asyncio.wait(readings, timeout=LIST_TIMEOUT_SECONDS)
        return [each.shown for each in self._watched.values() if each.shown]

    @on(SessionChanged, SessionClosed)
    def wake(self, _: Event) -> None:
        self._changed.set()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(SHORTEST_TICK_SECONDS)
            await wait_until_set(self._changed, at_most=TICK_SECONDS if self._roots else None)
            if time.monotonic() > self._wanted_until:
                return self._broadcast.send(CheckoutsPausedMessage())
            await self._tick()

    async def _tick(self) -> None:
        async with self._lock:
            self._changed.clear()
            records = [record for record in self._sessions if record.id in self._sessions.shown]
            await self._regroup(records)
            before, self._states = self._states, {record.id: record.status.state for record in records}
            now = time.monotonic()
            for watched in self._watched.values():
                if any(before.get(each.id) is not each.status.state for each in watched.members):
                    watched.pause = 0
                elif any(each.status.state is State.WORKING or self._is_typed_in(each) for each in watched.members):
                    watched.pause = min(watched.pause, BUSY_PAUSE)
                if not watched.reading and now >= max(watched.read_at + watched.pause, watched.throttled_until):
                    watched.reading = asyncio.create_task(self._read(watched))
                self._publish(watched)

    async def _regroup(self, records: list[SessionRecord]) -> None:
        if is_time_for_all := time.monotonic() > self._located_at + LONGEST_PAUSE:
            self._located_at = time.monotonic()
        before, self._folders = self._folders, {record.id: record.folder for record in records}
        # A command such as `git init` changes a session's checkout without changing its folder.
        moved = (
            each for each in records if is_time_for_all or before.get(each.id) != each.folder or self._is_typed_in(each)
        )
        roots = self._roots | await locate(moved)
        self._roots = {record.id: roots.get(record.id) for record in records}
        members: dict[Path, list[SessionRecord]] = defaultdict(list)
        for record in records:
            if root := self._roots[record.id]:
                members[root].append(record)
        for root in self._watched.keys() - members.keys():
            left = self._watched.pop(root)
            left.members = []
            if left.reading:
                left.reading.cancel()
            self._publish(left)
        for root, each in members.items():
            if root not in self._watched:
                self._watched[root] = WatchedCheckout(CheckoutStats(self._snapshots.of(root)), each)
            elif not {record.id for record in each} <= {record.id for record in self._watched[root].members}:
                self._watched[root].pause = 0
            self._watched[root].members = each

    def _is_typed_in(self, record: SessionRecord) -> bool:
        return record.backend.is_shell and time.monotonic() < self._host.typed_at(record.id) + TYPING_SECONDS

    async def _read(self, watched: WatchedCheckout) -> None:
        async with self._slots:
            # Set the pause before reading, so that a change during the reading causes another.
            began, watched.pause = time.monotonic(), min(max(2 * watched.pause, SHORTEST_PAUSE), LONGEST_PAUSE)
            before, watched.state = watched.state, await watched.stats.read()
        watched.reading, watched.read_at = None, time.monotonic()
        if before:  # The first reading may have waited for the login shell.
            watched.throttled_until = began + (watched.read_at - began) / LARGEST_SHARE
        if watched.state != before:
            watched.pause = min(watched.pause, SHORTEST_PAUSE)
            self._events.publish(CheckoutChanged(watched.stats.root))
        self._publish(watched)

    def _publish(self, watched: WatchedCheckout) -> None:
        if watched.state:
            sessions = [record.id for record in watched.members]
            agents = [record.id for record in watched.members if is_running_agent(record)]
            checkout = watched.state.replace(sessions=sessions, agents=agents)
            if checkout != watched.shown:
                watched.shown = checkout
                self._broadcast.send(CheckoutMessage(checkout=checkout))
