"""Keeps the connections to all other machines, and passes calls and messages to and from them."""

import asyncio
import json
import logging
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import BaseModel

from termyard.core.container import Service
from termyard.core.events import Events, on
from termyard.core.module import Call, HelloPart, Item, message_type
from termyard.core.product import HelloLists, Product
from termyard.core.routing import AllMachines, Machine, MachineRouter, RemoteMessage, RemoteStreams
from termyard.core.tabs import Tab, TabClosed, TabMessage
from termyard.core.tasks import cancel_and_wait
from termyard.features.access.token import AccessToken
from termyard.features.agents import CatalogMessage
from termyard.features.machines.remote import HubContext, RemoteMachine
from termyard.launch.environment import LoginShell
from termyard.model.base import Output
from termyard.model.errors import NotFound
from termyard.model.machines import LOCAL
from termyard.model.settings import Settings
from termyard.sessions.model import SessionMessage
from termyard.store.database import Database, Row
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

# A machine's mirror is saved whole, so changes are batched for this long.
SAVE_SECONDS = 2


class MachinesMessage(Output):
    type: Literal["machines"] = "machines"
    machines: list[Machine]


class MirrorRow(Row):
    ssh: str
    # The lists of `hello`, as JSON. It is only a cache, so a later version that can't read it drops it.
    state: str


@dataclass(eq=False)
class Hub(MachineRouter, Service):
    _settings: Settings
    _product: Product
    _lists: HelloLists
    _database: Database
    _events: Events
    _folder: DataFolder
    _shell: LoginShell
    _token: AccessToken

    def __post_init__(self) -> None:
        self._table = self._database.table(MirrorRow)
        self._unsaved: dict[RemoteMachine, asyncio.TimerHandle] = {}
        modules = (module for module in self._product.modules.values() if module.relays_messages)
        messages = {message_type(each): each for module in modules for each in module.messages}
        context = HubContext(
            self._shell, self._product, messages, self._forward, self._publish_state, self._owner_of_token
        )
        self._remotes = {
            name: RemoteMachine(name, options, self._folder.short_path / f"ssh-{number}.sock", context)
            for number, (name, options) in enumerate(self._settings.machines.items())
        }

    async def start(self) -> None:
        for name, row in (await self._table.load()).items():
            if not (remote := self._remotes.get(name)) or remote.view.ssh != row.ssh:
                self._table.delete_soon(name)
                continue
            with suppress(ValueError):
                for change in list(remote.mirror.changes_to(self._product.read_lists(json.loads(row.state)))):
                    remote.mirror.apply(change)
        self._tasks = [asyncio.create_task(remote.stay_connected()) for remote in self._remotes.values()]

    async def stop(self) -> None:
        await cancel_and_wait(self._tasks)
        for remote in list(self._unsaved):
            self._save(remote)

    @property
    def machines(self) -> list[Machine]:
        return [remote.view for remote in self._remotes.values()]

    def get(self, name: str) -> RemoteMachine:
        if name not in self._remotes:
            raise NotFound(f"There is no machine {name!r}. There are: {', '.join(self._remotes)}.")
        return self._remotes[name]

    def owners(self, ids: Iterable[str]) -> dict[str, str]:
        owners, unknown = dict[str, str](), set(ids)
        for machine, known in self._known_ids() if unknown else ():
            owners |= dict.fromkeys(unknown.intersection(known), machine)
            if not (unknown := unknown - owners.keys()):
                break
        return owners

    def last_known(self, part: HelloPart[Item], machine: str | None = None) -> Mapping[str, Item]:
        remotes = (remote for name, remote in reversed(self._remotes.items()) if machine in (None, name))
        return ChainMap(*(remote.mirror.items[part.name] for remote in remotes))

    def streams(self, machine: str) -> RemoteStreams:
        return self._remotes[machine].streams

    async def call(self, machine: str, call: Call) -> BaseModel | None:
        remote, rule = self._remotes[machine], call.operation.machine
        result = await remote.call(call)
        if result and isinstance(rule, AllMachines) and rule.lists_ids:
            remote.mirror.remember([item.id for _, value in result if isinstance(value, list) for item in value])
        return result

    def relay(self, machine: str, tab: Tab, message: TabMessage) -> None:
        self._remotes[machine].streams.relay(tab, message)

    @on(TabClosed)
    def forget_tab(self, event: TabClosed) -> None:
        for remote in self._remotes.values():
            remote.streams.forget_tab(event.tab)

    def _known_ids(self) -> Iterator[tuple[str, Iterable[str]]]:
        """Yield each machine's ids. Plug-ins' lists come last, since their items may reuse the id of a session."""
        for of_plugins in (False, True):
            for part in self._product.hello_parts:
                if self._product.is_from_plugin(part) == of_plugins:
                    yield LOCAL, (item.id for item in self._lists.local(part))
                    yield from ((name, remote.mirror.items[part.name]) for name, remote in self._remotes.items())
            if not of_plugins:
                yield from ((name, remote.mirror.other_ids) for name, remote in self._remotes.items())

    def _owner_of_token(self, token: str) -> str | None:
        if self._token.matches(token):
            return "this one"
        return next((name for name, remote in self._remotes.items() if remote.token == token), None)

    def _forward(self, remote: RemoteMachine, message: Output) -> None:
        if remote.mirror.apply(message) and remote not in self._unsaved:
            self._unsaved[remote] = asyncio.get_running_loop().call_later(SAVE_SECONDS, self._save, remote)
        if isinstance(message, SessionMessage) and message.session.status.unread:
            self._save(remote)  # After a crash, an older copy would make its alert look out of date, and then new.
        self._events.publish(RemoteMessage(message))

    def _publish_state(self, remote: RemoteMachine) -> None:
        self._events.publish(RemoteMessage(MachinesMessage(machines=self.machines)))
        if remote.view.state == "online":
            self._events.publish(RemoteMessage(CatalogMessage(machine=remote.name)))
        else:
            log.warning("%s is offline. %s %s", remote.name, remote.view.reason, remote.view.remedy or "")

    def _save(self, remote: RemoteMachine) -> None:
        self._unsaved.pop(remote).cancel()
        self._table.save_soon(remote.name, partial(self._row_of, remote))

    def _row_of(self, remote: RemoteMachine) -> MirrorRow:
        lists = self._product.lists_model(**{name: list(items.values()) for name, items in remote.mirror.items.items()})
        return MirrorRow(ssh=remote.view.ssh, state=lists.model_dump_json())
