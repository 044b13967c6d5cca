"""One run of a CLI under an account: it has the user's set-up, the account's login, and that login's own provider.

Launches, resumes, probes, sign-in and logout all come through here. All of it blocks on the disk.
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

# In an account's folder, for what we write there.
GENERATED_FOLDER = ".termyard"

LOGOUT_SECONDS = 10


class AccountRun:
    def __init__(
        self, layout: AccountLayout, account: Path, *, agent_env: Mapping[str, str], cwd: Path, folder: Path
    ) -> None:
        """`agent_env` is the agent's `env` in the config file, and `folder` is for this run's files."""
        self._layout = layout
        chosen = {name: value for name, value in agent_env.items() if matches_any(name, layout.overriding)}
        self._site = AccountContext(account, cwd, folder, chosen)

    def enter(self, env: Environment) -> Environment:
        """Readies the account's folder, and gives the environment in which the CLI uses it."""
        layout, site = self._layout, self._site
        if site.account.is_dir():
            # At every use, so that a skill that the user adds later is there too.
            usual = layout.folder_in(env)
            matched = [path.name for pattern in layout.shared_patterns for path in usual.glob(pattern)]
            for name in (*layout.shared, *matched):
                self._share(name, usual / name)
            for name in layout.seeded:
                self._seed(name, usual / name)
        kept = {name: value for name, value in env.items() if not matches_any(name, layout.overriding)}
        confined = {name: value.format(site.account) for name, value in layout.confining.items()}
        return {**kept, **site.chosen, **confined, layout.variable: str(site.account)}

    def pin(self, args: Arguments, ours: Attachment) -> Attachment:
        """The whole command, from the user's own arguments and what we add to them."""
        return self._layout.pin(self._site, args, ours)

    def unattended(self, args: Arguments, env: Environment) -> tuple[Arguments, Environment]:
        """For a run outside a terminal. Its own arguments follow those that are returned."""
        env, pinned = self.enter(env), self.pin(args, Attachment())
        for path, text in pinned.files.items():
            write_private(path, text)
        return pinned.args, env | dict(pinned.env)

    def _share(self, name: str, usual: Path) -> None:
        """What the account has of its own stays."""
        own, copy = self._site.account / name, self._site.account / GENERATED_FOLDER / name
        is_ours = own.is_symlink() and name in self._layout.filters
        if os.path.lexists(own) and not is_ours:
            return
        if (filtered := self._filtered(name, usual)) is not None:
            write_private(copy, filtered)
            _link(own, copy)
        elif usual.exists():
            _link(own, usual)
        else:
            own.unlink(missing_ok=True)

    def _seed(self, name: str, usual: Path) -> None:
        own = self._site.account / name
        if usual.exists() and not os.path.lexists(own):
            own.parent.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(usual, own)
        if (filtered := self._filtered(name, own)) is not None:
            write_private(own, filtered)

    def _filtered(self, name: str, source: Path) -> str | None:
        if not ((keep := self._layout.filters.get(name)) and source.exists()):
            return None
        # A file that we can't read gives the account nothing. One that is the account's own is not ours to replace.
        if (settings := parse_settings(read_settings(source))) is None and name in self._layout.seeded:
            return None
        kept = keep(self._site, settings or {})
        return None if kept is None else json.dumps(kept, indent=2)


def _link(link: Path, target: Path) -> None:
    """In one step, since another launch may be reading it."""
    with suppress(OSError):
        if link.readlink() == target:
            return
    link.parent.mkdir(mode=0o700, exist_ok=True)
    (draft := link.with_name(f".{secrets.token_hex(8)}")).symlink_to(target)
    draft.replace(link)


async def log_out(layout: AccountLayout, account: Path, argv: Arguments, env: Environment) -> str | None:
    """Returns why it was not done, if so. A logout revokes a token, so any doubt about whose it is prevents it."""
    if not (logout := layout.logout):
        return None
    if await asyncio.to_thread(_has_foreign_links, layout, account):
        return "Its folder has a link that may lead to another login."
    # Elsewhere than in the account's folder, so that no echo of an argument passes for the answer below.
    with TemporaryDirectory() as scratch:
        # Not even the agent's own `env` counts here: a token in it is not the account's.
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
