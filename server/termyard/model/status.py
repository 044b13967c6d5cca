"""The API's models of a session's status, its open request and the answer to that."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from termyard.model.base import Input, Output

Choice = Annotated[str, Field(min_length=1, max_length=4000)]


class State(StrEnum):
    UNKNOWN = "unknown"
    IDLE = "idle"
    WORKING = "working"
    WAITING = "waiting"
    BLOCKED = "blocked"
    DONE = "done"
    ERROR = "error"
    EXITED = "exited"


class Source(StrEnum):
    """Where a status came from, from the most trusted to the least."""

    PROCESS = "process"
    USER = "user"
    REPORT = "osc7501"
    HOOK = "hook"
    TOOL = "tool"
    TRANSCRIPT = "transcript"
    TITLE = "title"
    SCREEN = "screen"

    @property
    def is_guess(self) -> bool:
        return self in (Source.TITLE, Source.SCREEN)


class RequestKind(StrEnum):
    PERMISSION = "permission"
    QUESTION = "question"
    AUTH = "auth"

    @property
    def state(self) -> State:
        return State.WAITING if self is RequestKind.QUESTION else State.BLOCKED


class Option(Output):
    label: str
    description: str = ""


class Question(Output):
    text: str
    options: tuple[Option, ...] = ()
    multiple: bool = False
    """More than one option may be chosen."""


class Request(Output):
    """Something that the program has asked the user."""

    id: str
    kind: RequestKind
    summary: str
    detail: str = ""
    """The command, diff or plan. It ends in … if truncated."""
    diff: bool = False
    """`detail` is a diff, in which a line that begins with a letter names a file."""
    cut: bool = False
    """`detail` is truncated. `session.request` returns more."""
    too_long: bool = False
    """It can't be shown whole, so it can be denied here, but allowed only in the terminal."""
    notes: tuple[str, ...] = ()
    """Other risks, such as running outside the sandbox."""
    folder: str | None = None
    """Where a command would run, if the CLI says so."""
    session_scope: str | None = None
    """What an answer with `for_session` would allow from now on. Null if that is not offered."""
    questions: tuple[Question, ...] = ()
    answerable: bool = False
    """It can be answered with `session.answer`. Otherwise use the terminal."""


class Answer(Input):
    decision: Literal["allow", "deny"] | None = None
    """Optional if `answers` is given."""
    answers: list[Annotated[list[Choice], Field(min_length=1, max_length=50)]] = Field(default=[], max_length=50)
    """For each question, the labels of the chosen options, or your own text."""
    reason: Annotated[str, Field(max_length=4000, pattern=r"\S")] | None = None
    """With `deny`: a message for the agent, which then continues. Without one, a denial ends its turn."""
    for_session: bool = False
    """With `allow`: also allow the request's `session_scope`, until the agent exits."""

    @model_validator(mode="after")
    def _fits_its_decision(self) -> Self:
        if self.reason and self.decision != "deny":
            raise ValueError("a `reason` goes with the `decision` `deny`")
        if self.for_session and self.decision != "allow":
            raise ValueError("`for_session` goes with the `decision` `allow`")
        return self

    @property
    def allows(self) -> bool:
        return self.decision != "deny"


class Subagent(Output):
    id: str
    title: str
    since: datetime


class BackgroundCommand(Output):
    id: str
    title: str
    since: datetime


class Status(Output):
    state: State
    source: Source
    reason: str
    since: datetime
    unread: bool = False
    guess: bool = False
    """It was inferred from the window title or the screen."""
    retrying: bool = False
    """It is `working`, but a request to its model has failed and is being tried again. `reason` says why."""
    request: Request | None = None

    @property
    def is_in_inbox(self) -> bool:
        return self.unread or self.request is not None
