"""Stores accounts, and runs a CLI with the user's settings but with an account's login and provider.

An account is a config folder, where the CLI logs in. Tokens are never read or copied.
"""

import asyncio
import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import ValidationError

from termyard.agents.accounts import AccountContext, AccountLayout, matches_any, parse_settings, read_settings
from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.launch.capture import capture
from termyard.launch.environment import Environment
from termyard.launch.probe import UNATTENDED
from termyard.model.base import Output
from termyard.model.choices import DEFAULT_ACCOUNT
from termyard.model.errors import Conflict, Invalid, NotFound, describe_errors
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

MAX_ACCOUNTS = 100

# The subfolder of an account for files that Termyard writes.
GENERATED_FOLDER = ".termyard"

LOGOUT_SECONDS = 10


class AccountRun:
    """Prepares one launch, probe, sign-in or logout under an account. Blocking."""

    def __init__(
        self, layout: AccountLayout, account: Path, *, agent_env: Mapping[str, str], cwd: Path, folder: Path
    ) -> None:
        """`agent_env` is the agent's `env` in the config file, and `folder` is for this run's files."""
        self._layout = layout
        auth_env = {name: value for name, value in agent_env.items() if matches_any(name, layout.dropped_variables)}
        self._context = AccountContext(account, cwd, folder, auth_env)

    def prepare(self, env: Environment) -> Environment:
        """Prepare the account's folder, and return the environment that selects it."""
        layout, context = self._layout, self._context
        if context.account.is_dir():
            # This runs at every use, to pick up skills that the user adds later.
            source = layout.folder_in(env)
            matched = [path.name for pattern in layout.shared_patterns for path in source.glob(pattern)]
            for name in (*layout.shared, *matched):
                self._share(name, source / name)
            for name in layout.seeded:
                self._seed(name, source / name)
        kept = {name: value for name, value in env.items() if not matches_any(name, layout.dropped_variables)}
        isolating = {name: value.format(context.account) for name, value in layout.isolating_variables.items()}
        return {**kept, **context.auth_env, **isolating, layout.variable: str(context.account)}

    def pin(self, args: Arguments, ours: Attachment) -> Attachment:
        """Join the user's arguments and ours, forcing the account's provider."""
        return self._layout.pin(self._context, args, ours)

    def unattended(self, args: Arguments, env: Environment) -> tuple[Arguments, Environment]:
        """Return the leading arguments and the environment for a run outside a terminal."""
        env, pinned = self.prepare(env), self.pin(args, Attachment())
        for path, text in pinned.files.items():
            write_private(path, text)
        return pinned.args, env | dict(pinned.env)

    def _share(self, name: str, source: Path) -> None:
        """Link one of the user's files into the account, unless it has its own."""
        own, copy = self._context.account / name, self._context.account / GENERATED_FOLDER / name
        is_ours = own.is_symlink() and name in self._layout.filters
        if os.path.lexists(own) and not is_ours:
            return
        if (filtered := self._filtered(name, source)) is not None:
            write_private(copy, filtered)
            _link(own, copy)
        elif source.exists():
            _link(own, source)
        else:
            own.unlink(missing_ok=True)

    def _seed(self, name: str, source: Path) -> None:
        own = self._context.account / name
        if source.exists() and not os.path.lexists(own):
            own.parent.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(source, own)
        if (filtered := self._filtered(name, own)) is not None:
            write_private(own, filtered)

    def _filtered(self, name: str, source: Path) -> str | None:
        if not ((keep := self._layout.filters.get(name)) and source.exists()):
            return None
        # An unreadable shared file counts as empty. The account's own file is never replaced.
        if (settings := parse_settings(read_settings(source))) is None and name in self._layout.seeded:
            return None
        kept = keep(self._context, settings or {})
        return None if kept is None else json.dumps(kept, indent=2)


def _link(link: Path, target: Path) -> None:
    """Create a symlink atomically, since another launch may be reading it."""
    with suppress(OSError):
        if link.readlink() == target:
            return
    link.parent.mkdir(mode=0o700, exist_ok=True)
    (draft := link.with_name(f".{secrets.token_hex(8)}")).symlink_to(target)
    draft.replace(link)


async def log_out(layout: AccountLayout, account: Path, argv: Arguments, env: Environment) -> str | None:
    """Run the CLI's logout, and return the reason if that fails.

    A logout revokes a token, so it is skipped if the token might not be the account's.
    """
    if not (logout := layout.logout):
        return None
    if await asyncio.to_thread(_has_foreign_links, layout, account):
        return "Its folder has a link that may lead to another login."
    # Run outside the account's folder, so that an echoed argument can't pass the check below.
    with TemporaryDirectory() as scratch:
        # The agent's `env` is ignored too, since a token in it is not the account's.
        run = AccountRun(layout, account, agent_env={}, cwd=Path(scratch), folder=Path(scratch))
        argv, env = await asyncio.to_thread(run.unattended, argv, env | UNATTENDED)
        ask = partial(capture, env=env, seconds=LOGOUT_SECONDS, cwd=Path(scratch))
        name = account.name.encode()
        asked = await ask(
            (*argv, *logout.folder_args), requests=logout.folder_requests, is_answered=lambda stdout: name in stdout
        )
        if name not in asked.stdout:
            return "The CLI did not confirm that it was using the account's folder."
        done = await ask((*argv, *logout.args))
    return None if done.exit_code == 0 else f"`{' '.join(logout.args)}` failed, or took over {LOGOUT_SECONDS} s."


def _has_foreign_links(layout: AccountLayout, account: Path) -> bool:
    files = [path for path in account.iterdir() if path.name not in layout.shared and path.suffix == ".json"]
    return any(path.is_symlink() for path in (account, *files))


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


class Damage(NamedTuple):
    message: str
    remedy: str


class Accounts:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder.accounts
        self._path = folder.accounts / "accounts.json"
        self._changing = asyncio.Lock()
        self.saved = AccountList()
        self.damage: Damage | None = None
        try:
            self.saved = AccountList.model_validate_json(self._path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
            cause = describe_errors(error) if isinstance(error, ValidationError) else error
            self.damage = Damage(
                f"The list of accounts, {self._path}, can't be read: {cause}.",
                "Correct or delete it, and restart the server. Until then, only the account `default` can be launched.",
            )

    def require_readable(self) -> None:
        """Raise if the list is damaged, since guessing an account could bill the wrong one."""
        if self.damage:
            raise Conflict(" ".join(self.damage))

    async def forget_deleted(self) -> None:
        """Drop the list if it has been deleted, along with the accounts' logins."""
        async with self._changing:
            if not await asyncio.to_thread(self._folder.exists):
                self.saved, self.damage = AccountList(), None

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
        self.require_readable()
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
