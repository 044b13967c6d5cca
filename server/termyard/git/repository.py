"""Looks up a repository's checkouts and branches, and the base branch that a checkout is compared with."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from termyard.git.command import Git
from termyard.launch.folders import printable

# These are tried if no remote names the default branch.
USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
LOCAL, REMOTE = "refs/heads/", "refs/remotes/"


def base_setting(branch: str) -> str:
    """Return the config key for a branch's base. Git renames and deletes the key together with the branch."""
    return f"branch.{branch}.termyardBase"


@dataclass(frozen=True)
class WorktreeEntry:
    """One entry of `git worktree list`."""

    path: Path
    branch: str | None
    commit: str
    is_locked: bool


class Checkouts:
    def __init__(self, git: Git) -> None:
        self._git = git

    async def root_of(self, folder: Path) -> Path | None:
        """Return the root of a folder's checkout, if it has one. Raise if git is missing or distrusts the folder."""
        found = await self._git.run(folder, "rev-parse", "--show-toplevel", accept=None)
        if "safe.directory" in found.stderr:
            await self._git.run(folder, "rev-parse", "--show-toplevel")
        return Path(found.text) if found.exit_code == 0 and found.text else None

    async def base_of(self, root: Path) -> str | None:
        """Return an existing base branch: the one that Termyard made this branch from, or else the default."""
        return await self.stored_base(root) or await self.default_branch(root)

    async def stored_base(self, root: Path) -> str | None:
        if branch := (await self._git.run(root, "branch", "--show-current")).text:
            base = (await self._git.run(root, "config", "--get", base_setting(branch), accept=(0, 1))).text
            if base and not base.startswith("-") and await self.commit_of(root, base):
                return base
        return None

    async def default_branch(self, root: Path) -> str | None:
        """Return the default branch. A local one is preferred, because that is where work is merged."""
        patterns = (
            f"{REMOTE}*/HEAD",
            *(f"{at}{name}" for at in (LOCAL, f"{REMOTE}origin/") for name in USUAL_DEFAULTS),
        )
        listing = await self._git.run(root, "for-each-ref", "--format=%(refname) %(symref)", *patterns)
        targets = dict(line.split(" ") for line in listing.text.split("\n") if line)
        if remote := targets.get(f"{REMOTE}origin/HEAD") or next(filter(None, targets.values()), None):
            name = remote.removeprefix(REMOTE).partition("/")[2]
            is_local = LOCAL + name in targets or await self.commit_of(root, LOCAL + name)
            return name if is_local else remote.removeprefix(REMOTE)
        return next((ref.removeprefix(LOCAL).removeprefix(REMOTE) for ref in patterns if ref in targets), None)

    async def commit_of(self, root: Path, name: str) -> str | None:
        found = await self._git.run(root, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", accept=None)
        return found.text if found.exit_code == 0 else None

    async def trees(self, folder: Path) -> list[WorktreeEntry]:
        """List the repository's checkouts, the main one first."""
        listing = await self._git.run(folder, "worktree", "list", "--porcelain")
        blocks = (block.split("\n") for block in listing.text.strip("\n").split("\n\n"))
        entries = ({key: value for key, _, value in (line.partition(" ") for line in block)} for block in blocks)
        return await asyncio.to_thread(lambda: [_tree_of(each) for each in entries if each.get("worktree")])

    async def branches(self, root: Path, kind: str) -> list[str]:
        """List the local or the remote branches, the most recently committed first."""
        listing = await self._git.run(root, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", kind)
        refs = (ref for ref in listing.text.split("\n") if ref and not ref.endswith("/HEAD") and printable(ref) == ref)
        return [ref.removeprefix(kind) for ref in refs]


def _tree_of(entry: dict[str, str]) -> WorktreeEntry:
    path = Path(os.path.realpath(entry["worktree"]))  # A parent folder may have become a link since git stored it.
    return WorktreeEntry(
        path, entry.get("branch", "").removeprefix(LOCAL) or None, entry.get("HEAD", ""), "locked" in entry
    )
