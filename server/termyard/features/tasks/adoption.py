"""Makes an attempt of each worktree that Termyard makes, or has made."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from termyard.core.events import Event, Events, on
from termyard.features.git.creation import WorktreeOpened
from termyard.features.git.model import Worktree
from termyard.features.git.unfinished import UnfinishedWorktrees
from termyard.features.git.worktrees import Worktrees
from termyard.features.projects import Projects
from termyard.features.tasks.model import AttemptRow, TaskRow
from termyard.features.tasks.starter import title_of
from termyard.features.tasks.states import has_had_turn
from termyard.features.tasks.store import Place, TaskStore
from termyard.git.base import stored_base
from termyard.git.command import Git
from termyard.launch.folders import printable
from termyard.model import clock
from termyard.model.choices import Choices
from termyard.model.errors import Problem
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore


@dataclass(frozen=True)
class AttemptStarted(Event):
    """An attempt has got its worktree. `is_new` is false if that was there before Termyard knew it as an attempt."""

    task: TaskRow
    session: SessionRecord | None
    is_new: bool


@dataclass(eq=False)
class WorktreeAdopter:
    _tasks: TaskStore
    _worktrees: Worktrees
    _unfinished: UnfinishedWorktrees
    _git: Git
    _projects: Projects
    _sessions: SessionStore
    _events: Events

    def __post_init__(self) -> None:
        # The paths and branches of the worktrees that someone else has made.
        self._foreign: set[tuple[str, str | None]] = set()

    @on(WorktreeOpened)
    def add_opened(self, event: WorktreeOpened) -> None:
        record, folder = event.session, printable(str(event.path))
        if earlier := self._tasks.at(folder):  # It has been removed by hand.
            self._tasks.mark_removed(earlier)
        if not (place := next((each for each in self._tasks.places if each.attempt.id == event.key), None)):
            # A fork of an attempt is another try at the same task.
            parent = self._tasks.place_of(record.parent or "")
            title = record.title if record.is_renamed else title_of(event.prompt) or event.branch
            task = parent.task if parent else _new_task(title, event.prompt, record.project, record.cwd, clock.now())
            task.attempts.append(attempt := _new_attempt(record))
            place = Place(task, attempt)
        place.attempt.repository, place.attempt.branch = printable(str(event.repository)), event.branch
        self._attach(place, folder, record, is_new=True)

    async def adopt_all(self) -> None:
        """Add the worktrees that are in no task, such as those of an earlier version."""
        listed = await self._worktrees.all()
        paths, worktrees = {each.path for each in listed}, list(filter(self._is_unknown, listed))
        self._foreign &= {(each.path, each.branch) for each in worktrees}
        for worktree in worktrees:
            if (key := (worktree.path, worktree.branch)) not in self._foreign:
                with suppress(Problem):
                    is_ours = await stored_base(self._git, Path(worktree.path), worktree.branch)
                    if (place := self._place_for(worktree, paths)) or is_ours:
                        self._adopt(worktree, place)
                    else:
                        self._foreign.add(key)

    def _is_unknown(self, worktree: Worktree) -> bool:
        return not (worktree.is_missing or self._tasks.at(worktree.path) or Path(worktree.path) in self._unfinished)

    def _place_for(self, worktree: Worktree, listed: set[str]) -> Place | None:
        """Find the attempt whose start was cut short once it had this worktree, or whose worktree was moved here."""
        for place in self._tasks.places if worktree.branch else ():
            attempt = place.attempt
            is_on_branch = (attempt.repository, attempt.branch) == (worktree.repository, worktree.branch)
            if is_on_branch and not attempt.is_removed and attempt.folder not in listed:
                return place
        return None

    def _adopt(self, worktree: Worktree, place: Place | None) -> None:
        if not self._is_unknown(worktree):
            return
        ids = [*worktree.sessions, *(each.id for each in worktree.needed_by)]
        records = sorted(
            filter(None, map(self._sessions.find, ids)), key=lambda each: (each.backend.is_shell, each.created_at)
        )
        record = next((each for each in records if Path(each.cwd).is_relative_to(worktree.path)), None)
        if not place:
            project = record.project if record else self._projects.containing(Path(worktree.repository))
            has_title = (
                record and not record.backend.is_shell and (record.is_renamed or record.title != record.plain_title)
            )
            title = record.title if record and has_title else worktree.branch or Path(worktree.path).name
            task = _new_task(title, "", project, worktree.repository, record.created_at if record else clock.now())
            task.attempts.append(attempt := _new_attempt(record))
            attempt.repository, attempt.branch = worktree.repository, worktree.branch
            place = Place(task, attempt)
        self._attach(place, worktree.path, record, is_new=False)

    def _attach(self, place: Place, folder: str, record: SessionRecord | None, *, is_new: bool) -> None:
        task, attempt = place
        attempt.moved_from = attempt.folder
        attempt.has_had_turn |= has_had_turn(record) if record else False
        attempt.folder, attempt.problem, task.is_draft = folder, None, False
        attempt.session = record.id if record else attempt.session
        self._tasks.save(task)
        self._events.publish(AttemptStarted(task, record, is_new))


def _new_task(title: str, prompt: str, project: str, cwd: str, created_at: datetime) -> TaskRow:
    return TaskRow(
        id=secrets.token_hex(6),
        project=project,
        title=title,
        prompt=prompt,
        cwd=printable(cwd),
        created_at=clock.to_wall(created_at),
        attempts=[],
    )


def _new_attempt(record: SessionRecord | None) -> AttemptRow:
    choices = record.choices if record else Choices()
    return AttemptRow(id=secrets.token_hex(6), agent=record.agent if record else None, **choices.model_dump())
