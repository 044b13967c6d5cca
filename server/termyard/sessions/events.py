"""The events in a session's life, in their usual order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from termyard.core.events import Event
from termyard.core.permissions import Caller
from termyard.launch.launcher import PreparedLaunch
from termyard.model.status import State
from termyard.sessions.model import Session
from termyard.sessions.record import SessionRecord


@dataclass(frozen=True)
class SessionEvent(Event):
    session: SessionRecord


@dataclass(frozen=True)
class ProcessLaunched(SessionEvent):
    """A process has started, and has sent no signal yet. A new session also gets this before the spawn."""

    launch: PreparedLaunch


class SessionOpened(SessionEvent):
    """A session has been launched or reopened. Clients learn of it next."""


class SignalApplied(SessionEvent):
    """A signal has changed what the status reducer knows, though perhaps not the status itself."""


@dataclass(frozen=True)
class SessionChanged(SessionEvent):
    # What clients now see of it.
    view: Session


@dataclass(frozen=True)
class StateChanged(SessionEvent):
    """The session has a new state. `previous` is None if it has just been opened."""

    state: State
    previous: State | None


class Naming(NamedTuple):
    """A session's title, and whether it is the user's."""

    title: str
    plain_title: str | None
    is_renamed: bool

    @classmethod
    def of(cls, record: SessionRecord) -> Self:
        return cls(record.title, record.plain_title, record.is_renamed)


@dataclass(frozen=True)
class SessionRenamed(SessionEvent):
    caller: Caller
    before: Naming


class SessionClosing(SessionEvent):
    """The session's terminal is about to be closed. The close waits for the listeners."""


class SessionClosed(SessionEvent):
    """The session has been closed. It may be reopened, with the same id."""


class SessionDeleted(SessionEvent):
    """The session has been deleted, and can't be reopened."""
