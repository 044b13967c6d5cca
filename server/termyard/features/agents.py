"""Lists the agents that can be launched on this machine, with their models, and completes folder paths."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from termyard.agents.backend import GENERIC_BACKEND, Capability
from termyard.agents.models import Model
from termyard.agents.registry import Registry
from termyard.core.config_file import ConfigChanged, ConfigFile
from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.module import Module
from termyard.core.routing import NAMED_MACHINE, AllMachines
from termyard.core.tabs import Broadcast
from termyard.launch.accounts import Accounts
from termyard.launch.cache import Health, ModelInventory
from termyard.launch.catalog import Catalog, CatalogEntry
from termyard.launch.environment import Environment, LoginShell
from termyard.launch.folders import complete_folder, find_folder
from termyard.launch.preflight import ModelSource, billed_key_variable, model_options
from termyard.model.base import IdRequest, Input, Output
from termyard.model.choices import DEFAULT_ACCOUNT, Mode
from termyard.model.errors import Invalid, NotFound
from termyard.model.machines import LOCAL

log = logging.getLogger(__name__)

Availability = Literal["available", "missing", "unknown"]
Auth = Literal["signed_in", "signed_out", "unknown"]

AUTH: dict[bool | None, Auth] = {True: "signed_in", False: "signed_out", None: "unknown"}

# This is long enough to find an agent that was just installed, without waiting for a slow login shell.
LOCATE_SECONDS = 1
# Changes come in bursts, and each message makes every tab fetch the list.
DEBOUNCE_SECONDS = 0.1


class Models(Output):
    source: ModelSource
    """With `runtime`, the list is the CLI's own and no other id is accepted. Otherwise any id can be typed."""
    items: list[Model]
    listed_at: datetime | None
    unnamed: Model
    """The options that can be chosen without naming a model."""
    health: Health | None
    diagnostic: str | None


class Agent(Output):
    id: str
    machine: str = LOCAL
    label: str
    color: str
    mark: str | None = None
    """The name of the shape that the page shows for it."""
    aliases: list[str]
    base: str | None
    is_custom: bool
    backend: str
    """The backend whose flags it takes, judging by its help text."""
    capabilities: list[Capability]
    availability: Availability
    reason: str | None
    """Why the agent may not work."""
    install_hint: str
    executable: str | None
    version: str | None
    health: Health | None
    """The result of running its `--help` and `--version`. Null until they have been run."""
    refreshing: bool
    revision: int
    newline: str | None
    """What Shift+Enter types."""
    permission_modes: list[Mode]
    default_permission_mode: Mode | None
    account: str
    """The account that `auth`, `api_key_variable` and `models` are about."""
    auth: Auth
    api_key_variable: str | None
    models: Models
    folder: str | None = None
    """The folder whose environment this is about, if it is not the usual one."""


class Agents(Output):
    agents: list[Agent]
    config_error: str | None = None
    """What is wrong with the config file. Meanwhile its last valid version stays in force."""


class CatalogMessage(Output):
    """Agents, accounts, presets or the config file have changed. Fetch those that are displayed again."""

    type: Literal["catalog"] = "catalog"
    machine: str = LOCAL


