"""Offers the options for a new worktree, checks those that were chosen, and remembers them for each repository."""

import asyncio
import os
import tempfile
from pathlib import Path

from termyard.core.container import Service
from termyard.features.git.ignored_files import copyable_files, is_copied_by_default
from termyard.features.git.model import WorktreeOffer, WorktreeSettings
from termyard.features.git.session_checkout import is_running_agent, locate
from termyard.git.base import Branches, short_name
from termyard.git.command import Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts
from termyard.launch.folders import printable, real_path
from termyard.model.errors import Invalid
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/user")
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
        trees, local, remote, branches, ignored = await asyncio.gather(
            self._checkouts.trees(root),
            self._checkouts.branches(root, LOCAL),
            self._checkouts.branches(root, REMOTE),
            Branches.read(self._git, root),
            self._git.run(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
        )
        main = trees[0]
        defaults = self.defaults.get(printable(str(main.path)), WorktreeDefaults())
        files = await asyncio.to_thread(copyable_files, root, ignored.fields)
        copies = list(filter(is_copied_by_default, files)) if defaults.copies is None else defaults.copies
        bases = (defaults.base, short_name(branches.default or ""), main.branch, *local, *remote)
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


def check_location(typed: str, checkouts: list[Path]) -> Path:
    """Resolve a location for worktrees, or refuse it. `checkouts` starts with the repository's main checkout."""
    text = os.path.expanduser(typed.strip().strip("'\""))  # noqa: PTH111 (Path's raises on an unknown user)
    location = real_path(Path.home() / text)
    if holder := next((each for each in checkouts if location.is_relative_to(each)), None):
        fault = f"is inside the checkout {holder}"
    # A temporary repository may have temporary worktrees.
    elif _is_temporary(location) and not _is_temporary(checkouts[0]):
        fault = "is in temporary storage, where work would be lost"
    else:
        return location
    raise Invalid(printable(f"The location {typed} {fault}. Choose another."), code="bad_location")


def _is_temporary(path: Path) -> bool:
    return any(path.is_relative_to(Path(each).resolve()) for each in (*TEMPORARY_FOLDERS, tempfile.gettempdir()))


def resolve_settings(choices: WorktreeSettings, offer: WorktreeOffer) -> WorktreeDefaults:
    if not offer.base:
        raise Invalid(f"{offer.root} has no branch to start from. Make a first commit there.", code="bad_branch")
    copies = offer.copies if choices.copies is None else choices.copies
    if unknown := next((name for name in copies if name not in offer.ignored_files), None):
        raise Invalid(f"{unknown} is not one of the ignored files in {offer.root} that can be copied.", code="bad_copy")
    return WorktreeDefaults(
        base=choices.base or offer.base,
        location=(choices.location or "").strip() or offer.location,
        copies=copies if offer.ignored_files else None,  # If nothing was offered, the user has declined nothing.
        set_up=offer.set_up if choices.set_up is None else choices.set_up.replace("\r\n", "\n").strip(),
    )
