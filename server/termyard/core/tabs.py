"""The interface through which features talk to browser tabs: to one tab's socket, or to all tabs."""

from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from termyard.core.events import Event, Events
from termyard.core.permissions import Caller
from termyard.model.base import Output


class TabMessage(BaseModel):
    """A message that a tab sends on its socket. A subclass has a `type` field that names it."""


class Tab(Protocol):
    """One client of the WebSocket."""

    caller: Caller

    def send_message(self, message: Output) -> None: ...
    def send_binary(self, data: bytes) -> None: ...
    def limit_silence(self, seconds: float | None) -> None: ...


@dataclass(frozen=True)
class TabClosed(Event):
    tab: Tab


@dataclass(frozen=True)
class MessageBroadcast(Event):
    """Only the WebSocket transport listens to this. Features listen to each other's own events."""

    message: Output


class Broadcast:
    """Sends a message to every tab. Its type must be among a module's `messages`."""

    def __init__(self, events: Events) -> None:
        self._events = events

    def send(self, message: Output) -> None:
        self._events.publish(MessageBroadcast(message))
