"""All other machines, in the place that the core keeps for them."""

import asyncio
import logging
from collections import ChainMap
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from termyard.features.access.token import AccessToken
from termyard.features.agents.views import CatalogChanged
from termyard.features.canvas.board import Board
from termyard.features.core.product import Product
from termyard.features.core.services import Service
from termyard.features.core.tasks import cancel_and_wait
from termyard.features.elsewhere import Call, Elsewhere, Here, Machine, Message, RemoteStreams
from termyard.features.links.links import Links
from termyard.features.links.model import Link, LinksChanged
from termyard.features.machines.memory import Memory
from termyard.features.machines.mirror import State
from termyard.features.machines.remote import Remote, Wiring
from termyard.features.machines.routing import Router, joined
from termyard.features.projects import Project, Projects, ProjectsChanged
from termyard.features.sessions.model import Session
from termyard.launch.environment import LoginShell
from termyard.model.base import Output
from termyard.model.errors import NotFound
from termyard.model.machines import LOCAL
from termyard.model.settings import Settings
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

# The hub raises the alerts itself, and shows no machine's machines.
NOT_PASSED_ON = ("alerts", "machines")


class MachinesChanged(Output):
    type: Literal["machines"] = "machines"
    machines: list[Machine]


class Hub(Elsewhere, Service):
    def __init__(
        self,
        settings: Settings,
        product: Product,
        folder: DataFolder,
        shell: LoginShell,
        token: AccessToken,
        memory: Memory,
        board: Board,
        projects: Projects,
        links: Links,
    ) -> None:
        super().__init__()
        self._token = token
        self._memory = memory
        self._board = board
        self._projects = projects
        self._links = links
        modules = (module for name, module in product.modules.items() if name not in NOT_PASSED_ON)
        messages = {each.model_fields["type"].default: each for module in modules for each in module.messages}
        wiring = Wiring(shell, messages, self._pass_on, self._tell_state, self._owner_of_token)
        self._remotes = {
            name: Remote(name, options, folder.short_path / f"ssh-{number}.sock", wiring)
            for number, (name, options) in enumerate(settings.machines.items())
        }
        self._router = Router(self._remotes, self._owner_of)

    async def start(self) -> None:
        await self._memory.restore(self._remotes)
        self._tasks = [asyncio.create_task(remote.stay_connected()) for remote in self._remotes.values()]

    async def stop(self) -> None:
        await cancel_and_wait(self._tasks)
        self._memory.save_changes()

    @property
    def machines(self) -> list[Machine]:
        return [remote.view for remote in self._remotes.values()]

    @property
    def sessions(self) -> Mapping[str, Session]:
        return ChainMap(*(remote.mirror.sessions for remote in self._remotes.values()))

    @property
    def projects(self) -> Mapping[str, Project]:
        return ChainMap(*(remote.mirror.projects for remote in self._remotes.values()))

    def get(self, name: str) -> Remote:
        if name not in self._remotes:
            raise NotFound(f"There is no machine {name!r}. There are: {', '.join(self._remotes)}.")
        return self._remotes[name]

    def is_online(self, machine: str) -> bool:
        return machine == LOCAL or self._remotes[machine].view.state == "online"

    def streams_of(self, id: str) -> RemoteStreams | None:
        remote = self._remotes.get(self._owner_of(id) or LOCAL)
        return remote.streams if remote else None

    def leave(self, tab: object) -> None:
        for remote in self._remotes.values():
            remote.streams.leave(tab)

    def complete(self, message: Message) -> Message:
        if State.model_fields.keys().isdisjoint(type(message).model_fields):
            return message
        states = [remote.mirror.state for remote in self._remotes.values()]
        return joined(message, [self._machines_changed(), *states])

    async def perform(self, call: Call, here: Here) -> BaseModel | None:
        return await self._router.perform(call, here)

    def _owner_of(self, id: str) -> str | None:
        own: list[Project | Link] = [*self._projects.all, *self._links.shown]
        if id in self._board.nodes or any(each.id == id for each in own):
            return LOCAL
        return next((name for name, remote in self._remotes.items() if id in remote.mirror), None)

    def _owner_of_token(self, token: str) -> str | None:
        if self._token.matches(token):
            return "this one"
        return next((name for name, remote in self._remotes.items() if remote.token == token), None)

    def _pass_on(self, remote: Remote, message: Output) -> None:
        if remote.mirror.apply(message):
            self._memory.note_change(remote)
        # These list all that there are. Each tab completes this machine's own.
        if isinstance(message, ProjectsChanged):
            message = ProjectsChanged(projects=self._projects.all)
        elif isinstance(message, LinksChanged):
            message = LinksChanged(links=self._links.shown)
        self.broadcast.publish(message)

    def _tell_state(self, remote: Remote) -> None:
        self.broadcast.publish(self._machines_changed())
        if remote.view.state == "online":
            self.broadcast.publish(CatalogChanged(machine=remote.name))
        else:
            log.warning("%s is offline. %s %s", remote.name, remote.view.reason, remote.view.remedy or "")

    def _machines_changed(self) -> MachinesChanged:
        return MachinesChanged(machines=self.machines)
