"""One tab's side of the conversation on `/ws`: its channels, and what it asks."""

from pydantic import ValidationError

from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import SessionRemoved
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.host.vigil import Vigil
from termyard.model.base import Output
from termyard.model.errors import Conflict, Invalid, NotFound, Problem, describe
from termyard.transports import socket_messages as messages
from termyard.transports.direct_socket import DirectSocket

MAX_CHANNELS = 512
CHANNEL_BYTES = 4
# A snapshot can run to megabytes, and many WebSocket clients refuse a frame above one.
MAX_FRAME_BYTES = 256 * 1024
# An echo takes less than this. A key that has none costs that much processor time.
ECHO_SECONDS = 0.001


class Channel:
    """Carries one terminal's stream to the tab."""

    def __init__(self, number: int, session: str, socket: DirectSocket, terminals: Terminals) -> None:
        self.session = session
        self._number = number
        self._prefix = number.to_bytes(CHANNEL_BYTES)
        self._socket = socket
        self._terminals = terminals
        self._vigil = Vigil()
        self.view = terminals.watch(session, self)

    def type_in(self, keys: bytes) -> None:
        self._terminals.write(self.view, keys)
        self._vigil.begin(ECHO_SECONDS)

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


class Tab:
    def __init__(self, socket: DirectSocket, roster: Roster, lifecycle: Lifecycle, terminals: Terminals) -> None:
        self._socket = socket
        self._roster = roster
        self._lifecycle = lifecycle
        self._terminals = terminals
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
        try:
            message = messages.ClientMessage.model_validate_json(text).root
        except ValidationError as error:
            return self._refuse(messages.channel_in(text), Invalid(f"The message is not valid: {describe(error)}."))
        try:
            match message:
                # An ack can cross the removal of its session, which is no fault of the tab's.
                case messages.Ack() if channel := self._channels.get(message.channel):
                    self._terminals.ack(channel.view, message.bytes)
                case messages.Attach():
                    self._attach(message.channel, message.session)
                case messages.Detach():
                    self._detach(message.channel)
                case messages.Resize():
                    self._lifecycle.resize(self._channel(message.channel).session, message.cols, message.rows)
                case messages.Ping():
                    self._socket.limit_silence(message.max_silence)
                    self._socket.send_message(messages.Pong())
        except Problem as problem:
            self._refuse(messages.channel_in(text), problem)

    def leave(self) -> None:
        for number in list(self._channels):
            self._detach(number)

    def _channel(self, number: int) -> Channel:
        if channel := self._channels.get(number):
            return channel
        raise NotFound(f"Channel {number} is not attached to a session.")

    def _attach(self, number: int, session: str) -> None:
        self._detach(number)
        if len(self._channels) >= MAX_CHANNELS:
            raise Conflict(f"One socket carries at most {MAX_CHANNELS} channels.")
        self._channels[number] = Channel(number, self._roster.get(session).id, self._socket, self._terminals)

    def _detach(self, number: int) -> None:
        if channel := self._channels.pop(number, None):
            self._terminals.unwatch(channel.view)

    def _refuse(self, channel: int | None, problem: Problem) -> None:
        self._socket.send_message(messages.Refusal(channel=channel, code=problem.code, message=str(problem)))
