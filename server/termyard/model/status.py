"""What a session is doing, and how we know."""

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
    """From the most trusted to the least."""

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
    """The command, diff or plan. It ends in … where it has been cut short."""
    diff: bool = False
    """`detail` is a diff, in which a line that begins with a letter names a file."""
    cut: bool = False
    """`detail` is only the start. `session.request` gives more."""
    too_long: bool = False
    """It can't be shown whole, so it can be denied here, but allowed only in the terminal."""
    notes: tuple[str, ...] = ()
    """Whatever else bears on the risk, such as that it leaves the sandbox."""
    folder: str | None = None
    """Where a command would run, if the CLI says so."""
    session_scope: str | None = None
    """What an answer with `for_session` would allow from now on. Null where there is no such answer."""
    questions: tuple[Question, ...] = ()
    answerable: bool = False
    """`session.answer` takes it. Any other is answered in the terminal."""


class Answer(Input):
    decision: Literal["allow", "deny"] | None = None
    """It may be left out beside `answers`."""
    answers: list[Annotated[list[Choice], Field(min_length=1, max_length=50)]] = Field(default=[], max_length=50)
    """For each of the request's questions, the labels of the chosen options, or words of your own."""
    reason: Annotated[str, Field(max_length=4000, pattern=r"\S")] | None = None
    """With `deny`: what the agent is told. It then goes on, where a bare denial ends its turn."""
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


class Status(Output):
    state: State
    source: Source
    reason: str
    since: datetime
    unread: bool = False
    guess: bool = False
    """It rests on a window title or on the screen."""
    request: Request | None = None

    @property
    def is_in_inbox(self) -> bool:
        return self.unread or self.request is not None
