"""Serves `/ws`, one WebSocket for each tab. Text frames are messages, and binary frames are terminal bytes."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from termyard import __version__
from termyard.core.dispatcher import Dispatcher
from termyard.core.events import Events, on
from termyard.core.module import HelloPart, format_size, message_of
from termyard.core.product import HelloLists, Product
from termyard.core.routing import MachineRouter, RemoteMessage
from termyard.core.tabs import MessageBroadcast, Tab, TabClosed
from termyard.features.access.sign_ins import OpenSockets, SignIns
from termyard.features.terminals.channels import CHANNEL_BYTES, ChannelMessage, Channels, ErrorMessage
from termyard.model.base import Output
from termyard.model.errors import Invalid, Problem, TooLarge, describe_errors
from termyard.model.machines import LOCAL
from termyard.transports.auth import ProtectedRoute, Transport
from termyard.transports.direct_socket import DirectSocket
from termyard.transports.requests import caller_of

log = logging.getLogger(__name__)

SIGNED_OUT = 4401
MAX_MESSAGE_BYTES = 64 * 1024
# A browser insists that one of its subprotocols is chosen, so the page offers this one beside its secret.
PROTOCOL = "termyard"


@dataclass(eq=False)
class Sockets(Transport):
    _product: Product
    _dispatcher: Dispatcher
    _channels: Channels
    _lists: HelloLists
    _router: MachineRouter
    _events: Events
    _sign_ins: SignIns
    _sockets: OpenSockets

    def __post_init__(self) -> None:
        self._message_model, self._hello_model = self._product.tab_message_model, self._product.hello_model
        self._replaced_by = {part.replaced: part for part in self._product.hello_parts}
        # Each tab, with whether it is shown other machines too.
        self._tabs: dict[Tab, bool] = {}

    def routes(self) -> list[ProtectedRoute]:
        return [ProtectedRoute(WebSocketRoute("/ws", self._serve))]

    @on(MessageBroadcast, RemoteMessage)
    def send_to_tabs(self, event: MessageBroadcast | RemoteMessage) -> None:
        message = for_hub = event.message
        if part := self._replaced_by.get(type(message)):  # A hub's tab needs the list of all machines in one.
            for_hub = message_of(type(message), self._items(part, shows_others=True))
        for tab, shows_others in self._tabs.items():
            if shows_others or isinstance(event, MessageBroadcast):
                tab.send_message(for_hub if shows_others else message)

    async def _serve(self, socket: WebSocket) -> None:
        tab = DirectSocket.of(socket.scope)
        tab.caller = caller_of(socket)
        tab.on_binary = lambda frame: self._receive_keys(tab, frame)
        tab.on_text = lambda frame: self._receive_message(tab, frame)
        # A hub asks only for this machine's own items, so that two hubs can show each other.
        shows_others = socket.query_params.get("machine") != LOCAL
        with self._sockets.counting(tab.caller.device):
            await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
            tab.send_message(self._hello(shows_others))
            self._tabs[tab] = shows_others
            try:
                await self._wait_for_end(socket, tab)
            finally:
                del self._tabs[tab]
                self._events.publish(TabClosed(tab))

    async def _wait_for_end(self, socket: WebSocket, tab: DirectSocket) -> None:
        # Frames bypass ASGI, so all that can be received here is the disconnect.
        disconnected = asyncio.create_task(socket.receive())
        signed_out = asyncio.create_task(self._sign_ins.until_signed_out(tab.caller.device))
        try:
            await asyncio.wait((disconnected, signed_out), return_when=asyncio.FIRST_COMPLETED)
            tab.on_binary = tab.on_text = lambda _: None
            if not disconnected.done():
                with suppress(WebSocketDisconnect):
                    await socket.close(SIGNED_OUT)
        finally:
            disconnected.cancel()
            signed_out.cancel()

    def _receive_keys(self, tab: Tab, frame: bytes) -> None:
        if len(frame) < CHANNEL_BYTES:
            problem = Invalid(f"A binary frame must start with a channel of {CHANNEL_BYTES} bytes.")
            return _send_error(tab, None, problem)
        channel = int.from_bytes(frame[:CHANNEL_BYTES])
        try:
            self._channels.get(tab, channel).write(frame[CHANNEL_BYTES:])
        except Problem as problem:
            _send_error(tab, channel, problem)

    def _receive_message(self, tab: Tab, text: bytes) -> None:
        if len(text) > MAX_MESSAGE_BYTES:
            return _send_error(tab, None, TooLarge(f"A text frame can have at most {format_size(MAX_MESSAGE_BYTES)}."))
        try:
            message = self._message_model.model_validate_json(text).root
        except ValidationError as error:
            return _send_error(tab, _channel_in(text), Invalid(f"The message is not valid: {describe_errors(error)}."))
        try:
            self._dispatcher.receive(tab, message)
        except Problem as problem:
            _send_error(tab, _channel_in(text), problem)
        except Exception:  # A plug-in's handler must not end the socket that all terminals share.
            log.exception("A socket message failed")
            _send_error(tab, _channel_in(text), Problem("The server failed. Its log says why."))

    def _hello(self, shows_others: bool) -> Output:
        fields: dict[str, Any] = {part.name: self._items(part, shows_others) for part in self._product.hello_parts}
        fields |= {"version": __version__, "modules": list(self._product.modules)}
        return self._hello_model(**fields | {"machines": self._router.machines if shows_others else []})

    def _items(self, part: HelloPart[Any], shows_others: bool) -> list[Any]:
        return [*self._lists.local(part), *(self._router.last_known(part).values() if shows_others else ())]


def _channel_in(text: bytes) -> int | None:
    """Return the channel of a message that may be wrong in every other way."""
    try:
        return ChannelMessage.model_validate_json(text).channel
    except ValidationError:
        return None


def _send_error(tab: Tab, channel: int | None, problem: Problem) -> None:
    tab.send_message(ErrorMessage(channel=channel, code=problem.code, message=str(problem)))
