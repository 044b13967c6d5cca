"""What can be launched on this machine, and where."""

import asyncio
from pathlib import Path
from typing import Literal

from pydantic import Field

from termyard.agents.backend import Backend, Capability
from termyard.agents.registry import Registry
from termyard.features.core.module import Module
from termyard.launch.folders import complete_folder
from termyard.launch.launcher import Launcher
from termyard.model.base import Input, Output
from termyard.model.choices import Mode
from termyard.model.errors import Invalid

Availability = Literal["available", "missing", "unknown"]

module = Module("agents")


class Agent(Output):
    id: str
    machine: str = "local"
    label: str
    base: str
    color: str
    capabilities: list[Capability]
    availability: Availability
    install_hint: str
    newline: str | None
    """What Shift+Enter types."""
    permission_modes: list[Mode]


class Agents(Output):
    agents: list[Agent]


class FolderQuery(Input):
    path: str = Field(default="~", max_length=4096, pattern=r"^[^\x00]*$")


class Folders(Output):
    folders: list[str]
    home: str


@module.operation("agent.list", route="GET /api/agents")
async def list_agents(registry: Registry, launcher: Launcher) -> Agents:
    """List the agents, and whether each is installed."""
    return Agents(agents=[_view(backend, await _availability(launcher, backend)) for backend in registry])


@module.operation("folder.complete", route="GET /api/folders")
async def complete(request: FolderQuery) -> Folders:
    """Complete the path of a folder on the server's machine."""
    return Folders(folders=await asyncio.to_thread(complete_folder, request.path), home=str(Path.home()))


async def _availability(launcher: Launcher, backend: Backend) -> Availability:
    try:
        await launcher.locate(backend)
    except Invalid:
        return "missing" if (await launcher.shell.login()).complete else "unknown"
    return "available"


def _view(backend: Backend, availability: Availability) -> Agent:
    return Agent(
        id=backend.id,
        label=backend.label,
        base=backend.id,
        color=backend.color,
        capabilities=backend.capabilities,
        availability=availability,
        install_hint=backend.install_hint,
        newline=backend.newline,
        permission_modes=list(backend.permission_args),
    )
