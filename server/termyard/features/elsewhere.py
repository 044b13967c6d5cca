"""Other machines, as the core sees them. Here there are none, and the `machines` module puts its hub in this place."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from termyard.features.canvas.geometry import Box
from termyard.features.core.broadcast import Broadcast
from termyard.features.core.module import Caller, Operation, RawBody
from termyard.features.projects import Project
from termyard.features.sessions.model import Grid, Session
from termyard.host.client import ViewSink
from termyard.model.base import Input, Json, Output
from termyard.model.errors import Invalid, NotFound, describe_errors
from termyard.model.machines import LOCAL

Message = TypeVar("Message", bound=BaseModel)
# Carries a call out on this machine.
Here = Callable[["Call"], Awaitable[BaseModel | None]]


class Machine(Output):
    id: str
    """Its name in the config file."""
    ssh: str
    state: Literal["connecting", "online", "offline"]
    since: datetime
    reason: str | None = None
    """Why it is offline, in the words of ssh where it has any."""
    remedy: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class Call:
    caller: Caller
    operation: Operation
    fields: Json
    body: RawBody | None
    machine: str | None  # If the caller has named one.

    def validated(self) -> Input:
        try:
            return self.operation.input.model_validate(self.fields)
        except ValidationError as error:
            raise Invalid(f"The request is not valid: {describe_errors(error)}.") from None


class Streams(Protocol):
    """Terminals, on this machine or another."""

    def watch(self, terminal: str, sink: ViewSink) -> int: ...
    def unwatch(self, view: int) -> None: ...
    def write(self, view: int, data: bytes) -> None: ...
    def ack(self, view: int, count: int) -> None: ...


class RemoteStreams(Streams, Protocol):
    """With what else a tab can ask of the machine that has them."""

    def resize(self, view: int, cols: int, rows: int) -> None: ...
    def fit(self, tab: object, session: str, grid: Grid | None) -> None: ...
    def look(self, project: str, view: Box) -> None: ...


class Elsewhere:
    def __init__(self) -> None:
        # Apart from this machine's own, whose listeners take every session for one of theirs.
        self.broadcast = Broadcast()

    @property
    def sessions(self) -> Mapping[str, Session]:
        return {}

    @property
    def projects(self) -> Mapping[str, Project]:
        return {}

    def is_online(self, machine: str) -> bool:
        return True

    def streams_of(self, id: str) -> RemoteStreams | None:
        """Of the machine that has this session or project, unless that is this one."""
        return None

    def leave(self, tab: object) -> None: ...

    def complete(self, message: Message) -> Message:
        """A message that lists all of something, with what the other machines have of it."""
        return message

    async def perform(self, call: Call, here: Here) -> BaseModel | None:
        if call.machine not in (None, LOCAL):
            raise NotFound(f"There is no machine {call.machine!r}. The config file names them as [machines.NAME].")
        return await here(call)
