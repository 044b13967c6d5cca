"""One tab's side of the conversation on `/ws`: its channels, and what it asks."""

from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from termyard.features.alerts.audience import Audience
from termyard.features.canvas.views import Views
from termyard.features.core.module import in_words
from termyard.features.elsewhere import Elsewhere, Streams
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.loans import Loans
from termyard.features.sessions.model import CHANNEL_BYTES, Grid, SessionRemoved
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.host.busy_poll import BusyPoll
from termyard.model.base import Output
from termyard.model.errors import Conflict, Invalid, NotFound, Problem, TooLarge, describe_errors
from termyard.transports import socket_messages as messages
from termyard.transports.direct_socket import DirectSocket

MAX_CHANNELS = 512
MAX_MESSAGE_BYTES = 64 * 1024
# A snapshot can run to megabytes, and many WebSocket clients refuse a frame above one.
MAX_FRAME_BYTES = 256 * 1024
# An echo takes less than this. A key that has none costs that much processor time.
ECHO_SECONDS = 0.001


class Channel:
    """Carries one terminal's stream to the tab."""

    def __init__(self, number: int, session: str, socket: DirectSocket, terminals: Streams) -> None:
        self.session = session
        self._number = number
        self._prefix = number.to_bytes(CHANNEL_BYTES)
        self._socket = socket
        self._terminals = terminals
        self._vigil = BusyPoll()
        self.view = terminals.watch(session, self)

    def type_in(self, keys: bytes) -> None:
        self._terminals.write(self.view, keys)
        self._vigil.begin(ECHO_SECONDS)

    def ack(self, count: int) -> None:
        self._terminals.ack(self.view, count)

    def close(self) -> None:
        self._terminals.unwatch(self.view)

    def reset(self, cols: int, rows: int) -> None:
        self._socket.send_message(messages.Reset(channel=self._number, cols=cols, rows=rows))

    def size(self, cols: int, rows: int) -> None:
        self._socket.send_message(messages.Size(channel=self._number, cols=cols, rows=rows))

    def output(self, data: bytes) -> None:
        self._vigil.end()
        for start in range(0, len(data), MAX_FRAME_BYTES):
            self._socket.send_binary(self._prefix + data[start : start + MAX_FRAME_BYTES])

    def refused(self, code: str, message: str) -> None:
        self._socket.send_message(messages.Refusal(channel=self._number, code=code, message=message))


@dataclass(frozen=True)
class TabServices:
    roster: Roster
    lifecycle: Lifecycle
    terminals: Terminals
    audience: Audience
    loans: Loans
    views: Views
    elsewhere: Elsewhere


class Tab:
    def __init__(self, socket: DirectSocket, services: TabServices) -> None:
        self._socket = socket
        self._services = services
        self._channels: dict[int, Channel] = {}

    def tell(self, message: Output) -> None:
        if isinstance(message, SessionRemoved):
            for number in [number for number, each in self._channels.items() if each.session == message.session]:
                self._detach(number)
        self._socket.send_message(message)

    def type_in(self, frame: bytes) -> None:
        number = int.from_bytes(frame[:CHANNEL_BYTES]) if len(frame) >= CHANNEL_BYTES else None
        try:
            if number is None:
                raise Invalid(f"A binary frame must start with a channel of {CHANNEL_BYTES} bytes.")
            self._channel(number).type_in(frame[CHANNEL_BYTES:])
        except Problem as problem:
            self._refuse(number, problem)

    def obey(self, text: bytes) -> None:
        if len(text) > MAX_MESSAGE_BYTES:
            return self._refuse(None, TooLarge(f"A text frame can have at most {in_words(MAX_MESSAGE_BYTES)}."))
        try:
            message = messages.ClientMessage.model_validate_json(text).root
        except ValidationError as error:
            return self._refuse(
                messages.channel_in(text), Invalid(f"The message is not valid: {describe_errors(error)}.")
            )
        try:
            self._follow(message)
        except Problem as problem:
            self._refuse(messages.channel_in(text), problem)

    def leave(self) -> None:
        self._services.audience.watch(self, None)
        self._services.loans.leave(self)
        self._services.views.leave(self)
        self._services.elsewhere.leave(self)
        for number in list(self._channels):
            self._detach(number)

    def _follow(self, message: BaseModel) -> None:
        services = self._services
        match message:
            # An ack can cross the removal of its session, which is no fault of the tab's.
            case messages.Ack() if channel := self._channels.get(message.channel):
                channel.ack(message.bytes)
            case messages.Attach():
                self._attach(message.channel, message.session)
            case messages.Detach():
                self._detach(message.channel)
            case messages.Resize():
                self._resize(self._channel(message.channel), message.cols, message.rows)
            case messages.Fit() if remote := services.elsewhere.streams_of(message.session):
                remote.fit(self, message.session, message.grid)
            case messages.Fit(grid=Grid() as grid):
                services.loans.borrow(self, message.session, grid)
            case messages.Fit():
                services.loans.give_back(self, message.session)
            case messages.Look() if remote := services.elsewhere.streams_of(message.project):
                remote.look(message.project, message.box)
            case messages.Look():
                services.views.look(self, message.project, message.box)
            case messages.Watch():
                services.audience.watch(self, message.session)
            case messages.Ping():
                services.audience.renew(self)
                self._socket.limit_silence(message.max_silence)
                self._socket.send_message(messages.Pong())

    def _channel(self, number: int) -> Channel:
        if channel := self._channels.get(number):
            return channel
        raise NotFound(f"Channel {number} is not attached to a session.")

    def _attach(self, number: int, session: str) -> None:
        self._detach(number)
        if len(self._channels) >= MAX_CHANNELS:
            raise Conflict(f"One socket carries at most {MAX_CHANNELS} channels.")
        if not (remote := self._services.elsewhere.streams_of(session)):
            self._services.roster.get(session)
        self._channels[number] = Channel(number, session, self._socket, remote or self._services.terminals)

    def _resize(self, channel: Channel, cols: int, rows: int) -> None:
        if remote := self._services.elsewhere.streams_of(channel.session):
            remote.resize(channel.view, cols, rows)
        else:
            self._services.lifecycle.resize(channel.session, cols, rows)

    def _detach(self, number: int) -> None:
        if channel := self._channels.pop(number, None):
            channel.close()

    def _refuse(self, channel: int | None, problem: Problem) -> None:
        self._socket.send_message(messages.Refusal(channel=channel, code=problem.code, message=str(problem)))
