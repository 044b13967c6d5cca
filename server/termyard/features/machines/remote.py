"""One other machine: staying connected to it, and telling what happens there."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import httpx
from pydantic import BaseModel
from websockets.exceptions import InvalidStatus, WebSocketException

from termyard.core.module import Call
from termyard.core.product import Product
from termyard.core.routing import Machine
from termyard.core.tasks import wait_until_set
from termyard.features.machines import outage
from termyard.features.machines.http_client import call_machine, open_client
from termyard.features.machines.id_mapping import as_on_hub
from termyard.features.machines.mirror import Mirror
from termyard.features.machines.outage import Outage
from termyard.features.machines.socket_client import Feed, open_feed
from termyard.features.machines.streams import MachineStreams
from termyard.features.machines.tunnel import open_tunnel
from termyard.launch.environment import LoginShell
from termyard.model.base import Json, Output
from termyard.model.errors import Unavailable
from termyard.model.machines import MachineOptions, TetherInfo

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS, SLOWEST_RETRY_SECONDS = 1, 10
# For what only the user can mend. Many refused logins could get this machine banned there.
RARE_RETRY_SECONDS = 300


@dataclass(frozen=True)
class HubContext:
    """What all machines have from their hub."""

    shell: LoginShell
    product: Product
    # Those to pass on, by their `type`.
    messages: Mapping[str, type[Output]]
    on_message: Callable[["Remote", Output], None]
    on_state: Callable[["Remote"], None]
    # Who else has this token, and so is the same server.
    owner_of_token: Callable[[str], str | None]


class Remote:
    def __init__(self, name: str, options: MachineOptions, socket: Path, hub: HubContext) -> None:
        self.name = name
        self.view = Machine(id=name, ssh=options.ssh, state="connecting", since=datetime.now(UTC))
        self.mirror = Mirror(hub.product.hello_parts)
        self.streams = MachineStreams(name)
        self.token: str | None = None
        self._options = options
        self._socket = socket
        self._hub = hub
        self._link: tuple[httpx.AsyncClient, Feed] | None = None
        self._is_wanted, self._has_tried = asyncio.Event(), asyncio.Event()

    async def stay_connected(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            try:
                await self._connect_and_follow()
            except Exception as error:
                if not isinstance(error, Outage | OSError):
                    log.exception("The link to %s failed", self.name)
                pause = FIRST_RETRY_SECONDS if self.view.state == "online" else min(pause * 2, SLOWEST_RETRY_SECONDS)
                self._show("offline", reason=str(error), remedy=getattr(error, "remedy", None))
            await wait_until_set(self._is_wanted, at_most=RARE_RETRY_SECONDS if self.view.remedy else pause)

    async def try_now(self) -> None:
        """Waits for the outcome of a try."""
        if self.view.state != "online":
            self._has_tried.clear()
            self._is_wanted.set()
            await self._has_tried.wait()

    async def call(self, call: Call) -> BaseModel | None:
        if not (link := self._link):
            why = f"is offline. {self.view.reason}" if self.view.reason else "is not connected yet."
            raise Unavailable(f"{self.name} {why}", code="machine_offline")
        result = await call_machine(link[0], self.name, call)
        if not call.operation.is_read_only and self._link is link:
            await link[1].ping().wait()  # So that the caller's next call finds what this one has made.
        return result

    async def _connect_and_follow(self) -> None:
        env = (await self._hub.shell.login()).env  # It knows the user's ssh-agent, as a service would not.
        async with open_tunnel(self._options, env, self._socket) as (tunnel, greeting):
            try:
                await self._follow(greeting)
            except (ValueError, KeyError):
                raise outage.unreadable(self._options) from None
            except InvalidStatus as refusal:
                raise Outage(f"Its server has refused the WebSocket, with {refusal.response.status_code}.") from None
            except TimeoutError:
                raise Outage("Its server has stopped answering.") from None
            except (OSError, WebSocketException):
                raise await tunnel.explain("Its server has stopped.") from None

    async def _follow(self, greeting: TetherInfo) -> None:
        if twin := self._hub.owner_of_token(greeting.token):
            raise Outage(f"It is the same server as {twin}.", f"Remove [machines.{self.name}] from the config file.")
        self.token = greeting.token
        try:
            async with (
                open_client(self._socket, greeting.token) as client,
                open_feed(self._socket, greeting.token, self.streams) as feed,
            ):
                outage.check_versions(self._options, installed=greeting.termyard, running=feed.hello["version"])
                lists = as_on_hub(self._hub.product.lists_model.model_validate(feed.hello), self.name)
                for change in list(self.mirror.changes_to(lists)):
                    self._hub.on_message(self, change)
                self._link = client, feed
                self._show("online", version=feed.hello["version"])
                try:
                    await feed.follow(self._hear)
                finally:
                    self._link = None
        finally:
            self.token = None

    def _hear(self, message: Json) -> None:
        if model := self._hub.messages.get(message["type"]):
            self._hub.on_message(self, as_on_hub(model.model_validate(message), self.name))

    def _show(self, state: Literal["online", "offline"], **facts: str | None) -> None:
        since = self.view.since if state == self.view.state else datetime.now(UTC)
        before, self.view = self.view, Machine(id=self.name, ssh=self._options.ssh, state=state, since=since, **facts)
        self._is_wanted.clear()
        self._has_tried.set()
        if self.view != before:
            self._hub.on_state(self)
