"""One run of a CLI under an account: it has the user's set-up, the account's login, and that login's own provider.

Launches, resumes, probes, sign-in and logout all come through here. All of it blocks on the disk.
"""

import json
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from termyard.agents.accounts import AccountLayout, AccountSite, matches_any, parse_settings, read_settings
from termyard.agents.signs import Arguments, Attachment
from termyard.launch.environment import Environment
from termyard.store.files import write_private

# In an account's folder, for what we write there.
OURS = ".termyard"


class AccountRun:
    def __init__(
        self, layout: AccountLayout, account: Path, *, agent_env: Mapping[str, str], cwd: Path, folder: Path
    ) -> None:
        """`agent_env` is the agent's `env` in the config file, and `folder` is for this run's files."""
        self._layout = layout
        chosen = {name: value for name, value in agent_env.items() if matches_any(name, layout.overriding)}
        self._site = AccountSite(account, cwd, folder, chosen)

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
        own, copy = self._site.account / name, self._site.account / OURS / name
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
