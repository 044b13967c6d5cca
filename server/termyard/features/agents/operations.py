"""Operations for a picker: agents, and the folders to start them in."""

import asyncio
from pathlib import Path

from pydantic import Field

from termyard.agents.registry import Registry
from termyard.core.config_file import ConfigFile
from termyard.core.module import Module
from termyard.core.routing import NAMED_MACHINE, AllMachines
from termyard.features.agents.refresher import Refresher
from termyard.features.agents.views import Agent, Agents, AgentViews, CatalogMessage
from termyard.launch.catalog import Catalog
from termyard.launch.environment import LoginShell
from termyard.launch.folders import complete_folder
from termyard.model.base import Input, Output
from termyard.model.errors import NotFound

module = Module(messages=[CatalogMessage])


class AgentRequest(Input):
    id: str
    account: str | None = Field(default=None, max_length=200)
    """Left out, it is the agent's active account."""


class RefreshRequest(Input):
    agent: str | None = Field(default=None, max_length=200)
    account: str | None = Field(default=None, max_length=200)


class FolderQuery(Input):
    path: str = Field(default="~", max_length=4096, pattern=r"^[^\x00]*$")


class Folders(Output):
    folders: list[str]
    home: str


@module.operation("agent.list", route="GET /api/agents", for_agents=False, machine=AllMachines(), compressed=True)
async def list_agents(registry: Registry, config: ConfigFile, refresher: Refresher, views: AgentViews) -> Agents:
    """List the agents as last known, and refresh behind what has run out."""
    await config.reload()
    await refresher.look(definition.id for definition in registry)
    return Agents(agents=[views.of(definition.id) for definition in registry], config_error=config.error)


@module.operation("agent.refresh", route="POST /api/agents/refresh", for_agents=False, machine=NAMED_MACHINE)
async def refresh_agents(
    registry: Registry,
    config: ConfigFile,
    shell: LoginShell,
    catalog: Catalog,
    views: AgentViews,
    request: RefreshRequest,
) -> Agents:
    """Ask one agent, or all, for their models again, and wait for that."""
    await config.reload()
    await shell.retry_now()
    agents = [request.agent] if request.agent else [definition.id for definition in registry]
    account = request.account if request.agent else None
    await asyncio.gather(*(catalog.refresh(catalog.entry(agent), account, force=True) for agent in agents))
    return Agents(agents=[views.of(definition.id) for definition in registry], config_error=config.error)


@module.operation("agent.get", route="GET /api/agents/{id}", for_agents=False, machine=NAMED_MACHINE, compressed=True)
async def get_agent(
    registry: Registry, config: ConfigFile, refresher: Refresher, views: AgentViews, request: AgentRequest
) -> Agent:
    """Get one agent, with the models of one of its accounts."""
    await config.reload()
    if not registry.find(request.id):
        raise NotFound(f"There is no agent {request.id!r}.")
    await refresher.look([request.id], request.account)
    return views.of(request.id, request.account)


@module.operation("folder.complete", route="GET /api/folders", for_agents=False, machine=NAMED_MACHINE)
async def complete(request: FolderQuery) -> Folders:
    """Complete the path of a folder on the server's machine."""
    return Folders(folders=await asyncio.to_thread(complete_folder, request.path), home=str(Path.home()))
