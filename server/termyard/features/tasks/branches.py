"""Reads each attempt's changes, and whether they have landed, when they may have changed or someone asks."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.tasks import cancel_and_wait
from termyard.features.git.snapshots import SnapshotCache
from termyard.features.git.watch import CheckoutChanged
from termyard.features.git.worktrees import WorktreeRemoved
from termyard.features.tasks.adoption import AttemptStarted, WorktreeAdopter
from termyard.features.tasks.model import Changes, TaskRow
from termyard.features.tasks.store import Place, Reading, TaskStore
from termyard.git.base import find_base, has_kept_commit
from termyard.git.command import Git
from termyard.git.repository import LOCAL, Checkouts
from termyard.launch.folders import printable
from termyard.model.errors import NotFound, Problem
from termyard.model.status import State
from termyard.sessions.events import StateChanged
from termyard.sessions.record import SessionRecord

# Beside the checkouts' own readings, this leaves a diff one of the calls that `Git` allows at once.
MAX_READINGS = 2
# A listing waits only this long for slow worktrees, whose results then follow as messages.
LIST_TIMEOUT_SECONDS = 1.5


@dataclass(eq=False)
class BranchReader(Service):
    _tasks: TaskStore
    _adopter: WorktreeAdopter
    _snapshots: SnapshotCache
    _checkouts: Checkouts
    _git: Git

    def __post_init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_READINGS)
        # By worktree: the reading that is under way, and whether one more must follow it.
        self._readings: dict[str, asyncio.Task[None]] = {}
        self._outdated: set[str] = set()
        self._listing: asyncio.Task[None] | None = None

    async def stop(self) -> None:
        await cancel_and_wait(filter(None, (self._listing, *self._readings.values())))

    async def read_all(self) -> None:
        if self._listing is None or self._listing.done():
            self._listing = asyncio.create_task(self._adopt_and_read())
        await asyncio.wait([self._listing], timeout=LIST_TIMEOUT_SECONDS)

    async def read(self, *tasks: TaskRow) -> None:
        if readings := [self._read_soon(each.worktree) for task in tasks for each in task.attempts if each.worktree]:
            await asyncio.wait(readings)

    @on(AttemptStarted)
    def read_at_start(self, event: AttemptStarted) -> None:
        """An existing branch or a fork has work from the start, which may land before anyone looks."""
        if event.session and (place := self._tasks.place_of(event.session.id)) and place.attempt.worktree:
            self._read_soon(place.attempt.worktree)

    @on(StateChanged)
    def read_after_turn(self, event: StateChanged) -> None:
        place = self._tasks.place_of(event.session.id)
        if place and place.attempt.worktree and event.previous is State.WORKING:
            self._read_soon(place.attempt.worktree)

    @on(CheckoutChanged)
    def read_after_change(self, event: CheckoutChanged) -> None:
        place = self._tasks.at(worktree := printable(str(event.root)))
        if place and not any(map(_is_working_agent, self._tasks.sessions_of(place.attempt))):
            self._read_soon(worktree)

    @on(WorktreeRemoved)
    async def forget_worktree(self, event: WorktreeRemoved) -> None:
        if place := self._tasks.at(printable(str(event.path))):
            await self._mark_removed(place)

    async def _adopt_and_read(self) -> None:
        with suppress(Problem):  # Without git, each attempt says so itself.
            await self._adopter.adopt_all()
        await self.read(*(task for task in self._tasks if not task.is_archived))

    def _read_soon(self, worktree: str) -> asyncio.Task[None]:
        self._outdated.add(worktree)
        if worktree not in self._readings:
            self._readings[worktree] = asyncio.create_task(self._read_while_outdated(worktree))
        return self._readings[worktree]

    async def _read_while_outdated(self, worktree: str) -> None:
        try:
            while worktree in self._outdated:
                async with self._slots:
                    self._outdated.discard(worktree)
                    if place := self._tasks.at(worktree):
                        try:
                            await self._read(place, Path(worktree))
                        except Problem as problem:
                            self._tasks.set_reading(place, Reading(problem=str(problem)))
        finally:
            del self._readings[worktree]

    async def _read(self, place: Place, root: Path) -> None:
        task, attempt = place
        if not await asyncio.to_thread(os.path.lexists, root):
            await self._look_for(place, root)
            return
        snapshots = self._snapshots.of(root)
        snapshot = await snapshots.fresh("base")
        if snapshot.problem or not (status := snapshot.status):
            self._tasks.set_reading(place, Reading(problem=snapshot.problem))
            return
        base, commits = await snapshots.ahead(status)
        has_nothing_left = not (commits or status.tracked or status.untracked) and base != status.branch
        is_landed = has_nothing_left and (
            await self._contains(root, "HEAD", attempt.tip) or await has_kept_commit(self._git, root)
        )
        tip = status.commit if commits else attempt.tip
        branch = printable(status.branch) if status.branch else attempt.branch
        if task in self._tasks and (is_landed, branch, tip) != (attempt.is_landed, attempt.branch, attempt.tip):
            attempt.is_landed, attempt.branch, attempt.tip = is_landed, branch, tip
            self._tasks.save(task)
        counts = [each.counts for each in snapshot.changes.values() if each.counts]
        changes = Changes(
            files=len(snapshot.changes) + snapshot.omitted,
            added=sum(added for added, _ in counts),
            removed=sum(removed for _, removed in counts),
            commits=commits,
        )
        self._tasks.set_reading(place, Reading(base and printable(base), changes))

    async def _look_for(self, place: Place, root: Path) -> None:
        """Ask git about a worktree whose folder is missing. It may only be on a disk that is not mounted."""
        task, attempt = place
        if not await asyncio.to_thread(os.path.lexists, repository := attempt.repository or root):
            raise NotFound(f"Its folder and its repository {repository} are missing.")
        trees = await self._checkouts.trees(Path(repository))
        if any(each.path == root for each in trees):
            self._tasks.set_reading(place, Reading(problem=f"Its folder {root} is missing."))
        elif moved := next((each for each in trees[1:] if each.branch and each.branch == attempt.branch), None):
            attempt.moved_from, attempt.folder = attempt.folder, printable(str(moved.path))
            self._tasks.save(task)
        else:
            await self._mark_removed(place)

    async def _mark_removed(self, place: Place) -> None:
        """Its branch may have been merged since the last reading."""
        attempt, repository = place.attempt, Path(place.attempt.repository or "/")
        with suppress(Problem):
            if attempt.tip and (base := await find_base(self._git, repository, attempt.branch)):
                tip = await self._checkouts.commit_of(repository, f"{LOCAL}{attempt.branch}") or attempt.tip
                attempt.is_landed |= base.name != attempt.branch and await self._contains(repository, base.commit, tip)
        if place.task in self._tasks:
            self._tasks.mark_removed(place)

    async def _contains(self, folder: Path, commit: str, ancestor: str | None) -> bool:
        command = ("merge-base", "--is-ancestor", ancestor or "", commit)
        return bool(ancestor) and (await self._git.run(folder, *command, accept=None)).exit_code == 0


def _is_working_agent(record: SessionRecord) -> bool:
    return record.status.state is State.WORKING and not record.active_backend.is_shell
