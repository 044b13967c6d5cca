"""Finds a branch's base, and separates the branch's own commits from everyone else's."""

import asyncio
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from termyard.git.command import Git
from termyard.git.repository import LOCAL, REMOTE
from termyard.git.status import worktree_identity

# These are tried if no remote names the default branch.
USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
# Other remotes may be places to deploy to, whose `main` can hold work that has not landed.
USUAL_REMOTES = ("origin", "upstream")
MAX_LISTING_BYTES = 16 * 2**20
# These bound the search for rebased copies: the commits of each side, the copies, and the originals tried for each.
MAX_SEARCHED, MAX_COPIES, MAX_ALIKE = 5000, 200, 5
# A reflog entry like this moved HEAD to a commit that existed already.
VISIT = re.compile(r"$|(checkout|reset):|[^:]*(\((start|finish|abort)\):|: (fast-forward|Fast-forward)$)")


def base_setting(branch: str) -> str:
    """Return the config key for a branch's base. Git renames and deletes the key together with the branch."""
    return f"branch.{branch}.termyardBase"


def short_name(ref: str) -> str:
    return ref.removeprefix(LOCAL if ref.startswith(LOCAL) else REMOTE)


def _branch_name(ref: str) -> str:
    """Return a branch's name without its remote."""
    return short_name(ref) if ref.startswith(LOCAL) else short_name(ref).partition("/")[2]


class Branch(NamedTuple):
    commit: str
    # The branch that a remote's HEAD names.
    target: str
    upstream: str


class Branches(dict[str, Branch]):
    """The local and remote branches. The keys are full names, because git prefers a tag with the same short name."""

    @classmethod
    async def read(cls, git: Git, root: Path) -> "Branches":
        fields = "--format=%(refname) %(objectname) %(symref) %(upstream)"
        listing = await git.run(root, "for-each-ref", fields, LOCAL, REMOTE, max_bytes=MAX_LISTING_BYTES)
        rows = (line.split(" ") for line in listing.text.split("\n"))
        return await asyncio.to_thread(lambda: cls({row[0]: Branch(*row[1:]) for row in rows if len(row) == 4}))

    @property
    def default(self) -> str | None:
        """The default branch. A local one is preferred, because that is where work is merged."""
        heads = (ref for ref in (f"{REMOTE}origin/HEAD", *self) if ref.startswith(REMOTE) and ref in self)
        if remote := next(filter(None, (self[ref].target for ref in heads)), None):
            return local if (local := LOCAL + _branch_name(remote)) in self else remote
        usual = (f"{at}{name}" for at in (LOCAL, f"{REMOTE}origin/") for name in USUAL_DEFAULTS)
        return next((ref for ref in usual if ref in self), None)

    def versions_of(self, ref: str) -> list[str]:
        """Return a branch and its local or remote counterparts, as far as they exist. Any may be ahead of the rest."""
        name = _branch_name(ref)
        upstream = self[LOCAL + name].upstream if LOCAL + name in self else ""
        versions = (ref, LOCAL + name, upstream, *(f"{REMOTE}{remote}/{name}" for remote in USUAL_REMOTES))
        return [each for each in dict.fromkeys(versions) if each in self]

    def full_name(self, name: str) -> str:
        if name.startswith((LOCAL, REMOTE)):
            return name
        return REMOTE + name if REMOTE + name in self and LOCAL + name not in self else LOCAL + name


@dataclass(frozen=True)
class Base:
    """The branch that a checkout is compared with."""

    name: str
    commit: str
    # Maps branches to their commits. Whatever those contain is not the checkout's own work.
    tips: dict[str, str]
    # The branch that Termyard made for this checkout.
    made_branch: str | None


async def stored_base(git: Git, root: Path, branch: str | None) -> tuple[str, str] | None:
    """Return the branch that Termyard made, and its base. Version 0.1.0 stored the base's short name.

    An agent may leave that branch for one of its own, which then has the same base.
    """

    async def read(name: str | None) -> tuple[str, str] | None:
        base = name and (await git.run(root, "config", "--get", base_setting(name), accept=(0, 1))).text
        return (name, base) if name and base else None

    return await read(branch) or await read(await _first_branch(git, root))


async def _first_branch(git: Git, root: Path) -> str | None:
    """Return the branch that a worktree was made with, if it has since been on another."""
    if not await asyncio.to_thread(worktree_identity, root):
        return None
    command = ("log", "--walk-reflogs", "--grep-reflog=^checkout: moving from", "--format=%gs", "HEAD", "--")
    moves = re.findall(r"moving from (\S+)", (await git.run(root, *command, accept=None)).text)
    return moves[-1] if moves else None


async def find_base(git: Git, root: Path, branch: str | None) -> Base | None:
    """Return the branch that Termyard made this one from, or its counterpart if it is gone, or else the default."""
    made, stored = await stored_base(git, root, branch) or (None, None)
    branches = await Branches.read(git, root)
    wanted = (stored and branches.full_name(stored), await asyncio.to_thread(lambda: branches.default))
    if not (refs := [version for ref in wanted if ref for version in branches.versions_of(ref)]):
        return None
    tips = {ref: branches[ref].commit for ref in refs if ref == refs[0] or _branch_name(ref) != branch}
    return Base(short_name(refs[0]), branches[refs[0]].commit, tips, made)


