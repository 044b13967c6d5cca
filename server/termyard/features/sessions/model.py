"""A session as it is stored, and as clients see it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from termyard.launch.plan import Launch
from termyard.model.base import Output
from termyard.model.choices import DEFAULT_ACCOUNT, Argument, Choices, Mode
from termyard.model.status import Status
from termyard.status.reducer import Tracked

DEFAULT_COLS, DEFAULT_ROWS = 100, 30

Cols = Annotated[int, Field(ge=10, le=500)]
Rows = Annotated[int, Field(ge=2, le=200)]


class LaunchRequest(Choices):
    agent: str = Field(max_length=200)
    cwd: Argument = Field(min_length=1)
    """A folder on the server's machine. `~` is understood, and a relative path starts at the home folder."""
    prompt: Argument | None = None

    def as_launch(self) -> Launch:
        choices = Choices(**self.model_dump(include=set(Choices.model_fields)))
        return Launch(agent=self.agent, cwd=self.cwd, choices=choices, prompt=self.prompt)


class Session(Output):
    id: str
    machine: str = "local"
    agent: str
    title: str
    cwd: str
    pid: int | None
    cols: int
    rows: int
    exit_code: int | None
    conversation_id: str | None
    model: str | None
    effort: str | None
    permission_mode: Mode | None
    account: str
    """An account's id, or `default`."""
    api_key_variable: str | None
    """The variable whose API key was in force at the launch."""
    sign_in: bool
    """It runs its agent's login."""
    created_at: datetime
    status: Status


class SessionChanged(Output):
    type: Literal["session"] = "session"
    session: Session


class SessionRemoved(Output):
    type: Literal["removed"] = "removed"
    session: str


class Record(BaseModel):
    id: str
    token: str = Field(repr=False)
    agent: str
    title: str
    cwd: str
    cols: int
    rows: int
    choices: Choices
    created_at: datetime
    tracked: Tracked
    pid: int | None = None
    exit_code: int | None = None
    conversation_id: str | None = None
    api_key_variable: str | None = None
    sign_in: bool = False
    # A CLI saves a conversation only from its first turn, and can't resume it before.
    can_resume: bool = False
    # The sequence number of the last event of the host that has been applied.
    cursor: int = 0

    @property
    def status(self) -> Status:
        return self.tracked.status

    @property
    def account(self) -> str:
        return self.choices.account or DEFAULT_ACCOUNT

    def view(self) -> Session:
        return Session.model_validate(
            vars(self.choices) | vars(self) | {"status": self.status, "account": self.account}
        )
