"""A session as it is stored, and as clients see it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from termyard.model.base import Output
from termyard.model.choices import Choices
from termyard.model.status import Status
from termyard.status.reducer import Tracked

DEFAULT_COLS, DEFAULT_ROWS = 100, 30

Cols = Annotated[int, Field(ge=10, le=500)]
Rows = Annotated[int, Field(ge=2, le=200)]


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
    # A CLI saves a conversation only from its first turn, and can't resume it before.
    can_resume: bool = False
    # The sequence number of the last event of the host that has been applied.
    cursor: int = 0

    @property
    def status(self) -> Status:
        return self.tracked.status

    def view(self) -> Session:
        return Session.model_validate(self, from_attributes=True)
