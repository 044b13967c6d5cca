"""Whether a folder lies in an agent's own repository, where it may start a session without asking."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.model.errors import Problem

NO_REPOSITORY = "not a git repository"


class Place(NamedTuple):
    checkout: Path
    # The git folder that all worktrees of a repository share.
    repository: Path


class RepositoryBoundary:
    def __init__(self, git: Git, checkouts: Checkouts) -> None:
        self._git = git
        self._checkouts = checkouts

    async def hold(self, own: Path, folder: Path) -> bool:
        """Both are real paths. A nested repository is another one. What git can't answer counts as outside."""
        if folder == own:
            return True
        try:
            here, there = await self._place_of(own), await self._place_of(folder)
            if not (here and there):
                return here == there and folder.is_relative_to(own)
            if here.repository != there.repository:
                return False
            if here.checkout == there.checkout:
                return True
            # A `.git` file can name any repository, so that one must name both checkouts in turn.
            listed = {tree.path for tree in await self._checkouts.trees(own)}
            return {here.checkout, there.checkout} <= listed
        except Problem:
            return False

    async def _place_of(self, folder: Path) -> Place | None:
        """None for a folder in no repository. Raises for one that is in a repository, but not in a checkout."""
        arguments = ("rev-parse", "--show-toplevel", "--git-common-dir")
        found = await self._git.run(folder, *arguments, accept=None)
        if found.exit_code != 0 and NO_REPOSITORY in found.complaint:
            return None
        if found.exit_code != 0:
            found = await self._git.run(folder, *arguments)
        checkout, _, repository = found.text.partition("\n")
        return await asyncio.to_thread(lambda: Place(Path(checkout).resolve(), (folder / repository).resolve()))
