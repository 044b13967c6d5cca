"""An agent as clients see it."""

from datetime import datetime
from typing import Literal

from termyard.agents.backend import GENERIC_BACKEND, Capability
from termyard.agents.models import Model
from termyard.launch.accounts import Accounts
from termyard.launch.cache import Health, ModelInventory
from termyard.launch.catalog import Catalog, CatalogEntry
from termyard.launch.environment import LoginShell
from termyard.launch.preflight import ModelSource, billed_key_variable, model_options
from termyard.model.base import Output
from termyard.model.choices import DEFAULT_ACCOUNT, Mode
from termyard.model.machines import LOCAL

Availability = Literal["available", "missing", "unknown"]
Auth = Literal["signed_in", "signed_out", "unknown"]

AUTH: dict[bool | None, Auth] = {True: "signed_in", False: "signed_out", None: "unknown"}


class Models(Output):
    source: ModelSource
    """`runtime` is the CLI's own list, and nothing else is accepted. With the others, any id can be typed."""
    items: list[Model]
    listed_at: datetime | None
    unnamed: Model
    """The traits that can be chosen without naming a model."""
    health: Health | None
    diagnostic: str | None


class Agent(Output):
    id: str
    machine: str = LOCAL
    label: str
    color: str
    aliases: list[str]
    base: str | None
    is_custom: bool
    backend: str
    """Whose flags it takes, going by its help."""
    capabilities: list[Capability]
    availability: Availability
    reason: str | None
    """Why it may not work."""
    install_hint: str
    executable: str | None
    version: str | None
    health: Health | None
    """Of its `--help` and `--version`. Null before they have been run."""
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


class Agents(Output):
    agents: list[Agent]
    config_error: str | None = None
    """What is wrong with the config file. Its last good state is in force meanwhile."""


class CatalogMessage(Output):
    """Agents, accounts, presets or the config file have changed. Fetch again those that are on show."""

    type: Literal["catalog"] = "catalog"
    machine: str = LOCAL


class AgentViews:
    def __init__(self, catalog: Catalog, accounts: Accounts, shell: LoginShell) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._shell = shell

    def of(self, agent: str, account_name: str | None = None) -> Agent:
        entry = self._catalog.entry(agent)
        definition, snapshot, backend = entry.definition, entry.cache, entry.backend
        account = self._accounts.choose(definition, backend, account_name)
        inventory, env = entry.inventory(account), self._shell.latest.env | definition.options.env
        offer = model_options(definition, backend, entry.help, inventory, env)
        availability, reason = _judge(entry, inventory)
        return Agent(
            id=definition.id,
            label=definition.label,
            color=definition.options.color or definition.backend.color,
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


def _judge(entry: CatalogEntry, inventory: ModelInventory | None) -> tuple[Availability, str | None]:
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
