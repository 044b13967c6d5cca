"""Presets, which are launch choices that are saved under a name."""

import secrets
from dataclasses import replace

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.module import Module
from termyard.core.routing import NAMED_MACHINE, machine_of
from termyard.features.agents import CatalogRefresher
from termyard.features.dependants import Dependant, DependantsSought
from termyard.features.projects import Projects
from termyard.launch.launcher import Launcher
from termyard.model.base import IdRequest, Output
from termyard.model.choices import Argument
from termyard.model.config import Label
from termyard.model.errors import Conflict, NotFound
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import LaunchRequest, Session
from termyard.sessions.rows import ChoicesRow
from termyard.store.database import Database

MAX_PRESETS = 100


class SavePresetRequest(LaunchRequest):
    label: Label


class Preset(SavePresetRequest):
    id: str


class PresetRow(ChoicesRow):
    id: str
    label: str
    agent: str
    cwd: str
    prompt: str | None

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
        matching = (each for each in self.all.values() if event.matches(each.agent, each.account))
        event.found.extend(Dependant(kind="preset", id=each.id, title=each.label) for each in matching)

    async def delete(self, id: str) -> None:
        await self._table.delete(self.get(id).id)
        self.all.pop(id, None)
        self._refresher.announce()


module = Module(tables={"presets": PresetRow})


@module.operation("preset.list", route="GET /api/presets", for_agents=False, machine=NAMED_MACHINE)
async def list_presets(presets: Presets) -> PresetList:
    """List the presets."""
    return PresetList(presets=list(presets.all.values()))


@module.operation("preset.save", route="POST /api/presets", for_agents=False, machine=NAMED_MACHINE, status=201)
async def save_preset(presets: Presets, launcher: Launcher, request: SavePresetRequest) -> Preset:
    """Check launch choices, and save them as a preset. It replaces a preset with the same label."""
    await launcher.prepare(request.as_launch())
    return await presets.save(request)


@module.operation(
    "preset.launch", route="POST /api/presets/{id}/launch", for_agents=False, machine=machine_of("project"), status=201
)
async def launch_preset(
    presets: Presets, lifecycle: SessionLifecycle, projects: Projects, request: LaunchPresetRequest
) -> Session:
    """Start a session from a preset. Its choices are checked again."""
    preset = presets.get(request.id)
    launch = replace(preset.as_launch(), cwd=request.cwd or preset.cwd)
    record = await lifecycle.open(launch, project_for=projects.chooser(request.project), default_title=preset.label)
    return record.view()


@module.operation("preset.delete", route="DELETE /api/presets/{id}", for_agents=False, machine=NAMED_MACHINE)
async def delete_preset(presets: Presets, request: IdRequest) -> None:
    """Delete a preset."""
    await presets.delete(request.id)
