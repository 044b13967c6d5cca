"""The API models of tasks, and their stored form."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from termyard.features.git.model import BranchName, WorktreeSettings
from termyard.model.base import Output
from termyard.model.choices import Argument, Choices, Mode
from termyard.model.machines import LOCAL
from termyard.sessions.model import Files, Title
from termyard.sessions.rows import ChoicesRow
from termyard.store.database import Row

MAX_AGENTS = 8

TaskState = Literal["draft", "running", "needs_you", "review", "landed", "archived"]
AttemptState = Literal["draft", "starting", "failed", "running", "needs_you", "review", "landed", "removed"]


class AgentChoices(Choices):
    agent: str = Field(max_length=200)


class AttemptRequest(AgentChoices):
    revision: int | None = None
    """As for `session.open`."""


class TaskSettings(WorktreeSettings):
    branch: BranchName | None = None
    """Defaults to the first words of the prompt. With several agents, each adds its name to it."""
    existing: bool = False
    """Work on `branch`, a local or remote branch that exists already. Only one agent can."""

    def check_branch(self, agents: int) -> None:
        if self.existing and not self.branch:
            raise ValueError("`existing` needs a `branch`")
        if self.existing and agents > 1:
            raise ValueError("only one agent can work on an existing branch: make it the `base` instead")


class TaskRequest(TaskSettings):
    cwd: Argument = Field(min_length=1)
    """A folder in a git repository. Each agent starts in the same subfolder of its worktree."""
    prompt: Argument
    agents: list[AttemptRequest] = Field(min_length=1, max_length=MAX_AGENTS)
    """Each gets an attempt. One agent may be listed twice."""
    files: Files = []
    """As for `session.open`."""
    title: Title | None = None
    """Defaults to the prompt's first line."""
    project: str | None = None
    """Defaults to the project whose folder contains `cwd`, or else `home`."""
    start: Literal["now", "draft"] = "now"
    """A draft waits for `task.start`."""
    key: str | None = Field(default=None, min_length=1, max_length=100)
    """An idempotency key. A request that repeats an open task's key returns that task, and starts nothing."""

    @model_validator(mode="after")
    def _fits_its_branch(self) -> Self:
        self.check_branch(len(self.agents))
        return self


class TaskDraft(Output):
    """What a draft was added with, beyond what a task shows."""

    agents: list[AgentChoices]
    files: list[str]
    settings: TaskSettings
    root: str | None
    """The root of the checkout that its folder is in, if that is still there."""
    title: str | None
    """Null if it is the prompt's first line."""


class Changes(Output):
    """A branch's own work, whether committed or not."""

    files: int
    added: int
    removed: int
    commits: int


class Attempt(Output):
    id: str
    agent: str | None
    """Null if it is not known what started in its worktree."""
    model: str | None
    permission_mode: Mode | None
    state: AttemptState
    session: str | None
    """Its agent's session, while that is open."""
    sessions: list[str]
    """Every open session that was started in its worktree."""
    folder: str | None
    """The root of its worktree, once that has been made."""
    branch: str | None
    base: str | None
    changes: Changes | None
    """Null until its worktree has been read. `task.list` and `task.get` read it afresh."""
    problem: str | None
    """Why it did not start, or why its worktree can't be read."""


class Task(Output):
    id: str
    machine: str = LOCAL
    project: str
    title: str
    prompt: str
    cwd: str
    state: TaskState
    attempts: list[Attempt]
    group: str | None
    """The group that holds its nodes on the canvas."""
    created_at: datetime


class TaskMessage(Output):
    type: Literal["task"] = "task"
    task: Task


class TaskRemovedMessage(Output):
    """A task has been archived or deleted."""

    type: Literal["task_removed"] = "task_removed"
    task: str


class AttemptRow(ChoicesRow):
    id: str
    agent: str | None
    session: str | None = None
    # The path of the main checkout. It and the branch are stored before the worktree is made.
    repository: str | None = None
    branch: str | None = None
    folder: str | None = None
    problem: str | None = None
    # Where its worktree was before the user moved it. Sessions that were started there stay with it.
    moved_from: str | None = None
    has_had_turn: bool = False
    # The last commit at which its branch was seen to have work of its own.
    tip: str | None = None
    is_landed: bool = False
    is_removed: bool = False

    @property
    def worktree(self) -> str | None:
        return None if self.is_removed else self.folder


class SettingsRow(Row):
    base: str | None = None
    location: str | None = None
    copies: list[str] | None = None
    set_up: str | None = None
    branch: str | None = None
    existing: bool = False


class TaskRow(Row):
    id: str
    project: str
    title: str
    prompt: str
    cwd: str
    created_at: datetime
    attempts: list[AttemptRow]
    key: str | None = None
    files: list[str] = []
    settings: SettingsRow = SettingsRow()
    is_draft: bool = False
    is_archived: bool = False
    # The nodes that archiving closed.
    closed: list[str] = []
    # It stays set if the user closes the group, so that no other is made.
    group: str | None = None

    @property
    def has_prompt(self) -> bool:
        return bool(self.prompt.strip() or self.files)

    @property
    def has_worktree(self) -> bool:
        return any(each.worktree for each in self.attempts)

    def verify(self) -> None:
        self.settings.to(TaskSettings)
        for attempt in self.attempts:
            attempt.to(Choices)
