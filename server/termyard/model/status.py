"""What a session is doing, and how we know."""

from datetime import datetime
from enum import StrEnum

from termyard.model.base import Output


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
    PROCESS = "process"
    REPORT = "osc7501"
    HOOK = "hook"


class RequestKind(StrEnum):
    PERMISSION = "permission"
    QUESTION = "question"
    AUTH = "auth"


class Request(Output):
    """Something that the program has asked the user."""

    id: str
    kind: RequestKind
    summary: str


class Status(Output):
    state: State
    source: Source
    reason: str
    since: datetime
    unread: bool = False
    request: Request | None = None
