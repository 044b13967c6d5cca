"""Presets, which are launch choices that are saved under a name."""

import secrets
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from termyard.core.container import Container, Service
from termyard.core.events import on
from termyard.core.module import Module
from termyard.core.product import Product
from termyard.core.routing import NAMED_MACHINE, machine_of
from termyard.features.agents import CatalogRefresher
from termyard.features.dependants import Dependant, DependantsSought
from termyard.features.git.model import FolderUser
from termyard.features.git.users import FolderUsersSought
from termyard.features.projects import Projects
from termyard.features.tasks.model import MAX_AGENTS, AgentChoices, SettingsRow, TaskRequest, TaskSettings
from termyard.features.tasks.starter import TaskStarter
from termyard.launch.launcher import Launcher
from termyard.model.base import IdRequest, Output
from termyard.model.choices import Argument
from termyard.model.config import Label
from termyard.model.errors import Conflict, NotFound
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import LaunchRequest, Session
from termyard.sessions.rows import ChoicesRow
from termyard.sessions.store import SessionStore
from termyard.store.database import Database

MAX_PRESETS = 100


class PresetTask(TaskSettings):
    more_agents: list[AgentChoices] = Field(default=[], max_length=MAX_AGENTS - 1)
    """The agents of the further attempts."""

    @model_validator(mode="after")
    def _can_be_repeated(self) -> Self:
        self.check_branch(1 + len(self.more_agents))
        if self.branch and not self.existing:
            raise ValueError("a new branch's name can be used only once, so a preset has none")
        return self


class SavePresetRequest(LaunchRequest):
    label: Label
    task: PresetTask | None = None
    """With this, the preset starts a task in worktrees. Without it, a session in `cwd` itself."""

    def as_task(self, task: PresetTask, cwd: str | None = None, project: str | None = None) -> TaskRequest:
        agents = [
            self.model_dump(include=set(AgentChoices.model_fields)),
            *(each.model_dump() for each in task.more_agents),
        ]
        fields = {"cwd": cwd or self.cwd, "prompt": self.prompt or "", "agents": agents, "project": project}
        title = {} if self.prompt else {"title": self.label}
        return TaskRequest.model_validate(task.model_dump(exclude={"more_agents"}) | fields | title)


class Preset(SavePresetRequest):
    id: str


class AgentRow(ChoicesRow):
    agent: str


class PresetTaskRow(SettingsRow):
    more_agents: list[AgentRow]


class PresetRow(ChoicesRow):
    id: str
    label: str
    agent: str
    cwd: str
    prompt: str | None
    task: PresetTaskRow | None = None

    def verify(self) -> None:
        self.to(Preset)


class PresetList(Output):
    presets: list[Preset]


class LaunchPresetRequest(IdRequest):
    cwd: Argument | None = None
    """Overrides the preset's own folder."""
    project: str | None = None


class Presets(Service):
    def __init__(self, database: Database, refresher: CatalogRefresher) -> None:
        self._table = database.table(PresetRow)
        self._refresher = refresher
        self.all: dict[str, Preset] = {}

    async def start(self) -> None:
        self.all = {id: row.to(Preset) for id, row in (await self._table.load()).items()}

    def get(self, id: str) -> Preset:
        if id not in self.all:
            raise NotFound(f"There is no preset {id!r}.")
        return self.all[id]

    async def save(self, request: SavePresetRequest) -> Preset:
        same_label = next((each.id for each in self.all.values() if each.label == request.label), None)
        if not same_label and len(self.all) >= MAX_PRESETS:
            raise Conflict(f"There are {MAX_PRESETS} presets, which is the limit.")
        preset = Preset(id=same_label or secrets.token_hex(6), **request.model_dump())
        await self._table.save(preset.id, PresetRow.of(preset))
        self.all[preset.id] = preset
        self._refresher.announce()
        return preset

    @on(DependantsSought)
    def add_dependants(self, event: DependantsSought) -> None:
        for preset in self.all.values():
            agents: list[Preset | AgentChoices] = [preset, *(preset.task.more_agents if preset.task else ())]
            if any(event.matches(each.agent, each.account) for each in agents):
                event.found.append(Dependant(kind="preset", id=preset.id, title=preset.label))

    @on(FolderUsersSought)
    def add_folders(self, event: FolderUsersSought) -> None:
        event.found.extend(
            (FolderUser(kind="preset", id=each.id, title=each.label), each.cwd) for each in self.all.values()
        )

    async def delete(self, id: str) -> None:
        await self._table.delete(self.get(id).id)
        self.all.pop(id, None)
        self._refresher.announce()


def _task_starter(product: Product, container: Container) -> TaskStarter:
    if "git.tasks" not in product.modules:
        raise Conflict("This preset starts a task, and the module `git.tasks` is disabled.")
    return container.get(TaskStarter)


module = Module(tables={"presets": PresetRow})


@module.operation("preset.list", route="GET /api/presets", for_agents=False, machine=NAMED_MACHINE)
async def list_presets(presets: Presets) -> PresetList:
    """List the presets."""
    return PresetList(presets=list(presets.all.values()))


@module.operation("preset.save", route="POST /api/presets", for_agents=False, machine=NAMED_MACHINE, status=201)
async def save_preset(
    presets: Presets, launcher: Launcher, product: Product, container: Container, request: SavePresetRequest
) -> Preset:
    """Check launch choices, and save them as a preset. It replaces a preset with the same label."""
    if request.task:
        await _task_starter(product, container).check(request.as_task(request.task))
    else:
        await launcher.prepare(request.as_launch())
    return await presets.save(request)


@module.operation(
    "preset.launch", route="POST /api/presets/{id}/launch", for_agents=False, machine=machine_of("project"), status=201
)
async def launch_preset(
    presets: Presets,
    lifecycle: SessionLifecycle,
    projects: Projects,
    sessions: SessionStore,
    product: Product,
    container: Container,
    request: LaunchPresetRequest,
) -> Session:
    """Start a preset's session, or its task, and return the first session. Its choices are checked again."""
    preset = presets.get(request.id)
    if preset.task:
        task = await _task_starter(product, container).add(
            preset.as_task(preset.task, request.cwd, request.project), remember=False
        )
        return sessions.get(next(each.session for each in task.attempts if each.session)).view()
    launch = replace(preset.as_launch(), cwd=request.cwd or preset.cwd)
    record = await lifecycle.open(launch, project_for=projects.chooser(request.project), default_title=preset.label)
    return record.view()


@module.operation("preset.delete", route="DELETE /api/presets/{id}", for_agents=False, machine=NAMED_MACHINE)
async def delete_preset(presets: Presets, request: IdRequest) -> None:
    """Delete a preset."""
    await presets.delete(request.id)