@dataclass(eq=False)
class AgentViews:
    _catalog: Catalog
    _accounts: Accounts
    _shell: LoginShell

    def of(self, agent: str, account_name: str | None = None) -> Agent:
        return self._view(self._catalog.entry(agent), self._shell.latest.env, account_name)

    async def environment_of(self, folder: str) -> Environment:
        return await self._shell.in_folder(await asyncio.to_thread(find_folder, folder))

    async def in_folder(self, agent: str, env: Environment, account_name: str | None = None) -> Agent:
        """Describe an agent in a folder's environment. It is not run, since the user may only be passing through."""
        entry = self._catalog.entry(agent)
        if not entry.cache.location or entry.cache.location.absence:
            with suppress(Invalid):
                entry = (await self._catalog.locate_in(entry, env)).entry
        return self._view(entry, env, account_name)

    def _view(self, entry: CatalogEntry, shell_env: Environment, account_name: str | None) -> Agent:
        definition, snapshot, backend = entry.definition, entry.cache, entry.backend
        account = self._accounts.choose(definition, backend, account_name)
        inventory, env = entry.inventory(account), shell_env | definition.options.env
        offer = model_options(definition, backend, entry.help, inventory, env)
        availability, reason = _availability(entry, inventory)
        return Agent(
            id=definition.id,
            label=definition.label,
            color=definition.options.color or definition.backend.color,
            mark=definition.backend.mark,
            aliases=[] if definition.is_custom else list(definition.backend.aliases),
            base=definition.base,
            is_custom=definition.is_custom,
            backend=backend.id,
            capabilities=backend.capabilities,
            availability=availability,
            reason=reason,
            install_hint=definition.install_hint,
            executable=snapshot.location.executable if snapshot.location else None,
            version=snapshot.probe.version if snapshot.probe else None,
            health=snapshot.probe.attempt.health if snapshot.probe else None,
            refreshing=self._catalog.is_refreshing(entry),
            revision=snapshot.revision,
            newline=backend.newline,
            permission_modes=list(backend.permission_args),
            default_permission_mode=definition.options.permission_mode,
            account=account.id if account else DEFAULT_ACCOUNT,
            auth=AUTH[inventory.signed_in if inventory else None],
            api_key_variable=billed_key_variable(backend, definition.options.env if account else env),
            models=Models(
                source=offer.source,
                items=offer.models,
                listed_at=offer.listed_at,
                unnamed=offer.unnamed,
                health=inventory.attempt.health if inventory else None,
                diagnostic=inventory.attempt.diagnostic if inventory else None,
            ),
        )


def _availability(entry: CatalogEntry, inventory: ModelInventory | None) -> tuple[Availability, str | None]:
    location, probe = entry.cache.location, entry.cache.probe
    if location is None:
        return "unknown", "It has not been looked for yet."
    if location.absence:
        doubt = "It was not found, but your login shell did not give its PATH in time. Look at your rc files."
        return ("missing", location.absence) if location.is_certain else ("unknown", doubt)
    if probe and probe.attempt.health is not Health.OK:
        return "unknown", probe.attempt.diagnostic
    if entry.backend.id == GENERIC_BACKEND.id != entry.definition.backend.id:
        return "unknown", f"The help of {location.executable} has none of the flags of {entry.definition.label}."
    return "available", "It is not signed in." if inventory and inventory.signed_in is False else None


class CatalogRefresher(Service):
    """Refreshes the agent catalog in the background, and tells every tab when it has changed."""

    def __init__(self, catalog: Catalog, shell: LoginShell, broadcast: Broadcast) -> None:
        self._catalog = catalog
        self._shell = shell
        self._broadcast = broadcast
        self._tasks: dict[tuple[object, ...], asyncio.Task[None]] = {}

    async def start(self) -> None:
        self._announcer = asyncio.create_task(self._announce_changes())

    async def stop(self) -> None:
        self._announcer.cancel()
        for task in self._tasks.values():
            task.cancel()
        await self._catalog.close()
        await self._shell.close()

    def announce(self) -> None:
        self._catalog.changed.set()

    @on(ConfigChanged)
    def announce_config(self, _: ConfigChanged) -> None:
        self._broadcast.send(CatalogMessage())

    async def locate_and_refresh(self, agents: Iterable[str], account: str | None = None) -> None:
        """Start refreshing these agents. Wait only to find out which are installed."""
        entries = [self._catalog.entry(agent) for agent in agents]
        with suppress(TimeoutError):
            locating = asyncio.gather(*map(self._catalog.locate, entries), return_exceptions=True)
            await asyncio.wait_for(locating, LOCATE_SECONDS)
        for entry in entries:
            self.refresh_soon(entry, account)

    def refresh_soon(self, entry: CatalogEntry, account: str | None, *, force: bool = False) -> None:
        key = (entry.cache.agent, entry.cache.revision, account, force)
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._refresh(entry, account, force=force))
            self._tasks[key].add_done_callback(lambda _: self._tasks.pop(key))

    async def _refresh(self, entry: CatalogEntry, account: str | None, *, force: bool) -> None:
        try:
            await self._catalog.refresh(entry, account, force=force)
        except Invalid:
            pass  # The account does not exist, and the caller has been told so.
        except OSError as error:
            log.warning("%s could not be refreshed: %s", entry.definition.label, error)

    async def _announce_changes(self) -> None:
        while True:
            await self._catalog.changed.wait()
            await asyncio.sleep(DEBOUNCE_SECONDS)
            self._catalog.changed.clear()
            self._broadcast.send(CatalogMessage())


