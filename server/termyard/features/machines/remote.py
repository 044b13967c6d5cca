"""Stays connected to one other machine, and passes its messages on to the hub."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import httpx
from pydantic import BaseModel, ValidationError
from websockets.exceptions import InvalidStatus, WebSocketException

from termyard.core.module import Call
from termyard.core.product import Product
from termyard.core.routing import Machine
from termyard.core.tasks import wait_until_set
from termyard.features.machines.failures import Unreachable
from termyard.features.machines.http_client import call_machine, open_client
from termyard.features.machines.mirror import Mirror, to_hub_ids, to_hub_time
from termyard.features.machines.socket_client import MachineSocket, MachineStreams, open_socket
from termyard.features.machines.tunnel import check_versions, open_tunnel, unreadable_reply
from termyard.launch.environment import LoginShell
from termyard.model.base import Json, Output
from termyard.model.errors import Unavailable
from termyard.model.machines import MachineOptions, TetherInfo
from termyard.sessions.model import SessionMessage
from termyard.sessions.operations import all_sessions

log = logging.getLogger(__name__)

# A smaller difference between two clocks may only be the time that a message took.
MIN_CLOCK_LAG = timedelta(seconds=20)


@dataclass(frozen=True)
class HubContext:
    """What the hub shares with each of its connections."""

    shell: LoginShell
    product: Product
    # The messages to pass on, by their `type`.
    messages: Mapping[str, type[Output]]
    on_message: Callable[["RemoteMachine", Output], None]
    on_state: Callable[["RemoteMachine"], None]
    # Returns the name of another machine with this token, which must then be the same server.
    owner_of_token: Callable[[str], str | None]


class RemoteMachine:
    def __init__(self, name: str, options: MachineOptions, socket: Path, hub: HubContext) -> None:
        self.name = name
        self.view = Machine(id=name, ssh=options.ssh, state="connecting", since=datetime.now(UTC))
        self.mirror = Mirror(hub.product.hello_parts)
        self.streams = MachineStreams(name)
        self.token: str | None = None
        self._options = options
        # How far the machine's clock is behind this one. The mirror has the times of this one.
        self._clock_lag = timedelta()
        self._socket = socket
        self._hub = hub
        self._connection: tuple[httpx.AsyncClient, MachineSocket] | None = None
        self._retry_now, self._has_tried = asyncio.Event(), asyncio.Event()

    async def stay_connected(self) -> None:
        failures, was_network = 0, False
        while True:
            try:
                await self._connect_and_run()
            except Exception as error:
                if not isinstance(error, Unreachable | OSError):
                    log.exception("The connection to %s failed", self.name)
                failure = error if isinstance(error, Unreachable) else Unreachable(str(error))
                # A machine that is back after a long outage gets quick tries again, as it may still be starting.
                is_same = self.view.state == "offline" and (failure.is_network or not was_network)
                failures, was_network = failures + 1 if is_same else 1, failure.is_network
                self._set_state("offline", reason=str(failure), remedy=failure.remedy)
                await wait_until_set(self._retry_now, at_most=failure.seconds_until_retry(failures))

    async def retry_now(self) -> None:
        """Try to connect now, and wait for the result."""
        if self.view.state != "online":
            self._has_tried.clear()
            self._retry_now.set()
            await self._has_tried.wait()

    async def call(self, call: Call) -> BaseModel | None:
        if not (connection := self._connection):
            why = f"is offline. {self.view.reason}" if self.view.reason else "is not connected yet."
            raise Unavailable(f"{self.name} {why}", code="machine_offline")
        result = await call_machine(connection[0], self.name, call)
        if not call.operation.is_read_only and self._connection is connection:
            await connection[1].ping().wait()  # The caller's next call must find what this one has created.
        return to_hub_time(result, self._clock_lag)

    async def _connect_and_run(self) -> None:
        env = (await self._hub.shell.login()).env  # Unlike a service's environment, this has the user's ssh-agent.
        async with open_tunnel(self._options, env, self._socket) as (tunnel, info):
            try:
                await self._run(info)
            except (ValueError, KeyError):
                raise unreadable_reply(self._options) from None
            except InvalidStatus as refusal:
                raise Unreachable(
                    f"Its server has refused the WebSocket, with {refusal.response.status_code}."
                ) from None
            except TimeoutError:
                raise Unreachable("Its server has stopped answering.") from None
            except (OSError, WebSocketException):
                raise await tunnel.explain("Its server has stopped.") from None

    async def _run(self, info: TetherInfo) -> None:
        if duplicate := self._hub.owner_of_token(info.token):
            raise Unreachable(
                f"It is the same server as {duplicate}.", f"Remove [machines.{self.name}] from the config file."
            )
        self.token = info.token
        try:
            async with (
                open_client(self._socket, info.token) as client,
                open_socket(self._socket, info.token, self.streams) as socket,
            ):
                check_versions(self._options, installed=info.termyard, running=socket.hello["version"])
                lists = to_hub_ids(self._hub.product.read_lists(socket.hello), self.name)
                for change in list(self.mirror.changes_to(to_hub_time(lists, self._clock_lag))):
                    self._hub.on_message(self, change)
                self._connection = client, socket
                self._set_state("online", version=socket.hello["version"])
                try:
                    await socket.run(self._receive)
                finally:
                    self._connection = None
        finally:
            self.token = None

    def _receive(self, message: Json) -> None:
        if message["type"] == "pong" and "time" in message:
            self._compare_clocks(message["time"])
        if not (model := self._hub.messages.get(message["type"])):
            return
        try:
            mapped = to_hub_ids(model.model_validate(message), self.name)
            self._hub.on_message(self, to_hub_time(mapped, self._clock_lag))
        except ValidationError:
            if not self._hub.product.is_from_plugin(model):
                raise
            log.warning(
                "A %r message from %s was dropped. Its plug-in may have another version.", message["type"], self.name
            )

    def _compare_clocks(self, its_time: float) -> None:
        lag = timedelta(seconds=round(time.time() - its_time))
        if abs(lag - self._clock_lag) >= MIN_CLOCK_LAG:
            lag = lag if abs(lag) >= MIN_CLOCK_LAG else timedelta()
            change, self._clock_lag = lag - self._clock_lag, lag
            for session in list(self.mirror.items[all_sessions.name].values()):
                self._hub.on_message(self, SessionMessage(session=to_hub_time(session, change)))

    def _set_state(self, state: Literal["online", "offline"], **facts: str | None) -> None:
        since = self.view.since if state == self.view.state else datetime.now(UTC)
        before, self.view = self.view, Machine(id=self.name, ssh=self._options.ssh, state=state, since=since, **facts)
        self._retry_now.clear()
        self._has_tried.set()
        if self.view != before:
            self._hub.on_state(self)
