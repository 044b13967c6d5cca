"""The operations and socket messages that stream, resize and read a terminal, and upload files to it."""

import shlex
import time
from typing import Literal

from pydantic import Field

from termyard.core.module import Module, RawBody
from termyard.core.permissions import Right
from termyard.core.routing import BY_ID, NAMED_MACHINE, THIS_MACHINE, machine_of
from termyard.core.tabs import Tab, TabMessage
from termyard.features.terminals.channels import ChannelMessage, Channels, ErrorMessage, Reset, Size, Uint32
from termyard.features.terminals.focus import FocusTracker
from termyard.features.terminals.size_overrides import SizeOverrides
from termyard.features.terminals.uploads import FIRST_PROMPTS, MAX_UPLOAD_BYTES, Uploads
from termyard.model.base import IdRequest, Input, Output
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.model import Cols, Grid, Rows
from termyard.sessions.store import SessionStore


class ScreenRequest(IdRequest):
    scrollback: bool = False


class FileRequest(Input):
    name: str = Field(max_length=1000)


class UploadRequest(FileRequest, IdRequest):
    pass


class Screen(Output):
    text: str


class Upload(Output):
    path: str
    quoted: str
    """The path as it can be typed into a shell."""


class Attach(ChannelMessage):
    type: Literal["attach"]
    session: str


class Detach(ChannelMessage):
    type: Literal["detach"]


class Ack(ChannelMessage):
    type: Literal["ack"]
    bytes: Uint32


class Resize(ChannelMessage):
    type: Literal["resize"]
    cols: Cols
    rows: Rows


class Fit(TabMessage):
    """Give a terminal this size until this socket closes. A `grid` of null restores its own size."""

    type: Literal["fit"]
    session: str = Field(max_length=200)
    grid: Grid | None


class Watch(TabMessage):
    """The user is looking at this session's terminal, or at none. It expires unless pings follow."""

    type: Literal["watch"]
    session: str | None = Field(max_length=200)


class Ping(TabMessage):
    type: Literal["ping"]
    max_silence: float | None = Field(default=None, gt=0, le=3600)
    """The socket is closed after this many seconds without a frame, so that delayed keys never arrive."""


class Pong(Output):
    type: Literal["pong"] = "pong"
    time: float = Field(default_factory=time.time)
    """The server's Unix time. A hub corrects the machine's times by it."""


module = Module(messages=[Reset, Size, ErrorMessage, Pong], relays_messages=False)


@module.operation(
    "session.screen", route="GET /api/sessions/{id}/screen", for_agents=Right.READ.on("id"), machine=BY_ID
)
async def read_screen(sessions: SessionStore, host: HostConnection, request: ScreenRequest) -> Screen:
    """Read the text of a session's terminal."""
    return Screen(text=(await host.read_screen(sessions.get(request.id).id, scrollback=request.scrollback)).text)


@module.operation(
    "session.upload",
    route="POST /api/sessions/{id}/uploads",
    for_agents=False,
    machine=BY_ID,
    status=201,
    max_bytes=MAX_UPLOAD_BYTES,
)
async def upload(sessions: SessionStore, uploads: Uploads, request: UploadRequest, body: RawBody) -> Upload:
    """Store a file for a session, outside any repository. It is kept for a month, or until the session is deleted."""
    path = await uploads.store(sessions.get(request.id).id, request.name, body)
    return Upload(path=str(path), quoted=shlex.quote(str(path)))


@module.operation(
    "upload.add",
    route="POST /api/uploads",
    for_agents=False,
    machine=NAMED_MACHINE,
    status=201,
    max_bytes=MAX_UPLOAD_BYTES,
)
async def upload_for_launch(uploads: Uploads, request: FileRequest, body: RawBody) -> Upload:
    """Store a file for the `files` of a session or a task that has yet to start. It is kept for a month."""
    path = await uploads.store(FIRST_PROMPTS, request.name, body)
    return Upload(path=str(path), quoted=shlex.quote(str(path)))


# A channel lives on the machine that the tab is connected to, even if its terminal is on another.
@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def attach(channels: Channels, tab: Tab, message: Attach) -> None:
    channels.attach(tab, message.channel, message.session)


@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def detach(channels: Channels, tab: Tab, message: Detach) -> None:
    channels.detach(tab, message.channel)


@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def ack(channels: Channels, tab: Tab, message: Ack) -> None:
    channels.ack(tab, message.channel, message.bytes)


@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def resize(channels: Channels, tab: Tab, message: Resize) -> None:
    channels.resize(tab, message.channel, message.cols, message.rows)


@module.socket_message(for_agents=False, machine=machine_of("session"))
def fit(overrides: SizeOverrides, tab: Tab, message: Fit) -> None:
    overrides.set(tab, message.session, message.grid)


@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def watch(focus: FocusTracker, tab: Tab, message: Watch) -> None:
    focus.watch(tab, message.session)


@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def ping(focus: FocusTracker, tab: Tab, message: Ping) -> None:
    focus.renew(tab)
    tab.limit_silence(message.max_silence)
    tab.send_message(Pong())
