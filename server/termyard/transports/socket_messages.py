"""The text frames of `/ws`. A binary frame is a 4-byte big-endian channel, then terminal bytes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, RootModel, ValidationError

from termyard.features.agents.views import CatalogChanged
from termyard.features.canvas import Node, NodeChanged
from termyard.features.sessions.model import Cols, Rows, Session, SessionChanged, SessionRemoved
from termyard.model.base import Output

Uint32 = Annotated[int, Field(ge=0, lt=2**32)]


class OnChannel(BaseModel):
    channel: Uint32


def channel_in(text: bytes) -> int | None:
    """The channel of a message that may be wrong in every other way."""
    try:
        return OnChannel.model_validate_json(text).channel
    except ValidationError:
        return None


class Attach(OnChannel):
    type: Literal["attach"]
    session: str


class Detach(OnChannel):
    type: Literal["detach"]


class Ack(OnChannel):
    type: Literal["ack"]
    bytes: Uint32


class Resize(OnChannel):
    type: Literal["resize"]
    cols: Cols
    rows: Rows


class Ping(BaseModel):
    type: Literal["ping"]
    max_silence: float | None = Field(default=None, gt=0, le=3600)
    """Seconds without a frame after which the socket is closed, so that keys held up on the way never arrive."""


class ClientMessage(RootModel[Annotated[Attach | Detach | Ack | Resize | Ping, Field(discriminator="type")]]):
    pass


class Hello(Output):
    type: Literal["hello"] = "hello"
    version: str
    sessions: list[Session]
    nodes: list[Node]


class Reset(Output):
    """Start from a fresh terminal: a snapshot follows, then live output."""

    type: Literal["reset"] = "reset"
    channel: int
    cols: int
    rows: int


class Size(Output):
    """The size changed at this point of the stream."""

    type: Literal["size"] = "size"
    channel: int
    cols: int
    rows: int


class Refusal(Output):
    """One message was refused. The socket stays open."""

    type: Literal["error"] = "error"
    channel: int | None
    code: str
    message: str


class Pong(Output):
    type: Literal["pong"] = "pong"


class ServerMessage(
    RootModel[Hello | Reset | Size | Refusal | Pong | SessionChanged | SessionRemoved | NodeChanged | CatalogChanged]
):
    pass
