"""Sets up the launch services for commands that run without a server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from termyard.agents.registry import Registry
from termyard.core.container import Container
from termyard.features.agents import Agent, AgentViews
from termyard.launch.catalog import Catalog
from termyard.launch.environment import LoginShell
from termyard.model.config import read_config_text
from termyard.model.settings import Settings, read_agents_config
from termyard.store.folder import DataFolder


def load_registry(settings: Settings) -> Registry:
    return Registry(read_agents_config(settings.config, read_config_text(settings.config)))


@asynccontextmanager
async def standalone_services(settings: Settings) -> AsyncIterator[Container]:
    """Yield the container. Its services share accounts and caches with any running server."""
    registry, folder = load_registry(settings), DataFolder(settings.data_dir)
    folder.create()
    container = Container(registry, folder)
    try:
        yield container
    finally:
        await container.get(Catalog).close()
        await container.get(LoginShell).close()


async def probe_agents(container: Container) -> list[Agent]:
    catalog, ids = container.get(Catalog), [definition.id for definition in container.get(Registry)]
    await asyncio.gather(*(catalog.refresh(catalog.entry(id), force=True) for id in ids))
    return [container.get(AgentViews).of(id) for id in ids]
