"""Operations for the settings page, which edits the agents of the config file."""

from functools import partial

from termyard.agents.backend import GENERIC_BACKEND
from termyard.agents.registry import Registry, find_backend, known_backends
from termyard.core.config_file import ConfigFile
from termyard.core.module import Module
from termyard.core.routing import NAMED_MACHINE
from termyard.features.config.masking import masked, unmasked
from termyard.features.config.toml_edits import Document, edited, set_entry
from termyard.features.dependants import DeleteRequest, DependantFinder, Dependants
from termyard.model.base import IdRequest, Json, Output
from termyard.model.choices import Mode
from termyard.model.config import AgentOptions, CustomAgent
from termyard.model.errors import NotFound

module = Module()


class BuiltIn(Output):
    id: str
    label: str
    command: str
    permission_modes: list[Mode]


class Config(Output):
    path: str
    error: str | None
    agents: dict[str, CustomAgent]
    defaults: dict[str, AgentOptions]
    built_ins: list[BuiltIn]


class SetAgentRequest(CustomAgent):
    id: str


class SetDefaultsRequest(AgentOptions):
    id: str


@module.operation("config.get", route="GET /api/config", for_agents=False, machine=NAMED_MACHINE)
async def get_config(config: ConfigFile, registry: Registry) -> Config:
    """Get the agents from the last valid version of the config file. Their secrets are shown as `***`."""
    await config.reload()
    defaults = {
        (find_backend(name) or GENERIC_BACKEND).id: masked(each) for name, each in registry.config.defaults.items()
    }
    built_ins = [
        BuiltIn(id=each.id, label=each.label, command=each.commands[0], permission_modes=list(each.permission_args))
        for each in known_backends().values()
    ]
    agents = {id: masked(each) for id, each in registry.config.agents.items()}
    return Config(path=str(config.path), error=config.error, agents=agents, defaults=defaults, built_ins=built_ins)


@module.operation("config.set_agent", route="PUT /api/config/agents/{id}", for_agents=False, machine=NAMED_MACHINE)
async def set_agent(config: ConfigFile, registry: Registry, request: SetAgentRequest) -> Config:
    """Add or replace a custom agent in the config file. `***` keeps a secret as it is."""
    values = request.model_dump(mode="json", exclude={"id"}, exclude_defaults=True)
    await config.edit(partial(edited, change=lambda document: _replace(document, "agents", request.id, values)))
    return await get_config(config, registry)


@module.operation("agent.dependants", route="GET /api/agents/{id}/dependants", for_agents=False, machine=NAMED_MACHINE)
async def list_dependants(
    config: ConfigFile, registry: Registry, finder: DependantFinder, request: IdRequest
) -> Dependants:
    """List the sessions, open or closed, and the presets that need an agent."""
    await config.reload()
    if not registry.find(request.id):
        raise NotFound(f"There is no agent {request.id!r}.")
    return await finder.of_agent(request.id)


@module.operation(
    "config.remove_agent", route="DELETE /api/config/agents/{id}", for_agents=False, machine=NAMED_MACHINE
)
async def remove_agent(config: ConfigFile, registry: Registry, finder: DependantFinder, request: DeleteRequest) -> None:
    """Remove a custom agent from the config file. Its sessions go on running, but can't be restarted."""
    await config.reload()
    if request.id in registry.config.agents and not request.force:
        (await finder.of_agent(request.id)).refuse_deletion_of(f"The agent {request.id!r}")

    def remove(document: Document) -> None:
        if request.id not in document.get("agents", {}):
            raise NotFound(f"The config file has no agent {request.id!r}.")
        del document["agents"][request.id]

    await config.edit(partial(edited, change=remove))


@module.operation("config.set_defaults", route="PUT /api/config/defaults/{id}", for_agents=False, machine=NAMED_MACHINE)
async def set_defaults(config: ConfigFile, registry: Registry, request: SetDefaultsRequest) -> Config:
    """Replace what the config file says about a built-in agent. `***` keeps a secret as it is."""
    values = request.model_dump(mode="json", exclude={"id"}, exclude_defaults=True)

    def change(document: Document) -> None:
        same = (name for name in document.get("defaults", {}) if find_backend(name) == find_backend(request.id))
        _replace(document, "defaults", next(same, request.id), values)

    await config.edit(partial(edited, change=change))
    return await get_config(config, registry)


def _replace(document: Document, table: str, id: str, values: Json) -> None:
    set_entry(document, table, id, unmasked(values, document.get(table, {}).get(id, {})))
