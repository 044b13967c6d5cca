"""Adds tasks, and starts their attempts."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from termyard.core.events import on
from termyard.core.permissions import Caller
from termyard.core.tasks import KeyedLocks
from termyard.features.canvas.editor import CanvasEditor
from termyard.features.canvas.trash import Trash
from termyard.features.conversations.restarts import Conversations
from termyard.features.dependants import Dependant, DependantsSought
from termyard.features.git.branches import BranchPlanner, free_name, stem_of
from termyard.features.git.creation import SOURCE_VARIABLE, WorktreeLauncher, same_subfolder
from termyard.features.git.model import MAX_BRANCH_LENGTH, WorktreeChoices, WorktreeOpenRequest
from termyard.features.git.options import WorktreeOptions, resolve_settings
from termyard.features.projects import Projects
from termyard.features.tasks.model import AttemptRow, SettingsRow, TaskRequest, TaskRow
from termyard.features.tasks.store import TaskStore
from termyard.git.repository import Checkouts
from termyard.git.status import find_root
from termyard.launch.folders import printable
from termyard.launch.request import Launch, SetUpCommand
from termyard.model.choices import Choices
from termyard.model.errors import Conflict, Invalid, NotFound, Problem
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate

MAX_TASKS = 500
TITLE_LENGTH = 80


def title_of(prompt: str) -> str:
    return truncate(" ".join(prompt.strip().partition("\n")[0].lstrip("# ").split()), TITLE_LENGTH)


@dataclass(eq=False)
class TaskStarter:
    _tasks: TaskStore
    _launcher: WorktreeLauncher
    _options: WorktreeOptions
    _conversations: Conversations
    _planner: BranchPlanner
    _checkouts: Checkouts
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _projects: Projects
    _trash: Trash
    _editor: CanvasEditor

    def __post_init__(self) -> None:
        self.locks = KeyedLocks()
        self._keys = KeyedLocks()
        self._naming = asyncio.Lock()

    async def check(self, request: TaskRequest) -> tuple[Path, Path]:
        """Raise if one of the agents could not start. Return the folder's real path, and its checkout's root."""
        for each in request.agents:
            launch = Launch(
                agent=each.agent,
                cwd=request.cwd,
                choices=Choices.model_validate(each.model_dump(include=set(Choices.model_fields))),
                prompt=request.prompt,
                files=tuple(request.files),
                revision=each.revision,
            )
            await self._lifecycle.check(launch)
        return await self._launcher.locate(request.cwd)

    async def add(self, request: TaskRequest, *, remember: bool) -> TaskRow:
        """Add a task. If none of its attempts starts, raise, and leave nothing.

        With `remember`, its settings become the defaults for its repository.
        """
        if not request.key:
            return await self._add(request, remember=remember)
        async with self._keys[request.key]:
            added = next((task for task in self._tasks if task.key == request.key and not task.is_archived), None)
            return added or await self._add(request, remember=remember)

    async def _add(self, request: TaskRequest, *, remember: bool) -> TaskRow:
        if len(self._tasks.shown) >= MAX_TASKS:
            raise Conflict(f"There are {MAX_TASKS} tasks, which is the limit. Archive one first.")
        folder, root = await self.check(request)
        # They are fixed now, so that a later start doesn't get the defaults that another task has left.
        settings = resolve_settings(request, await self._options.offer(root))
        task = TaskRow(
            id=secrets.token_hex(6),
            project=self._projects.chooser(request.project)(folder),
            title=request.title or title_of(request.prompt) or request.branch or "",
            prompt=request.prompt,
            key=request.key,
            files=request.files,
            cwd=printable(str(folder)),
            created_at=datetime.now(UTC),
            settings=SettingsRow.of(request).model_copy(update=settings.model_dump(exclude={"copies"})),
            is_draft=request.start == "draft",
            attempts=[
                AttemptRow(id=secrets.token_hex(6), **each.model_dump(exclude={"revision"})) for each in request.agents
            ],
        )
        if task.is_draft:
            task.title = task.title or "Untitled task"
            await self._tasks.add(task)
            return task
        async with self.locks[task.id]:
            try:
                await self._start(task, task.attempts)
            except Exception:
                if task in self._tasks and not task.has_worktree:
                    self._tasks.delete(task)
                raise
        if remember:
            await self._options.remember((await self._checkouts.trees(root))[0].path, settings)
        return task

    async def start(self, caller: Caller, id: str, attempt_id: str | None) -> TaskRow:
        """Start the attempts that have no worktree yet, and bring back the agent of each that has lost its own."""
        async with self.locks[id]:
            task = self._tasks.get(id)
            if task.is_archived:
                raise Conflict("This task is archived. Restore it first.")
            if not (attempts := [each for each in task.attempts if attempt_id in (None, each.id)]):
                raise NotFound(f"This task has no attempt {attempt_id!r}.")
            for attempt in attempts:
                agent = self._tasks.agent_of(attempt)
                if attempt.worktree and not (agent and agent.is_running):
                    await self._resume(caller, task, attempt, Path(attempt.worktree))
            if unstarted := [each for each in attempts if not each.folder]:
                await self._start(task, unstarted)
            return task

    async def suggest(self, root: Path, subject: str, agents: list[str], stem: str | None = None) -> list[str]:
        """Return a free branch name for each agent."""
        repository = printable(str((await self._checkouts.trees(root))[0].path))
        taken = await self._planner.taken(root)
        # Another task may be about to make its branches.
        taken += [
            attempt.branch
            for _, attempt in self._tasks.places
            if attempt.branch and attempt.repository == repository and not attempt.is_removed
        ]
        stem, names = stem or stem_of(subject), list[str]()
        for agent in agents:
            suffix = stem_of(agent) or "agent"
            names.append(free_name(f"{stem}-{suffix}" if stem and agents[1:] else stem or suffix, taken + names))
        return names

    @on(DependantsSought)
    def add_dependants(self, event: DependantsSought) -> None:
        for task in (each for each in self._tasks if each.is_draft and not each.is_archived):
            if any(event.matches(each.agent or "", each.account) for each in task.attempts):
                event.found.append(Dependant(kind="draft", id=task.id, title=task.title))

    async def _start(self, task: TaskRow, attempts: list[AttemptRow]) -> None:
        """Start attempts one after another, as git makes one worktree at a time. Raise if none of them starts."""
        failures = []
        with self._tasks.starting(task, attempts):
            async with self._naming:  # Another task sees these names only once this one is stored.
                await self._name_branches(task, [each for each in attempts if not each.branch])
                for attempt in attempts:
                    attempt.problem = None
                await self._tasks.add(task)
            for attempt in attempts:
                try:
                    await self._launcher.open(self._request_for(task, attempt), None, key=attempt.id)
                except Problem as problem:
                    attempt.problem, attempt.branch = str(problem), None
                    failures.append(problem)
                    self._tasks.save(task)
        if len(failures) == len(attempts):
            raise failures[0]

    async def _name_branches(self, task: TaskRow, attempts: list[AttemptRow]) -> None:
        _, root = await self._launcher.locate(task.cwd)
        repository = printable(str((await self._checkouts.trees(root))[0].path))
        if task.settings.branch and len(task.attempts) == 1:  # The user's own name is used as it is, or refused.
            names = [task.settings.branch.strip()]
        else:
            agents = [each.agent or "" for each in task.attempts]
            subject = task.prompt if task.title == title_of(task.prompt) else task.title
            names = await self.suggest(root, subject, agents, (task.settings.branch or "").strip())
        if max(map(len, names)) > MAX_BRANCH_LENGTH:
            message = f"With an agent's name, the branch's would pass {MAX_BRANCH_LENGTH} characters. Shorten it."
            raise Invalid(message, code="bad_branch")
        for attempt, name in zip(task.attempts, names, strict=True):
            if attempt in attempts:
                attempt.repository, attempt.branch = repository, name
        task.title = task.title or names[0]

    def _request_for(self, task: TaskRow, attempt: AttemptRow) -> WorktreeOpenRequest:
        return WorktreeOpenRequest(
            agent=attempt.agent or "",
            cwd=task.cwd,
            prompt=task.prompt,
            files=task.files,
            project=self._projects.or_home(task.project),
            worktree=WorktreeChoices(**task.settings.model_dump() | {"branch": attempt.branch}),
            **attempt.to(Choices).model_dump(),
        )

    async def _resume(self, caller: Caller, task: TaskRow, attempt: AttemptRow, worktree: Path) -> None:
        """Bring back an attempt's session if it is still kept. Start afresh if its agent never got the prompt."""
        exited = self._tasks.agent_of(attempt)
        kept = exited or next((each for each in self._trash.records if each.id == attempt.session), None)
        needs_prompt = task.has_prompt and not attempt.has_had_turn and not (kept and kept.can_resume)
        if kept and not needs_prompt:
            await (self._conversations.restart(kept.id) if exited else self._editor.reopen(caller, kept.id))
            return
        if not attempt.agent:
            raise Invalid("It is not known which agent worked here. Start one in its folder.", code="unknown_agent")
        folder = Path(task.cwd)
        if not await asyncio.to_thread(worktree.is_dir):
            raise Invalid(f"The folder {worktree} has been moved or removed.", code="folder_missing")
        root = await asyncio.to_thread(find_root, task.cwd) or folder
        cwd = await asyncio.to_thread(same_subfolder, folder, root, worktree)
        launch = Launch(agent=attempt.agent, cwd=str(cwd), choices=attempt.to(Choices))
        if needs_prompt:
            set_up = SetUpCommand(command, {SOURCE_VARIABLE: str(root)}) if (command := task.settings.set_up) else None
            launch = replace(launch, prompt=task.prompt, files=tuple(task.files), set_up=set_up)
        record = await self._lifecycle.open(launch, project_for=lambda _: self._projects.or_home(task.project))
        attempt.session = record.id
        self._tasks.save(task)
