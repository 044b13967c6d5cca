"""A repository's checkouts and branches, and what the user last chose for a worktree of it."""

import asyncio
from pathlib import Path

from termyard.core.container import Service
from termyard.features.git.copies import is_usual, worth_copying
from termyard.features.git.model import WorktreeOffer
from termyard.features.git.whereabouts import is_agent_at_work, locate
from termyard.git.command import Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts
from termyard.launch.folders import printable
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

# Not in the data folder, which people delete to start afresh.
USUAL_LOCATION = "~/worktrees"
MAX_OFFERED_BRANCHES = 300


class Habits(Row):
    base: str | None = None
    location: str | None = None
    copies: list[str] | None = None
    set_up: str = ""


class Repositories(Service):
    def __init__(self, git: Git, checkouts: Checkouts, sessions: SessionStore, database: Database) -> None:
        self._git = git
        self._checkouts = checkouts
        self._sessions = sessions
        self._table = database.table(Habits)
        # By the path of the main checkout.
        self.habits: dict[str, Habits] = {}

    async def start(self) -> None:
        self.habits = await self._table.load()

    async def remember(self, main: Path, habits: Habits) -> None:
        await self._table.save(printable(str(main)), habits)
        self.habits[printable(str(main))] = habits

    async def offer(self, root: Path) -> WorktreeOffer:
        agents = await locate(filter(is_agent_at_work, self._sessions))
        trees, local, remote, default, ignored = await asyncio.gather(
            self._checkouts.trees(root),
            self._checkouts.branches(root, LOCAL),
            self._checkouts.branches(root, REMOTE),
            self._checkouts.default_branch(root),
            self._git.run(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
        )
        main = trees[0]
        habits = self.habits.get(printable(str(main.path)), Habits())
        files = await asyncio.to_thread(worth_copying, root, ignored.fields)
        bases = (habits.base, default, main.branch, *local, *remote)
        base = next((each for each in bases if each in local or each in remote), None)
        name = printable(main.path.name.removesuffix(".git").removesuffix(".bare") or main.path.parent.name)
        return WorktreeOffer(
            root=printable(str(root)),
            agents=[id for id, place in agents.items() if place == root],
            local_branches=_newest(local, base),
            remote_branches=_newest(remote, base),
            ignored_files=files,
            base=base,
            location=habits.location or f"{USUAL_LOCATION}/{name}",
            copies=[each for each in files if (is_usual(each) if habits.copies is None else each in habits.copies)],
            set_up=habits.set_up,
        )


def _newest(branches: list[str], base: str | None) -> list[str]:
    return [each for index, each in enumerate(branches) if index < MAX_OFFERED_BRANCHES or each == base]
