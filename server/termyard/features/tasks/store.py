"""Stores the tasks, knows which sessions belong to each, and tells the tabs when one changes."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from termyard.core.container import Service
from termyard.core.events import Event, Events, on
from termyard.core.tabs import Broadcast
from termyard.features.projects import Projects, ProjectSought
from termyard.features.tasks.model import Attempt, AttemptRow, Changes, Task, TaskMessage, TaskRemovedMessage, TaskRow
from termyard.features.tasks.states import attempt_state, has_had_turn, task_state
from termyard.launch.folders import printable, real_path
from termyard.model.errors import NotFound
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database

# This many archived tasks are kept, beside those that still have a worktree.
MAX_ARCHIVED = 200
INTERRUPTED = "Termyard stopped before this attempt had started."


class Place(NamedTuple):
    task: TaskRow
    attempt: AttemptRow


class Reading(NamedTuple):
    """What was last read of an attempt's worktree."""

    base: str | None = None
    changes: Changes | None = None
    problem: str | None = None


@dataclass(frozen=True)
class FoldersUnresolved(Event):
    sessions: list[SessionRecord]


@dataclass(eq=False)
class TaskStore(Service):
    """A session belongs to the attempt in whose worktree it was launched. A shell's `cd` doesn't change that."""

    _database: Database
    _sessions: SessionStore
    _projects: Projects
    _events: Events
    _broadcast: Broadcast

    def __post_init__(self) -> None:
        self._table = self._database.table(TaskRow)
        self._tasks: dict[str, TaskRow] = {}
        self._by_worktree: dict[str, Place] = {}
        self._by_folder: dict[str, Place] = {}
        # Each session's `cwd`, and the real path of that.
        self._folders: dict[str, tuple[str, str]] = {}
        self._members: dict[str, Place] = {}
        self._readings: dict[str, Reading] = {}
        self._starting: set[str] = set()
        # What the tabs were last told. They hear nothing of archived tasks.
        self.shown: dict[str, Task] = {}

    async def start(self) -> None:
        self._tasks = await self._table.load()
        for task in (each for each in self if not each.is_draft):
            for attempt in (each for each in task.attempts if not each.folder):
                attempt.problem = attempt.problem or INTERRUPTED
        self._folders = {record.id: (record.cwd, record.cwd) for record in self._sessions}
        self._regroup()
        self.shown = {task.id: self.view(task) for task in self if not task.is_archived}
        # A folder on a hung mount must not hold up the start.
        asyncio.get_running_loop().call_soon(self._events.publish, FoldersUnresolved(list(self._sessions)))

    def __iter__(self) -> Iterator[TaskRow]:
        return iter(list(self._tasks.values()))

    def __contains__(self, task: TaskRow) -> bool:
        return task.id in self._tasks

    def get(self, id: str) -> TaskRow:
        if id not in self._tasks:
            raise NotFound(f"There is no task {id!r}. It may have been deleted.")
        return self._tasks[id]

    @property
    def places(self) -> list[Place]:
        return [Place(task, attempt) for task in self for attempt in task.attempts]

    def place_of(self, session: str) -> Place | None:
        return self._members.get(session)

    def at(self, worktree: str) -> Place | None:
        return self._by_worktree.get(worktree)

    @on(ProjectSought)
    def add_project(self, event: ProjectSought) -> None:
        places = (self.at(printable(str(each))) for each in (event.folder, *event.folder.parents))
        event.found.extend(place.task.project for place in places if place)

    def sessions_of(self, attempt: AttemptRow) -> list[SessionRecord]:
        ids = (id for id, place in self._members.items() if place.attempt is attempt)
        return sorted(filter(None, map(self._sessions.find, ids)), key=lambda record: record.created_at)

    def agent_of(self, attempt: AttemptRow) -> SessionRecord | None:
        """Return the session that an attempt began with, or else another agent's in its worktree."""
        sessions = self.sessions_of(attempt)
        own = next((each for each in sessions if each.id == attempt.session), None)
        return own or next((each for each in sessions if not each.backend.is_shell), None)

    def is_starting(self, attempt: AttemptRow) -> bool:
        return attempt.id in self._starting

    @contextmanager
    def starting(self, task: TaskRow, attempts: list[AttemptRow]) -> Iterator[None]:
        ids = {each.id for each in attempts}
        self._starting |= ids
        try:
            yield
        finally:
            self._starting -= ids
            if task in self:
                self.save(task)

    async def add(self, task: TaskRow) -> None:
        """Store a new task, or raise. `save` is for one that exists whatever the disk says."""
        await self._table.save(task.id, task)
        self._tasks[task.id] = task
        self._show(task)

    def save(self, task: TaskRow) -> None:
        """Store and show a task whose fields have been changed."""
        self._tasks[task.id] = task
        self._table.save_soon(task.id, task)
        self._regroup()
        self._show(task)
        for old in [each for each in self if each.is_archived and not each.has_worktree][:-MAX_ARCHIVED]:
            self.delete(old)

    def delete(self, task: TaskRow) -> None:
        del self._tasks[task.id]
        self._table.delete_soon(task.id)
        for attempt in task.attempts:
            self._readings.pop(attempt.id, None)
        self._regroup()
        self._hide(task)

    def mark_removed(self, place: Place) -> None:
        """Note that an attempt's worktree is gone. A task that has lost its last one is archived."""
        task, attempt = place
        attempt.is_removed = True
        self._readings.pop(attempt.id, None)
        task.is_archived |= not (task.has_worktree or any(map(self.is_starting, task.attempts)))
        self.save(task)

    def set_reading(self, place: Place, reading: Reading) -> None:
        self._readings[place.attempt.id] = reading
        self._show(place.task)

    def view(self, task: TaskRow) -> Task:
        attempts = [self._view_of(task, each) for each in task.attempts]
        return Task(
            id=task.id,
            project=self._projects.or_home(task.project),
            title=task.title,
            prompt=task.prompt,
            cwd=task.cwd,
            state=task_state(task, {each.state for each in attempts}),
            attempts=attempts,
            group=task.group,
            created_at=task.created_at,
        )

    @on(SessionChanged)
    def follow_session(self, event: SessionChanged) -> None:
        record = event.session
        if self._folders.get(record.id, ("",))[0] != record.cwd:
            self._set_folder(record, record.cwd)
            self._events.publish(FoldersUnresolved([record]))
        if not (place := self._members.get(record.id)):
            return
        task, attempt = place
        if not attempt.has_had_turn and has_had_turn(record):
            attempt.has_had_turn = True
            self.save(task)
        if task.project != record.project and all(
            each.project == record.project for other in task.attempts for each in self.sessions_of(other)
        ):
            task.project = record.project
            self.save(task)
        self._show(task)

    @on(FoldersUnresolved)
    async def resolve_folders(self, event: FoldersUnresolved) -> None:
        folders = [(record, record.cwd) for record in event.sessions]
        resolved = await asyncio.to_thread(lambda: [printable(str(real_path(cwd))) for _, cwd in folders])
        for (record, cwd), real in zip(folders, resolved, strict=True):
            if record in self._sessions and record.cwd == cwd != real:
                self._set_folder(record, real)

    @on(SessionClosed)
    def forget_session(self, event: SessionClosed) -> None:
        self._folders.pop(event.session.id, None)
        if place := self._members.pop(event.session.id, None):
            self._show(place.task)

    def _set_folder(self, record: SessionRecord, real: str) -> None:
        self._folders[record.id] = record.cwd, real
        before, place = self._members.pop(record.id, None), self._place_of_folder(real)
        if place:
            self._members[record.id] = place
            if place.task.is_archived:  # The user has taken the work up again.
                place.task.is_archived = False
                self.save(place.task)
        for task, _ in filter(None, (before, place)):
            self._show(task)

    def _regroup(self) -> None:
        worktrees = {place.attempt.worktree: place for place in self.places if place.attempt.worktree}
        if worktrees != self._by_worktree:
            moved = {place.attempt.moved_from: place for place in worktrees.values() if place.attempt.moved_from}
            self._by_worktree, self._by_folder = worktrees, moved | worktrees
            places = {id: self._place_of_folder(real) for id, (_, real) in self._folders.items()}
            self._members = {id: place for id, place in places.items() if place}

    def _place_of_folder(self, folder: str) -> Place | None:
        while folder not in self._by_folder and (parent := os.path.dirname(folder)) != folder:  # noqa: PTH120
            folder = parent
        return self._by_folder.get(folder)

    def _view_of(self, task: TaskRow, attempt: AttemptRow) -> Attempt:
        sessions, reading = self.sessions_of(attempt), self._readings.get(attempt.id, Reading())
        agent, has_changes = self.agent_of(attempt), bool(reading.changes and reading.changes.files)
        return Attempt(
            id=attempt.id,
            agent=agent.agent if agent else attempt.agent,
            model=agent.choices.model if agent else attempt.model,
            permission_mode=agent.mode.shown.choice if agent else attempt.permission_mode,
            state=attempt_state(
                task, attempt, sessions, is_starting=self.is_starting(attempt), has_changes=has_changes
            ),
            session=agent.id if agent else None,
            sessions=[each.id for each in sessions],
            folder=attempt.folder,
            branch=attempt.branch,
            base=reading.base,
            changes=reading.changes,
            problem=attempt.problem or reading.problem,
        )

    def _show(self, task: TaskRow) -> None:
        if task.is_archived or task not in self:
            self._hide(task)
        elif (view := self.view(task)) != self.shown.get(task.id):
            self.shown[task.id] = view
            self._broadcast.send(TaskMessage(task=view))

    def _hide(self, task: TaskRow) -> None:
        if self.shown.pop(task.id, None):
            self._broadcast.send(TaskRemovedMessage(task=task.id))
