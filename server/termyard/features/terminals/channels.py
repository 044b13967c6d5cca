"""Streams terminals to tabs. A channel carries one terminal's output to one tab, and that tab's keystrokes back."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from termyard.core.events import on
from termyard.core.routing import MachineRouter, RemoteMessage, TerminalStreams
from termyard.core.tabs import Tab, TabClosed, TabMessage
from termyard.host.busy_poll import BusyPoll
from termyard.model.base import Output
from termyard.model.errors import Conflict, NotFound
from termyard.model.machines import LOCAL
from termyard.sessions.events import SessionClosed
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import SessionRemovedMessage
from termyard.sessions.store import SessionStore

# A binary frame starts with the channel's number in this many bytes, big-endian.
CHANNEL_BYTES = 4
MAX_CHANNELS = 512
# A snapshot can run to megabytes, and many WebSocket clients refuse a frame of more than one.
# The page takes a shorter frame as the end of a snapshot.
MAX_FRAME_BYTES = 256 * 1024
# Busy-poll this long for an echo, which is usually faster. A key with no echo costs this much processor time.
ECHO_SECONDS = 0.001

Uint32 = Annotated[int, Field(ge=0, lt=2**32)]


class ChannelMessage(TabMessage):
    channel: Uint32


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


class ErrorMessage(Output):
    """One message was refused. The socket stays open."""

    type: Literal["error"] = "error"
    channel: int | None
    code: str
    message: str


class Channel:
    def __init__(self, tab: Tab, number: int, session: str, machine: str, streams: TerminalStreams) -> None:
        self.session = session
        self.machine = machine
        self.streams = streams
        self._tab = tab
        self._number = number
        self._prefix = number.to_bytes(CHANNEL_BYTES)
        self._busy_poll = BusyPoll()
        self.view = streams.watch(session, self)

    def write(self, keys: bytes) -> None:
        self.streams.write(self.view, keys)
        self._busy_poll.begin(ECHO_SECONDS)

    def reset(self, cols: int, rows: int) -> None:
        self._tab.send_message(Reset(channel=self._number, cols=cols, rows=rows))

    def size(self, cols: int, rows: int) -> None:
        self._tab.send_message(Size(channel=self._number, cols=cols, rows=rows))

    def output(self, data: bytes) -> None:
        self._busy_poll.end()
        for start in range(0, len(data), MAX_FRAME_BYTES):
            self._tab.send_binary(self._prefix + data[start : start + MAX_FRAME_BYTES])

    def refused(self, code: str, message: str) -> None:
        self._tab.send_message(ErrorMessage(channel=self._number, code=code, message=message))


@dataclass(eq=False)
class Channels:
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _host: HostConnection
    _router: MachineRouter

    def __post_init__(self) -> None:
        self._by_tab: dict[Tab, dict[int, Channel]] = {}

    def get(self, tab: Tab, number: int) -> Channel:
        try:
            return self._by_tab[tab][number]
        except KeyError:
            raise NotFound(f"Channel {number} is not attached to a session.") from None

    def attach(self, tab: Tab, number: int, session: str) -> None:
        self.detach(tab, number)
        if len(channels := self._by_tab.setdefault(tab, {})) >= MAX_CHANNELS:
            raise Conflict(f"One socket carries at most {MAX_CHANNELS} channels.")
        if (machine := self._router.owners([session]).get(session, LOCAL)) == LOCAL:
            channels[number] = Channel(tab, number, self._sessions.get(session).id, machine, self._host)
        else:
            channels[number] = Channel(tab, number, session, machine, self._router.streams(machine))

    def detach(self, tab: Tab, number: int) -> None:
        if channel := self._by_tab.get(tab, {}).pop(number, None):
            channel.streams.unwatch(channel.view)

    def ack(self, tab: Tab, number: int, count: int) -> None:
        # An ack can cross the removal of its session, so a missing channel is no error.
        if channel := self._by_tab.get(tab, {}).get(number):
            channel.streams.ack(channel.view, count)

    def resize(self, tab: Tab, number: int, cols: int, rows: int) -> None:
        if (channel := self.get(tab, number)).machine == LOCAL:
            self._lifecycle.set_own_size(channel.session, cols, rows)
        else:
            self._router.streams(channel.machine).resize(channel.view, cols, rows)

    @on(TabClosed)
    def detach_tab(self, event: TabClosed) -> None:
        for channel in self._by_tab.pop(event.tab, {}).values():
            channel.streams.unwatch(channel.view)

    @on(SessionClosed)
    def detach_local_session(self, event: SessionClosed) -> None:
        self._detach_session(event.session.id)

    @on(RemoteMessage)
    def detach_remote_session(self, event: RemoteMessage) -> None:
        if isinstance(event.message, SessionRemovedMessage):
            self._detach_session(event.message.session)

    def _detach_session(self, session: str) -> None:
        for tab, channels in self._by_tab.items():
            for number in [number for number, channel in channels.items() if channel.session == session]:
                self.detach(tab, number)
