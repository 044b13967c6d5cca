"""One tab's side of the conversation on `/ws`: its channels, and what it asks."""

from pydantic import ValidationError

from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import SessionRemoved
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.model.base import Output
from termyard.model.errors import Conflict, Invalid, NotFound, Problem, describe
from termyard.transports import socket_messages as messages
from termyard.transports.outbox import Outbox

MAX_CHANNELS = 512
CHANNEL_BYTES = 4
# A snapshot can run to megabytes, and many WebSocket clients refuse a frame above one.
MAX_FRAME_BYTES = 256 * 1024


class Channel:
    """Carries one terminal's stream to the tab."""

    def __init__(self, number: int, session: str, outbox: Outbox, terminals: Terminals) -> None:
        self.session = session
        self._number = number
        self._prefix = number.to_bytes(CHANNEL_BYTES)
        self._outbox = outbox
        self.view = terminals.watch(session, self)

    def reset(self, cols: int, rows: int) -> None:
        self._outbox.put_message(messages.Reset(channel=self._number, cols=cols, rows=rows))

    def size(self, cols: int, rows: int) -> None:
        self._outbox.put_message(messages.Size(channel=self._number, cols=cols, rows=rows))

    def output(self, data: bytes) -> None:
        for start in range(0, len(data), MAX_FRAME_BYTES):
            self._outbox.put(self._prefix + data[start : start + MAX_FRAME_BYTES])

    def refused(self, code: str, message: str) -> None:
        self._outbox.put_message(messages.Refusal(channel=self._number, code=code, message=message))


class Tab:
    def __init__(self, roster: Roster, lifecycle: Lifecycle, terminals: Terminals, device: str | None) -> None:
        self.device = device
        self.outbox = Outbox()
        self._roster = roster
        self._lifecycle = lifecycle
        self._terminals = terminals
        self._channels: dict[int, Channel] = {}

    def tell(self, message: Output) -> None:
        if isinstance(message, SessionRemoved):
            for number in [number for number, each in self._channels.items() if each.session == message.session]:
                self._detach(number)
        self.outbox.put_message(message)

    def type_in(self, frame: bytes) -> None:
        number = int.from_bytes(frame[:CHANNEL_BYTES]) if len(frame) >= CHANNEL_BYTES else None
        try:
            if number is None:
                raise Invalid(f"A binary frame must start with a channel of {CHANNEL_BYTES} bytes.")
            self._terminals.write(self._channel(number).view, frame[CHANNEL_BYTES:])
        except Problem as problem:
            self._refuse(number, problem)

    async def obey(self, text: str) -> None:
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
                    await self._lifecycle.resize(self._channel(message.channel).session, message.cols, message.rows)
                case messages.Ping():
                    self.outbox.put_message(messages.Pong())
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
        self._channels[number] = Channel(number, self._roster.get(session).id, self.outbox, self._terminals)

    def _detach(self, number: int) -> None:
        if channel := self._channels.pop(number, None):
            self._terminals.unwatch(channel.view)

    def _refuse(self, channel: int | None, problem: Problem) -> None:
        self.outbox.put_message(messages.Refusal(channel=channel, code=problem.code, message=str(problem)))