@dataclass(frozen=True)
class OwnWork:
    commits: int
    # The newest commits by others that the branch contains. There are several if it has merged diverged branches.
    fork_points: tuple[str, ...]


async def find_own_work(git: Git, root: Path, base: Base, head: str, merging: list[str]) -> OwnWork:
    """Find where the branch's own work begins. `merging` has the commits of an unfinished merge."""
    # The branch still holds what it started from, even if its base has since been rewritten or deleted.
    start = await _start_of(git, root, base.made_branch) if base.made_branch else []
    others = [*base.tips.values(), *start]
    if base.made_branch:
        others += await _former_tips(git, root, head, base, others)
    others += await _rebased_copies(git, root, head, others, originals={base.commit, *start})
    count = await git.run(root, "rev-list", "--count", head, "--not", *others, "--")
    points = []
    for commit in (head, *merging):
        points += (await git.run(root, "merge-base", "--all", commit, *others, accept=(0, 1))).text.split()
    if merging and points:
        points = (await git.run(root, "merge-base", "--independent", *points)).text.split()
    return OwnWork(int(count.text), tuple(points))


async def has_kept_commit(git: Git, root: Path) -> bool:
    """Whether HEAD contains a commit that was made in this checkout, and has not only caught up with its base."""
    history = await git.run(root, "rev-list", f"--max-count={MAX_SEARCHED}", "HEAD", "--", accept=None)
    return not (await _made_here(git, root)).isdisjoint(history.text.split())


async def _made_here(git: Git, root: Path) -> set[str]:
    reflog = await git.run(
        root, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--", max_bytes=MAX_LISTING_BYTES, accept=None
    )
    entries = (line.partition(" ") for line in reflog.text.split("\n"))
    return await asyncio.to_thread(lambda: {commit for commit, _, action in entries if not VISIT.match(action)})


async def _start_of(git: Git, root: Path, branch: str) -> list[str]:
    """Return the commit at which a branch was created, unless its reflog has expired."""
    command = ("log", "--walk-reflogs", "--grep-reflog=^branch: Created from", "--format=%H", LOCAL + branch, "--")
    return (await git.run(root, *command, accept=None)).text.split()[-1:]


async def _former_tips(git: Git, root: Path, head: str, base: Base, others: list[str]) -> list[str]:
    """Return the commits that the branch took from its bases before those were rewritten."""
    made_here, tips = await _made_here(git, root), []
    for ref in base.tips:
        tip = (await git.run(root, "merge-base", "--fork-point", ref, head, accept=None)).text
        if tip and tip not in others:
            taken = await git.run(root, "rev-list", tip, "--not", *others, "--", max_bytes=MAX_LISTING_BYTES)
            # The base may instead have held the branch's own work for a while.
            if made_here.isdisjoint(taken.text.split()):
                tips.append(tip)
    return tips


async def _rebased_copies(git: Git, root: Path, head: str, others: list[str], originals: set[str]) -> list[str]:
    """Return the last of the base's commits that a rebase has copied to the bottom of the branch, if there are any.

    That happens when a branch from an unpushed `main` is rebased onto `origin/main`.
    """

    async def log(*revisions: str) -> list[list[str]]:
        """List commits, each with the author's time, the author and the subject, which a rebase keeps."""
        options = ("-z", "--topo-order", "--format=%H %at %ae %s", f"--max-count={MAX_SEARCHED}")
        listing = await git.run(root, "log", *options, *revisions, "--", max_bytes=MAX_LISTING_BYTES)
        return [line.split(" ", 1) for line in listing.fields]

    own = await log(head, "--not", *others)
    if not 0 < len(own) < MAX_SEARCHED:
        return []
    theirs: dict[str, list[str]] = {}
    for commit, heading in await log(*originals, "--not", head):
        theirs.setdefault(heading, []).append(commit)
    last: list[str] = []
    for commit, heading in islice(reversed(own), MAX_COPIES):
        alike = [await _edits_of(git, root, each) for each in theirs.get(heading, [])[:MAX_ALIKE]]
        if not any(alike) or await _edits_of(git, root, commit) not in filter(None, alike):
            break
        last = [commit]
    return last


async def _edits_of(git: Git, root: Path, commit: str) -> bytes:
    """Return a commit's patch without what a rebase changes: the context, the line numbers and the blobs."""
    # A partial clone may lack the blobs.
    patch = await git.run(root, "diff-tree", "--no-commit-id", "--patch", "--unified=0", commit, "--", accept=None)
    return re.sub(rb"(?m)^(@@|index) .*", b"", patch.stdout) if patch.exit_code == 0 else b""


async def merge_commits(git: Git, root: Path, commits: tuple[str, ...]) -> str:
    """Write a commit that merges these, with any conflicts marked in it. With git before 2.38, return the first."""
    identity = {"NAME": "Termyard", "EMAIL": "none", "DATE": "@0 +0000"}
    variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    git = git.using("merge.renormalize=false", **variables)
    merged, *rest = commits
    for commit in rest:
        result = await git.run(root, "merge-tree", "--write-tree", "--no-messages", merged, commit, accept=None)
        if result.exit_code in (0, 1) and (tree := result.text.partition("\n")[0]):
            parents = ("-p", merged, "-p", commit)
            merged = (await git.run(root, "commit-tree", "--no-gpg-sign", *parents, "-m", "Base", tree)).text
    return merged