module = Module(messages=[CatalogMessage])


FolderPath = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]


class AgentRequest(IdRequest):
    account: str | None = Field(default=None, max_length=200)
    """Defaults to the agent's active account."""


class FolderAgentRequest(AgentRequest):
    folder: FolderPath | None = None
    """Use this folder's environment."""


class RefreshRequest(Input):
    agent: str | None = Field(default=None, max_length=200)
    account: str | None = Field(default=None, max_length=200)
    folder: FolderPath | None = None
    """Reload the builds that are on this folder's PATH."""


class FolderQuery(Input):
    path: FolderPath = "~"


class Folders(Output):
    folders: list[str]
    home: str


@module.operation("agent.list", route="GET /api/agents", for_agents=False, machine=AllMachines(), compressed=True)
async def list_agents(registry: Registry, config: ConfigFile, refresher: CatalogRefresher, views: AgentViews) -> Agents:
    """List the agents from the cache, and refresh stale entries in the background."""
    await config.reload()
    await refresher.locate_and_refresh(definition.id for definition in registry)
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
    """Reload the models of one agent or of all, and wait for the result."""
    await config.reload()
    await shell.retry_now()
    agents = [request.agent] if request.agent else [definition.id for definition in registry]
    account = request.account if request.agent else None
    env = await views.environment_of(request.folder) if request.folder else None
    await asyncio.gather(*(catalog.refresh(catalog.entry(agent), account, force=True, env=env) for agent in agents))
    return Agents(agents=[views.of(definition.id) for definition in registry], config_error=config.error)


@module.operation("agent.get", route="GET /api/agents/{id}", for_agents=False, machine=NAMED_MACHINE, compressed=True)
async def get_agent(
    registry: Registry, config: ConfigFile, refresher: CatalogRefresher, views: AgentViews, request: FolderAgentRequest
) -> Agent:
    """Get one agent, with the models of one of its accounts."""
    await config.reload()
    if not registry.find(request.id):
        raise NotFound(f"There is no agent {request.id!r}.")
    await refresher.locate_and_refresh([request.id], request.account)
    if request.folder:
        env = await views.environment_of(request.folder)
        return (await views.in_folder(request.id, env, request.account)).replace(folder=request.folder)
    return views.of(request.id, request.account)


@module.operation(
    "folder.agents", route="GET /api/folders/agents", for_agents=False, machine=NAMED_MACHINE, compressed=True
)
async def list_folder_agents(registry: Registry, views: AgentViews, request: FolderQuery) -> Agents:
    """List the agents that a folder's environment changes: those only on its PATH, and those with another API key."""
    env = await views.environment_of(request.path)
    agents = await asyncio.gather(*(views.in_folder(definition.id, env) for definition in registry))
    return Agents(agents=[each.replace(folder=request.path) for each in agents if _differs(each, views.of(each.id))])


def _differs(agent: Agent, usual: Agent) -> bool:
    return (agent.executable, agent.api_key_variable) != (usual.executable, usual.api_key_variable)


@module.operation("folder.complete", route="GET /api/folders", for_agents=False, machine=NAMED_MACHINE)
async def complete(request: FolderQuery) -> Folders:
    """Complete the path of a folder on the server's machine."""
    return Folders(folders=await asyncio.to_thread(complete_folder, request.path), home=str(Path.home()))
