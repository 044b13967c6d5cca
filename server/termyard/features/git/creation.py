"""Starting a session in a new worktree. A launch that fails leaves no worktree or branch behind."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from termyard.features.git.copies import copy_files
from termyard.features.git.model import WorktreeChoices, WorktreeOffer, WorktreeOpenRequest
from termyard.features.git.places import check_location, claim_folder, same_place
from termyard.features.git.repositories import Habits, Repositories
from termyard.features.projects import Projects
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts, base_setting
from termyard.launch.environment import LoginShell
from termyard.launch.folders import find_folder, printable
from termyard.launch.request import SetUpCommand
from termyard.model.errors import Conflict, Invalid
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord


class WorktreeLaunches:
    def __init__(
        self,
        git: Git,
        checkouts: Checkouts,
        repositories: Repositories,
        lifecycle: SessionLifecycle,
        projects: Projects,
        shell: LoginShell,
    ) -> None:
        self._git = git
        self._checkouts = checkouts
        self._repositories = repositories
        self._lifecycle = lifecycle
        self._projects = projects
        self._shell = shell
        self._configuring = asyncio.Lock()  # Git refuses a second writer of its config file.

    async def open(self, request: WorktreeOpenRequest, opener: SessionRecord | None) -> SessionRecord:
        launch, choices, branch = request.as_launch(), request.worktree, request.worktree.branch.strip()
        await self._lifecycle.check(launch)
        folder = await asyncio.to_thread(find_folder, launch.cwd)
        project = self._projects.get(request.project).id if request.project else self._projects.containing(folder)
        if not (root := await self._checkouts.root_of(folder)):
            raise Invalid(f"The folder {launch.cwd} is not in a git repository.", code="not_a_repository")
        habits = _settle(choices, await self._repositories.offer(root))
        checkouts = [tree.path for tree in await self._checkouts.trees(root)]
        location = await asyncio.to_thread(check_location, habits.location or "", checkouts)
        await self._require_free(root, branch)
        if habits.set_up:
            # A shell session's own PATH is not yet the one that its rc files make.
            env = {"PATH": (await self._shell.login()).env["PATH"], "TERMYARD_SOURCE_CHECKOUT": str(root)}
            launch = replace(launch, set_up=SetUpCommand(habits.set_up, env))
        async with self._worktree(root, checkouts, location, branch, habits.base or "") as worktree:
            await asyncio.to_thread(copy_files, habits.copies or [], root, worktree)
            if not opener:
                await self._repositories.remember(checkouts[0], habits)
            launch = replace(launch, cwd=str(await asyncio.to_thread(same_place, folder, root, worktree)))
            return await self._lifecycle.open(
                launch,
                project_for=lambda _: self._projects.or_home(project),
                size=request.size,
                title=request.title,
                opener=opener,
            )

    async def _require_free(self, root: Path, branch: str) -> None:
        form = await self._git.run(root, "check-ref-format", LOCAL + branch, accept=None)
        if form.exit_code != 0 or branch.startswith("-") or branch in ("HEAD", "@"):
            message = f"{branch!r} can't be a branch's name. Use letters, digits, `-`, `_` and `/`."
            raise Invalid(message, code="bad_branch")
        # A branch is a file, so `a` rules out `a/b`, and on some disks `A`.
        new = f"{branch.casefold()}/"
        for kind in (LOCAL, REMOTE):
            for other in await self._checkouts.branches(root, kind):
                if new.startswith(old := f"{other.casefold()}/") or old.startswith(new):
                    raise Conflict(f"There is a branch {other} already. Choose another name.", code="branch_taken")

    @asynccontextmanager
    async def _worktree(
        self, root: Path, checkouts: list[Path], location: Path, branch: str, base: str
    ) -> AsyncIterator[Path]:
        """Undoes each step if a later one fails, or the body does."""
        starts = [ref for kind in (LOCAL, REMOTE) if await self._checkouts.commit_of(root, ref := kind + base)]
        if not starts:
            raise Invalid(f"There is no branch {base} in {printable(str(root))}.", code="bad_branch")
        # Pushing a new branch must not push to its base, unless that is the same branch on a remote.
        is_same = starts[0].startswith(REMOTE) and base.partition("/")[2] == branch
        async with AsyncExitStack() as undo:
            worktree = await asyncio.to_thread(claim_folder, location, branch, checkouts)
            undo.push_async_callback(asyncio.to_thread, _remove_if_empty, worktree)
            async with self._configuring:
                await self._git.run(root, "branch", "--track" if is_same else "--no-track", branch, starts[0])
                undo.push_async_callback(self._git.run, root, "branch", "-D", branch, accept=None)
                if not is_same:
                    await self._git.run(root, "config", base_setting(branch), base)
            # Before it is added, since git keeps one whose hook has failed. Twice, for one that is left locked.
            removal = ("worktree", "remove", "--force", "--force", str(worktree))
            undo.push_async_callback(self._git.run, root, *removal, seconds=WRITE_SECONDS, accept=None)
            added = await self._git.run(
                root, "worktree", "add", "--quiet", str(worktree), branch, seconds=WRITE_SECONDS
            )
            if added.is_cut:
                raise Conflict("`git worktree add` was ended, since a hook printed too much.", code="git_failed")
            yield worktree
            undo.pop_all()


def _settle(choices: WorktreeChoices, offer: WorktreeOffer) -> Habits:
    if not offer.base:
        raise Invalid(f"{offer.root} has no branch to start from. Make a first commit there.", code="bad_branch")
    copies = offer.copies if choices.copies is None else choices.copies
    if stranger := next((name for name in copies if name not in offer.ignored_files), None):
        raise Invalid(
            f"{stranger} is not one of the ignored files in {offer.root} that can be copied.", code="bad_copy"
        )
    return Habits(
        base=choices.base or offer.base,
        location=(choices.location or "").strip() or offer.location,
        copies=copies if offer.ignored_files else None,  # With nothing on offer, nothing was turned down.
        set_up=offer.set_up if choices.set_up is None else choices.set_up.replace("\r\n", "\n").strip(),
    )


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
