"""Chooses the branch of a new worktree: suggests its name, checks it, and finds where it starts."""

import asyncio
import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from termyard.features.git.unfinished import UnfinishedWorktrees
from termyard.git.base import Branches, find_base, find_own_work, short_name
from termyard.git.command import Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts
from termyard.git.status import git_folder, operation_in_progress, worktree_identity
from termyard.launch.folders import printable
from termyard.model.errors import Conflict, Invalid

MAX_WORDS, MAX_WORD_LENGTH, MAX_STEM_LENGTH = 4, 20, 32
STOP_WORDS = frozenset(
    """a all also an and any are as at be but by can could do for from hello hey hi i id if in into is it its just let
    lets like me my need now of on or our please should so some that the their them then there these this those to us
    want we when where which will with would you your""".split()  # noqa: SIM905 (a list would take a page)
)


def stem_of(text: str) -> str:
    """Return the first few telling words of a text, joined by hyphens. It may be empty."""
    # Of a link, only an issue's number is kept. Of a path, only the file's name, without its extension.
    text = re.sub(
        r"\w+://\S+?(?:/(\d+))?(?=\s|$)", lambda link: f"issue {link[1]}" if link[1] else "", text[:500].lower()
    )
    text = re.sub(r"\b(?:e\.g|i\.e)\.|['\u2019]", "", text)
    text = re.sub(r"(?<!\S)(?:\S*/)?([\w-]+)\.[a-z]{1,4}\b", r"\1", text)
    # Accents go, and the marks of scripts that can't do without them stay.
    text = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text)))
    words: list[str] = []
    for sentence in re.split(r"[.!?;]\s|[\n\u3002]", text):
        spaced = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in sentence)
        words += [word[:MAX_WORD_LENGTH] for word in spaced.split() if word not in STOP_WORDS]
        if len(words) > 1:
            break
    stems = ("-".join(words[:count]) for count in range(MAX_WORDS, -1, -1))
    return next(each for each in stems if len(each) <= MAX_STEM_LENGTH)


def rival_of(name: str, branches: Iterable[str]) -> str | None:
    """Return a branch that rules out `name`. A branch is a file, so `a` rules out `a/b`, and on some disks `A`."""
    new = f"{name.casefold()}/"
    return next(
        (each for each in branches if new.startswith(old := f"{each.casefold()}/") or old.startswith(new)), None
    )


def free_name(stem: str, taken: list[str]) -> str:
    """Return `stem`, with a number if that is needed to make it free."""
    # No number would help if a branch has the name of one of its folders. Its creation then says so.
    taken = [each for each in taken if not stem.casefold().startswith(f"{each.casefold()}/")]
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not rival_of(name, taken))


@dataclass(frozen=True)
class BranchPlan:
    name: str
    # The commit that the worktree gets.
    commit: str
    # What the branch is created from. None if it exists already.
    start: str | None = None
    # The full name of its base. Without one, it tracks `start`, which is the same branch on a remote.
    base: str | None = None
    # It is moved from `start` to `commit`, so that the commits in between count as its own.
    is_fork: bool = False


@dataclass(eq=False)
class BranchPlanner:
    _git: Git
    _checkouts: Checkouts
    _unfinished: UnfinishedWorktrees

    async def taken(self, root: Path) -> list[str]:
        """List the names that a suggestion avoids, which include those on the remotes."""
        local, remote = await self._names(root)
        return [*local, *remote, *(each.partition("/")[2] for each in remote)]

    async def new(self, root: Path, name: str, base: str) -> BranchPlan:
        name = await self._require_free(root, name)
        ref, commit = await self._find(root, base)
        # Pushing a new branch must not push to its base, unless that is the same branch on a remote.
        is_same = ref.startswith(REMOTE) and short_name(ref).partition("/")[2] == name
        return BranchPlan(name, commit, start=ref, base=None if is_same else ref)

    async def existing(self, root: Path, name: str) -> BranchPlan:
        """Plan a worktree on a local branch, or on the local counterpart of a remote one."""
        ref, commit = await self._find(root, name.strip())
        if ref.startswith(REMOTE):
            name = short_name(ref).partition("/")[2]
            if not (local := await self._checkouts.commit_of(root, LOCAL + name)):
                return await self.new(root, name, ref)
            ref, commit = LOCAL + name, local
        await self._unfinished.free(root, name := short_name(ref))
        if holder := next((each for each in await self._checkouts.trees(root) if each.branch == name), None):
            message = f"{name} is checked out in {holder.path}. Work there, or start a new branch from it."
            raise Conflict(printable(message), code="branch_in_use")
        return BranchPlan(name, commit)

    async def fork(self, root: Path, name: str | None, prompt: str) -> BranchPlan:
        """Plan a branch at a checkout's HEAD. Its base is that of a worktree, or else the main checkout's branch."""
        if operation := (await asyncio.to_thread(lambda: operation_in_progress(git_folder(root))))[0]:
            raise Conflict(f"A {operation} is under way in its checkout. Finish or abort that first.")
        if not (head := await self._checkouts.commit_of(root, "HEAD")):
            raise Invalid("Its branch has no commit to start from. Make a first commit.", code="bad_branch")
        branch = (await self._git.run(root, "branch", "--show-current")).text
        stem = stem_of(prompt) or f"{branch}-fork".lstrip("-")
        name = await self._require_free(root, name or free_name(stem, await self.taken(root)))
        branches = await Branches.read(self._git, root)
        if await asyncio.to_thread(worktree_identity, root) and (base := await find_base(self._git, root, branch)):
            start = (*(await find_own_work(self._git, root, base, head, [])).fork_points, head)[0]
            return BranchPlan(name, head, start=start, base=branches.full_name(base.name), is_fork=True)
        return BranchPlan(name, head, start=head, base=LOCAL + branch if branch else branches.default or LOCAL + name)

    async def _names(self, root: Path) -> tuple[list[str], list[str]]:
        return await asyncio.gather(self._checkouts.branches(root, LOCAL), self._checkouts.branches(root, REMOTE))

    async def _require_free(self, root: Path, name: str) -> str:
        await self._unfinished.free(root, name := name.strip())
        form = await self._git.run(root, "check-ref-format", LOCAL + name, accept=None)
        if form.exit_code != 0 or name.startswith("-") or name in ("HEAD", "@"):
            message = f"{name!r} can't be a branch's name. Use letters, digits, `-`, `_` and `/`."
            raise Invalid(message, code="bad_branch")
        if rival := rival_of(name, itertools.chain(*await self._names(root))):
            raise Conflict(f"There is a branch {rival} already. Choose another name.", code="branch_taken")
        return name

    async def _find(self, root: Path, name: str) -> tuple[str, str]:
        """Return a branch's full name and its commit."""
        branches = await Branches.read(self._git, root)
        if (ref := branches.full_name(name)) not in branches:
            raise Invalid(f"There is no branch {name} in {printable(str(root))}.", code="bad_branch")
        return ref, branches[ref].commit
