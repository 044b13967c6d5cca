"""The text frames of `/ws`. A binary frame is a 4-byte big-endian channel, then terminal bytes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, RootModel

from termyard.features.canvas import Node, NodeChanged
from termyard.features.sessions.model import Cols, Rows, Session, SessionChanged, SessionRemoved
from termyard.model.base import Output

Uint32 = Annotated[int, Field(ge=0, lt=2**32)]


class Attach(BaseModel):
    type: Literal["attach"]
    channel: Uint32
    session: str


class Detach(BaseModel):
    type: Literal["detach"]
    channel: Uint32


class Ack(BaseModel):
    type: Literal["ack"]
    channel: Uint32
    bytes: Uint32


class Resize(BaseModel):
    type: Literal["resize"]
    channel: Uint32
    cols: Cols
    rows: Rows


class Ping(BaseModel):
    type: Literal["ping"]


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


class ServerMessage(RootModel[Hello | Reset | Size | Refusal | Pong | SessionChanged | SessionRemoved | NodeChanged]):
    pass
