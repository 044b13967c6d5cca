"""Operations on accounts, and signing in to one."""

import asyncio

from pydantic import Field

from termyard.features.agents.config_file import ConfigFile
from termyard.features.agents.operations import AgentRequest
from termyard.features.agents.refresher import Refresher
from termyard.features.core.broadcast import Broadcast
from termyard.features.core.module import Module
from termyard.features.sessions.conversations import Conversations
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import DEFAULT_COLS, DEFAULT_ROWS, Session, SessionChanged
from termyard.features.sessions.roster import Roster
from termyard.launch.accounts import Account, AccountList, Accounts
from termyard.launch.catalog import Catalog
from termyard.launch.request import Launch
from termyard.model.base import Input, Output
from termyard.model.choices import DEFAULT_ACCOUNT, Choices
from termyard.model.config import Label
from termyard.model.errors import Conflict, Invalid

module = Module()


class CreateAccountRequest(Input):
    agent: str = Field(max_length=200)
    label: Label


class AccountRequest(Input):
    id: str


class ActivateRequest(Input):
    id: str
    account: str = Field(max_length=200)
    """An id or a label, or `default` for the CLI's own login."""


class SignInTerminals:
    def __init__(
        self,
        roster: Roster,
        lifecycle: Lifecycle,
        conversations: Conversations,
        accounts: Accounts,
        catalog: Catalog,
        refresher: Refresher,
        broadcast: Broadcast,
    ) -> None:
        self._roster = roster
        self._lifecycle = lifecycle
        self._conversations = conversations
        self._accounts = accounts
        self._catalog = catalog
        self._refresher = refresher
        self._opening = asyncio.Lock()
        broadcast.subscribe(self._refresh_afterwards)

    async def open(self, agent: str, account_name: str | None) -> Session:
        """One for each account, so that logins don't pile up."""
        async with self._opening:
            entry = self._catalog.entry(agent)
            account = self._accounts.choose(entry.definition, entry.backend, account_name)
            choices = Choices(account=account.id if account else DEFAULT_ACCOUNT)
            for record in self._roster:
                if record.sign_in and (record.agent, record.account) == (entry.definition.id, choices.account):
                    return (record if record.is_running else await self._conversations.restart(record.id)).view()
            title = f"Sign in to {entry.definition.label}" + (f" ({account.label})" if account else "")
            launch = Launch(agent=agent, cwd="~", choices=choices, sign_in=True)
            return (await self._lifecycle.open(launch, title=title, cols=DEFAULT_COLS, rows=DEFAULT_ROWS)).view()

    def _refresh_afterwards(self, message: Output) -> None:
        if isinstance(message, SessionChanged) and message.session.sign_in and message.session.exit_code is not None:
            try:
                entry = self._catalog.entry(message.session.agent)
            except Invalid:
                return  # It has left the config file meanwhile.
            self._refresher.begin(entry, message.session.account, force=True)


@module.operation("account.list", route="GET /api/accounts")
async def list_accounts(accounts: Accounts) -> AccountList:
    """List the accounts, and each agent's active one."""
    return accounts.saved


@module.operation("account.create", route="POST /api/accounts", status=201)
async def create_account(
    accounts: Accounts, config: ConfigFile, catalog: Catalog, refresher: Refresher, request: CreateAccountRequest
) -> Account:
    """Make an empty config folder for another login of an agent."""
    await config.reload()
    entry = catalog.entry(request.agent)
    account = await accounts.create(entry.definition, entry.backend, request.label)
    refresher.announce()
    return account


@module.operation("account.delete", route="DELETE /api/accounts/{id}")
async def delete_account(
    accounts: Accounts, roster: Roster, catalog: Catalog, refresher: Refresher, request: AccountRequest
) -> None:
    """Log an account out, and delete it for good with its conversations. Refused while a session runs on it."""
    account = accounts.get(request.id)
    if users := [each.title for each in roster if each.account == account.id and each.is_running]:
        raise Conflict(f"The account {account.label!r} is in use by: {', '.join(users)}. Close them first.")
    await accounts.delete(account, lambda: catalog.log_out(account))
    await catalog.forget_account(account)
    refresher.announce()


@module.operation("account.activate", route="PUT /api/agents/{id}/account")
async def activate_account(
    accounts: Accounts, catalog: Catalog, refresher: Refresher, request: ActivateRequest
) -> AccountList:
    """Choose the account that an agent uses when a launch names none."""
    entry = catalog.entry(request.id)
    await accounts.activate(entry.definition.id, accounts.choose(entry.definition, entry.backend, request.account))
    refresher.announce()
    return accounts.saved


@module.operation("account.sign_in", route="POST /api/agents/{id}/sign-in")
async def sign_in(terminals: SignInTerminals, request: AgentRequest) -> Session:
    """Open a terminal that runs the agent's own login, or return the one that is open."""
    return await terminals.open(request.id, request.account)
