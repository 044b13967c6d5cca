"""Lists the options for a new worktree, and stores the user's last choices for each repository."""

import asyncio
from pathlib import Path

from termyard.core.container import Service
from termyard.features.git.ignored_files import copyable_files, is_copied_by_default
from termyard.features.git.model import WorktreeOffer
from termyard.features.git.session_checkout import is_running_agent, locate
from termyard.git.command import Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts
from termyard.launch.folders import printable
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

# It is outside the data folder, which people delete to start afresh.
USUAL_LOCATION = "~/worktrees"
MAX_OFFERED_BRANCHES = 300


class WorktreeDefaults(Row):
    base: str | None = None
    location: str | None = None
    copies: list[str] | None = None
    set_up: str = ""


class WorktreeOptions(Service):
    def __init__(self, git: Git, checkouts: Checkouts, sessions: SessionStore, database: Database) -> None:
        self._git = git
        self._checkouts = checkouts
        self._sessions = sessions
        self._table = database.table(WorktreeDefaults)
        # The keys are the paths of main checkouts.
        self.defaults: dict[str, WorktreeDefaults] = {}

    async def start(self) -> None:
        self.defaults = await self._table.load()

    async def remember(self, main: Path, defaults: WorktreeDefaults) -> None:
        await self._table.save(printable(str(main)), defaults)
        self.defaults[printable(str(main))] = defaults

    async def offer(self, root: Path) -> WorktreeOffer:
        agents = await locate(filter(is_running_agent, self._sessions))
        trees, local, remote, default, ignored = await asyncio.gather(
            self._checkouts.trees(root),
            self._checkouts.branches(root, LOCAL),
            self._checkouts.branches(root, REMOTE),
            self._checkouts.default_branch(root),
            self._git.run(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
        )
        main = trees[0]
        defaults = self.defaults.get(printable(str(main.path)), WorktreeDefaults())
        files = await asyncio.to_thread(copyable_files, root, ignored.fields)
        copies = list(filter(is_copied_by_default, files)) if defaults.copies is None else defaults.copies
        bases = (defaults.base, default, main.branch, *local, *remote)
        base = next((each for each in bases if each in local or each in remote), None)
        name = printable(main.path.name.removesuffix(".git").removesuffix(".bare") or main.path.parent.name)
        return WorktreeOffer(
            root=printable(str(root)),
            agents=[id for id, place in agents.items() if place == root],
            local_branches=_newest(local, base),
            remote_branches=_newest(remote, base),
            ignored_files=files,
            base=base,
            location=defaults.location or f"{USUAL_LOCATION}/{name}",
            copies=[name for name in files if name in copies],
            set_up=defaults.set_up,
        )


def _newest(branches: list[str], base: str | None) -> list[str]:
    return [each for index, each in enumerate(branches) if index < MAX_OFFERED_BRANCHES or each == base]
