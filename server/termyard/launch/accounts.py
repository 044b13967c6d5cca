"""Stores accounts: one config folder each, where the CLI logs in. Tokens are never read or copied."""

import asyncio
import fcntl
import os
import secrets
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.launch.account_run import GENERATED_FOLDER, AccountRun
from termyard.model.base import Output
from termyard.model.choices import DEFAULT_ACCOUNT
from termyard.model.errors import Conflict, Invalid, NotFound, describe_errors
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

MAX_ACCOUNTS = 100


class Account(Output):
    id: str
    agent: str
    backend: str
    """Any agent with this backend can use it."""
    label: str


class AccountList(Output):
    accounts: list[Account] = []
    active: dict[str, str] = {}
    """The id of each agent's active account, where it has one."""


class Accounts:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder.accounts
        self._path = folder.accounts / "accounts.json"
        self._changing = asyncio.Lock()
        try:
            self.saved = AccountList.model_validate_json(self._path.read_bytes() if self._path.exists() else "{}")
        except ValidationError as error:
            raise Conflict(f"{self._path} is damaged: {describe_errors(error)}. Nothing was changed.") from None

    def get(self, id: str) -> Account:
        if account := next((account for account in self.saved.accounts if account.id == id), None):
            return account
        raise NotFound(f"There is no account {id!r}.")

    def choose(self, definition: Definition, backend: Backend, name: str | None) -> Account | None:
        """Find an account by id or label, or else the active one. None means the CLI's own login."""
        usable = [each for each in self.saved.accounts if each.backend == backend.id and backend.accounts]
        if name is None:
            return next((each for each in usable if each.id == self.saved.active.get(definition.id)), None)
        if name == DEFAULT_ACCOUNT:
            return None
        if account := next((each for each in usable if name == each.id or _same_label(name, each.label)), None):
            return account
        valid = ", ".join([DEFAULT_ACCOUNT, *(each.label for each in usable)])
        raise Invalid(f"{definition.label} has no account {name!r}. Valid accounts: {valid}.", code="bad_choice")

    async def create(self, definition: Definition, backend: Backend, label: str) -> Account:
        if not backend.accounts:
            raise Invalid(f"{definition.label} can't have accounts.", code="bad_choice")
        async with self._changing:
            taken = [DEFAULT_ACCOUNT, *(each.label for each in self.saved.accounts if each.backend == backend.id)]
            if any(_same_label(label, other) for other in taken):
                raise Conflict(f"{definition.label} already has an account named {label!r}.")
            if len(self.saved.accounts) >= MAX_ACCOUNTS:
                raise Conflict(f"There are {MAX_ACCOUNTS} accounts, which is the limit.")
            account = Account(id=secrets.token_hex(6), agent=definition.id, backend=backend.id, label=label)
            await self._store(AccountList(accounts=[*self.saved.accounts, account], active=self.saved.active))
            await asyncio.to_thread(self.folder_of(account).mkdir, mode=0o700)
            return account

    async def activate(self, agent: str, account: Account | None) -> None:
        async with self._changing:
            active = {each: id for each, id in self.saved.active.items() if each != agent}
            active |= {agent: account.id} if account else {}
            await self._store(AccountList(accounts=self.saved.accounts, active=active))

    def lock(self, account: Account) -> None:
        """Prevent deletion while this process lives, even after an exec."""
        os.set_inheritable(folder := os.open(self.folder_of(account), os.O_RDONLY), True)
        fcntl.flock(folder, fcntl.LOCK_SH)

    async def delete(self, account: Account, log_out: Callable[[], Awaitable[None]]) -> None:
        async with self._changing:
            if await asyncio.to_thread(_is_locked, self.folder_of(account)):
                raise Conflict(f"The account {account.label!r} is in use by `termyard run`. End that first.")
            before, others = self.saved, [each for each in self.saved.accounts if each != account]
            active = {agent: id for agent, id in self.saved.active.items() if id != account.id}
            # Hide it from launches now, but save that only after the logout, so a crash leaves no stray login.
            self.saved = AccountList(accounts=others, active=active)
            try:
                await log_out()
                await self._store(self.saved)
            except BaseException:
                self.saved = before
                raise
            # rmtree follows no links, so the user's shared files stay.
            await asyncio.to_thread(shutil.rmtree, self.folder_of(account), ignore_errors=True)

    def folder_of(self, account: Account) -> Path:
        return self._folder / account.id

    def run(
        self, account: Account | None, definition: Definition, backend: Backend, cwd: Path, folder: Path | None = None
    ) -> AccountRun | None:
        """Return an `AccountRun`, or None without an account. `folder` is for the run's files."""
        if not (account and backend.accounts):
            return None
        own = self.folder_of(account)
        folder = folder or own / GENERATED_FOLDER / definition.id
        return AccountRun(backend.accounts, own, agent_env=definition.options.env, cwd=cwd, folder=folder)

    async def _store(self, saved: AccountList) -> None:
        await asyncio.to_thread(write_private, self._path, saved.model_dump_json(indent=2), durable=True)
        self.saved = saved


def _is_locked(folder: Path) -> bool:
    with suppress(FileNotFoundError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def _same_label(label: str, other: str) -> bool:
    return label.strip().casefold() == other.casefold()
