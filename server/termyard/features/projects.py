"""Stores, lists, adds and edits projects. `project.remove` moves nodes, and so is in the canvas feature."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from termyard.core.container import Service
from termyard.core.events import Event, Events
from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.routing import BY_ID, NAMED_MACHINE, LastKnown
from termyard.core.tabs import Broadcast
from termyard.launch.folders import find_folder, printable, real_path
from termyard.model.base import IdRequest, Input, Output
from termyard.model.choices import Argument
from termyard.model.config import Label
from termyard.model.errors import Conflict, NotFound
from termyard.model.machines import LOCAL
from termyard.store.database import Database, Row

# This project always exists, and holds what belongs to no other.
HOME = "home"
MAX_PROJECTS = 100


class Project(Output):
    id: str
    machine: str = LOCAL
    name: str
    folder: str

    @property
    def is_home(self) -> bool:
        """On a hub, the id of another machine's home project is `MACHINE:home`."""
        return self.id.rpartition(":")[2] == HOME


class ProjectRow(Row):
    id: str
    name: str
    folder: str


class ProjectList(Output):
    projects: list[Project]


class ProjectsMessage(Output):
    type: Literal["projects"] = "projects"
    projects: list[Project]


@dataclass(frozen=True)
class ProjectEdited(Event):
    """A caller has added or changed a project. `before` is None for a new one."""

    caller: Caller
    before: Project | None
    after: Project


@dataclass(frozen=True)
class ProjectSought(Event):
    """A feature that knows a folder's project adds it. A task's worktree lies outside its project's folder."""

    folder: Path
    found: list[str] = field(default_factory=list)


class Projects(Service):
    def __init__(self, database: Database, broadcast: Broadcast, events: Events) -> None:
        self._events = events
        self._table = database.table(ProjectRow)
        self._broadcast = broadcast
        self._all = {HOME: Project(id=HOME, name="Home", folder="~")}
        # The real path of each project's folder. Home has none until it is given a folder, as it only takes the rest.
        self._real_folders: dict[str, Path] = {}
        self._lock = asyncio.Lock()

    async def start(self) -> None:
        self._all |= {id: row.to(Project) for id, row in (await self._table.load()).items()}
        self._real_folders = await asyncio.to_thread(_real_folders, self.all)

    @property
    def all(self) -> list[Project]:
        return list(self._all.values())

    def get(self, id: str) -> Project:
        if id not in self._all:
            raise NotFound(f"There is no project {id!r}.")
        return self._all[id]

    def or_home(self, id: str) -> str:
        return id if id in self._all else HOME

    def containing(self, folder: Path) -> str:
        """Return the project whose folder is the nearest one above `folder`, which is a real path."""
        self._events.publish(sought := ProjectSought(folder))
        if known := next((id for id in sought.found if id in self._all), None):
            return known
        containing = {id: real for id, real in self._real_folders.items() if folder.is_relative_to(real)}
        return max(containing, key=lambda id: len(containing[id].parts), default=HOME)

    def chooser(self, id: str | None) -> Callable[[Path], str]:
        """Return the function that gives a new session its project: the one that is named, or that of its folder."""
        named = id and self.get(id).id
        return (lambda _: self.or_home(named)) if named else self.containing

    async def add(self, folder: Path, name: str | None) -> Project:
        if len(self._all) >= MAX_PROJECTS:
            raise Conflict(f"There are {MAX_PROJECTS} projects, which is the limit.")
        name = name or printable(folder.name or str(folder))
        return await self.save(Project(id=secrets.token_hex(6), name=name, folder=printable(str(folder))))

    async def save(self, project: Project) -> Project:
        async with self._lock:
            others = [each for each in self.all if each.id != project.id]
            real = await asyncio.to_thread(_real_folders, [*others, project])
            # Two projects that already share a folder can still be renamed.
            if project.id not in self._all or project.folder != self._all[project.id].folder:
                for other in others:
                    if other.id in real and real[other.id] == real.get(project.id):
                        raise Conflict(f"That folder is already the project “{other.name}”.", code="project_exists")
            await self._table.save(project.id, ProjectRow.of(project))
            self._all[project.id], self._real_folders = project, real
        self._broadcast.send(ProjectsMessage(projects=self.all))
        return project

    async def remove(self, id: str) -> None:
        async with self._lock:
            await self._table.delete(id)
            self._all.pop(id, None)
            self._real_folders.pop(id, None)
        self._broadcast.send(ProjectsMessage(projects=self.all))


def _real_folders(projects: list[Project]) -> dict[str, Path]:
    return {each.id: real_path(each.folder) for each in projects if Path(each.folder).is_absolute()}


module = Module(tables={"projects": ProjectRow})


class AddProjectRequest(Input):
    folder: Argument
    name: Label | None = None
    """Defaults to the folder's name."""


class ChangeProjectRequest(IdRequest):
    folder: Argument | None = None
    name: Label | None = None


@module.hello("projects", replaced=ProjectsMessage)
def all_projects(projects: Projects) -> list[Project]:
    return projects.all


@module.operation("project.list", route="GET /api/projects", for_agents=False, machine=LastKnown(all_projects))
async def list_projects(projects: Projects) -> ProjectList:
    """List the projects. The first is `home`."""
    return ProjectList(projects=projects.all)


@module.operation("project.add", route="POST /api/projects", for_agents=False, machine=NAMED_MACHINE, status=201)
async def add_project(projects: Projects, events: Events, caller: Caller, request: AddProjectRequest) -> Project:
    """Give a folder a canvas of its own, unless it has one already."""
    project = await projects.add(await asyncio.to_thread(find_folder, request.folder), request.name)
    events.publish(ProjectEdited(caller, None, project))
    return project


@module.operation("project.change", route="PATCH /api/projects/{id}", for_agents=False, machine=BY_ID)
async def change_project(projects: Projects, events: Events, caller: Caller, request: ChangeProjectRequest) -> Project:
    """Rename a project, or change its folder."""
    changes = {"name": request.name} if request.name else {}
    if request.folder and request.folder != projects.get(request.id).folder:
        changes["folder"] = printable(str(await asyncio.to_thread(find_folder, request.folder)))
    before = projects.get(request.id)
    project = await projects.save(before.replace(**changes))
    events.publish(ProjectEdited(caller, before, project))
    return project
