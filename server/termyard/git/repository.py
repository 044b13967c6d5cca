"""Looks up a repository's checkouts and branches."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from termyard.git.command import Git
from termyard.launch.folders import printable, real_path

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"


@dataclass(frozen=True)
class WorktreeEntry:
    """One entry of `git worktree list`."""

    path: Path
    branch: str | None
    commit: str
    is_locked: bool
    lock_reason: str


class Checkouts:
    def __init__(self, git: Git) -> None:
        self._git = git

    async def root_of(self, folder: Path) -> Path | None:
        """Return the root of a folder's checkout, if it has one. Raise if git is missing or distrusts the folder."""
        found = await self._git.run(folder, "rev-parse", "--show-toplevel", accept=None)
        if "safe.directory" in found.stderr:
            await self._git.run(folder, "rev-parse", "--show-toplevel")
        return await asyncio.to_thread(real_path, found.text) if found.exit_code == 0 and found.text else None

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
    path = real_path(entry["worktree"])  # A parent folder may have become a link since git stored it.
    branch = entry.get("branch", "").removeprefix(LOCAL) or None
    return WorktreeEntry(path, branch, entry.get("HEAD", ""), "locked" in entry, entry.get("locked", ""))
