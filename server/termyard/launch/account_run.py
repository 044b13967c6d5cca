"""Prepares a CLI to run with the user's settings, but with an account's login and provider.

Launches, probes, sign-in and logout all use this. `AccountRun` does blocking I/O.
"""

import asyncio
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from termyard.agents.accounts import AccountContext, AccountLayout, matches_any, parse_settings, read_settings
from termyard.agents.arguments import Arguments, Attachment
from termyard.launch.capture import capture
from termyard.launch.environment import Environment
from termyard.launch.probe import UNATTENDED
from termyard.store.files import write_private

# The subfolder of an account for files that Termyard writes.
GENERATED_FOLDER = ".termyard"

LOGOUT_SECONDS = 10


class AccountRun:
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
