"""Operations that create, choose, delete and sign in to an agent's accounts."""

import asyncio
from dataclasses import dataclass

from pydantic import Field

from termyard.core.config_file import ConfigFile
from termyard.core.events import on
from termyard.core.module import Module
from termyard.core.routing import NAMED_MACHINE
from termyard.features.agents import AgentRequest, CatalogRefresher
from termyard.features.conversations.restarts import Conversations
from termyard.features.dependants import DeleteRequest, DependantFinder, Dependants
from termyard.features.projects import Projects
from termyard.launch.accounts import Account, AccountList, Accounts
from termyard.launch.catalog import Catalog
from termyard.launch.request import Launch
from termyard.model.base import IdRequest, Input
from termyard.model.choices import DEFAULT_ACCOUNT, Choices
from termyard.model.config import Label
from termyard.model.errors import Conflict, Invalid
from termyard.model.status import State
from termyard.sessions.events import StateChanged
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import Session
from termyard.sessions.store import SessionStore

module = Module()


class CreateAccountRequest(Input):
    agent: str = Field(max_length=200)
    label: Label


class ActivateRequest(IdRequest):
    account: str = Field(max_length=200)
    """An id or a label, or `default` for the CLI's own login."""


@dataclass(eq=False)
class SignInTerminals:
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _conversations: Conversations
    _accounts: Accounts
    _catalog: Catalog
    _refresher: CatalogRefresher
    _projects: Projects

    def __post_init__(self) -> None:
        self._lock = asyncio.Lock()

    async def open(self, agent: str, account_name: str | None) -> Session:
        """Open the account's sign-in terminal, or reuse its existing one so that they don't pile up."""
        async with self._lock:
            entry = self._catalog.entry(agent)
            account = self._accounts.choose(entry.definition, entry.backend, account_name)
            choices = Choices(account=account.id if account else DEFAULT_ACCOUNT)
            for record in self._sessions:
                if record.sign_in and (record.agent, record.account) == (entry.definition.id, choices.account):
                    return (record if record.is_running else await self._conversations.restart(record.id)).view()
            title = f"Sign in to {entry.definition.label}" + (f" ({account.label})" if account else "")
            launch = Launch(agent=agent, cwd="~", choices=choices, sign_in=True)
            return (await self._lifecycle.open(launch, project_for=self._projects.containing, title=title)).view()

    @on(StateChanged)
    def refresh_after_sign_in(self, event: StateChanged) -> None:
        if event.session.sign_in and event.state is State.EXITED:
            try:
                entry = self._catalog.entry(event.session.agent)
            except Invalid:
                return  # The agent has been removed from the config file.
            self._refresher.refresh_soon(entry, event.session.account, force=True)


@module.operation("account.list", route="GET /api/accounts", for_agents=False, machine=NAMED_MACHINE)
async def list_accounts(accounts: Accounts) -> AccountList:
    """List the accounts, and each agent's active one."""
    return accounts.saved


@module.operation("account.create", route="POST /api/accounts", for_agents=False, machine=NAMED_MACHINE, status=201)
async def create_account(
    accounts: Accounts, config: ConfigFile, catalog: Catalog, refresher: CatalogRefresher, request: CreateAccountRequest
) -> Account:
    """Create an empty config folder for another login of an agent."""
    await config.reload()
    entry = catalog.entry(request.agent)
    account = await accounts.create(entry.definition, entry.backend, request.label)
    refresher.announce()
    return account


@module.operation(
    "account.dependants", route="GET /api/accounts/{id}/dependants", for_agents=False, machine=NAMED_MACHINE
)
async def list_dependants(accounts: Accounts, finder: DependantFinder, request: IdRequest) -> Dependants:
    """List the sessions, open or closed, and the presets that need an account."""
    return await finder.of_account(accounts.get(request.id))


@module.operation("account.delete", route="DELETE /api/accounts/{id}", for_agents=False, machine=NAMED_MACHINE)
async def delete_account(
    accounts: Accounts,
    finder: DependantFinder,
    conversations: Conversations,
    catalog: Catalog,
    refresher: CatalogRefresher,
    request: DeleteRequest,
) -> None:
    """Log an account out, and delete it permanently with its conversations. Refused while a session runs in it."""
    account = accounts.get(request.id)
    needed = await finder.of_account(account)
    if users := [each.title for each in needed.dependants if each.kind == "running"]:
        raise Conflict(f"The account {account.label!r} is in use by: {', '.join(users)}. Close them first.")
    if not request.force:
        needed.refuse_deletion_of(f"The account {account.label!r}")
    await accounts.delete(account, lambda: catalog.log_out(account))
    await conversations.lose_account([each.id for each in needed.dependants if each.kind != "preset"])
    await catalog.forget_account(account)
    refresher.announce()


@module.operation("account.activate", route="PUT /api/agents/{id}/account", for_agents=False, machine=NAMED_MACHINE)
async def activate_account(
    accounts: Accounts, catalog: Catalog, refresher: CatalogRefresher, request: ActivateRequest
) -> AccountList:
    """Choose the account that an agent uses when a launch names none."""
    entry = catalog.entry(request.id)
    await accounts.activate(entry.definition.id, accounts.choose(entry.definition, entry.backend, request.account))
    refresher.announce()
    return accounts.saved


@module.operation("account.sign_in", route="POST /api/agents/{id}/sign-in", for_agents=False, machine=NAMED_MACHINE)
async def sign_in(terminals: SignInTerminals, request: AgentRequest) -> Session:
    """Open a terminal that runs the agent's own login, or return the one that is open."""
    return await terminals.open(request.id, request.account)
