"""The API models of sessions: the requests that open one, and the session that clients get."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from termyard.launch.request import Launch
from termyard.model.base import Output
from termyard.model.choices import Argument, Choices, Mode
from termyard.model.machines import LOCAL
from termyard.model.shell import ShellStatus
from termyard.model.status import BackgroundCommand, Source, State, Status, Subagent
from termyard.model.tools import ToolConnection
from termyard.model.usage import Usage

MIN_COLS, MAX_COLS, MIN_ROWS, MAX_ROWS = 10, 500, 2, 200
MAX_TITLE_LENGTH = 200
MAX_FILES = 10

Cols = Annotated[int, Field(ge=MIN_COLS, le=MAX_COLS)]
Rows = Annotated[int, Field(ge=MIN_ROWS, le=MAX_ROWS)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TITLE_LENGTH)]


def _check_path(path: str) -> str:
    if not path.startswith("/") or "\n" in path or "\r" in path:
        raise ValueError("must be an absolute path, on one line")
    return path


Files = Annotated[
    list[Annotated[Argument, Field(max_length=4096), AfterValidator(_check_path)]], Field(max_length=MAX_FILES)
]


class Grid(Output):
    cols: Cols
    rows: Rows


DEFAULT_SIZE = Grid(cols=100, rows=30)


class LaunchRequest(Choices):
    agent: str = Field(max_length=200)
    cwd: Argument = Field(min_length=1)
    """`~` is expanded. A relative path starts at the calling agent's folder, or else at home."""
    prompt: Argument | None = None

    def as_launch(self) -> Launch:
        choices = Choices(**self.model_dump(include=set(Choices.model_fields)))
        return Launch(agent=self.agent, cwd=self.cwd, choices=choices, prompt=self.prompt)


class OpenRequest(LaunchRequest):
    revision: int | None = None
    """The agent's revision that these choices were made for. The launch is refused if that has changed."""
    project: str | None = None
    """Defaults to the project whose folder contains `cwd`, or else `home`."""
    title: Title | None = None
    files: Files = []
    """The absolute paths of images and other files that go with the prompt."""
    cols: Cols = DEFAULT_SIZE.cols
    rows: Rows = DEFAULT_SIZE.rows

    def as_launch(self) -> Launch:
        return replace(super().as_launch(), revision=self.revision, files=tuple(self.files))

    @property
    def size(self) -> Grid:
        return Grid(cols=self.cols, rows=self.rows)

    @property
    def consent_details(self) -> dict[str, str]:
        """Extra details to show to a user who is asked to allow this launch."""
        return {"Files": ", ".join(self.files)}


Stall = Literal["resume_failed", "lost", "follow_ups"]


class Session(Output):
    id: str
    machine: str = LOCAL
    agent: str
    title: str
    plain_title: str | None = None
    """Its last title that did not come from an agent or a prompt, if that is known."""
    project: str
    cwd: str
    """The folder in which it was launched."""
    folder: str | None = None
    """The folder in which it works now, after a shell's `cd` or an agent's move to a worktree."""
    pid: int | None
    cols: int
    rows: int
    borrowed_from: Grid | None
    """The size to restore, while a tab has fitted the terminal to its own screen."""
    exit_code: int | None
    conversation_id: str | None
    model: str | None
    """The model chosen at launch, or later inside the CLI. Null is the CLI's default."""
    model_in_force: str | None = None
    """The model that the CLI last said it was using."""
    effort: str | None
    model_mode: str | None
    service_tier: str | None
    context_window: str | None
    permission_mode: Mode | None
    """The mode in force. Null if it is a CLI's default that has not been read, or a mode that can't be chosen."""
    permission_mode_name: str | None = None
    """A name for the mode in force, if it differs from all those that can be chosen."""
    permission_mode_in_doubt: bool = False
    """The mode may have been changed inside the CLI, and can't be read."""
    account: str
    """An account's id, or `default`."""
    api_key_variable: str | None
    """The environment variable whose API key was in force at launch."""
    sign_in: bool
    """The session runs its agent's login command."""
    created_at: datetime
    parent: str | None
    """The session that it was forked from."""
    opened_by: str | None
    """The session whose agent opened it."""
    status: Status
    steady_since: datetime | None = None
    """Like `status.since`, but it stays the same when the clock is set, so it identifies the status. Don't show it."""
    subagents: list[Subagent]
    background: list[BackgroundCommand] = []
    """The commands that its agent has left running. They end when the agent does."""
    shell: ShellStatus | None = None
    """What a shell is running, and what it ran last. Null for any other program, and if that can't be told."""
    last_message: str | None
    usage: Usage
    warning: str | None
    """Why its status may be wrong, and what to do about that."""
    integration: ToolConnection | None
    """Whether its agent has Termyard's tools."""
    can_resume: bool
    """A restart would bring its conversation back."""
    resume_problem: str | None
    """Why the last resume failed."""
    resume_problem_code: str | None = None
    """The error code of that failure, if it was refused: `folder_missing` or `conversation_lost`, for example."""
    can_branch: bool
    can_park: bool
    parked: bool
    lost: bool
    """It was running when the machine or the PTY host stopped."""
    follow_ups_stuck: bool = False
    """Its follow-ups are on hold, or something in its terminal blocks them."""
    stall: Stall | None = None
    """What keeps it from going on until you act. It stays in the inbox meanwhile, even once it has been seen."""


class Sessions(Output):
    sessions: list[Session]


class SessionMessage(Output):
    type: Literal["session"] = "session"
    session: Session


class SessionRemovedMessage(Output):
    type: Literal["removed"] = "removed"
    session: str


class StatusChange(Output):
    at: datetime
    state: State
    source: Source
    reason: str
