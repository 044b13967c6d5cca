"""Offers the options for a new worktree, creates it, and starts a session in it. A failed launch leaves nothing."""

import asyncio
import itertools
import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from termyard.core.container import Service
from termyard.features.git.ignored_files import copy_files, copyable_files, is_copied_by_default
from termyard.features.git.model import WorktreeChoices, WorktreeOffer, WorktreeOpenRequest
from termyard.features.git.session_checkout import is_running_agent, locate
from termyard.features.git.unfinished import UnfinishedWorktrees, remove_if_empty
from termyard.features.projects import Projects
from termyard.git.base import Branches, base_setting, short_name
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import LOCAL, REMOTE, Checkouts
from termyard.git.submodules import SubmoduleFiller
from termyard.launch.folders import find_folder, printable, real_path
from termyard.launch.request import SetUpCommand
from termyard.model.errors import Conflict, Invalid
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/user")
MAX_NAME_LENGTH = 60

# It is outside the data folder, which people delete to start afresh.
USUAL_LOCATION = "~/worktrees"
MAX_OFFERED_BRANCHES = 300
# It runs in the session's terminal, where git can show its progress and ask for a password.
FILL_SUBMODULES = "git submodule update --init --recursive"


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


def create_folder(location: Path, branch: str, checkouts: list[Path]) -> Path:
    """Create an empty folder named after the branch. Skip the path of a deleted checkout that git still lists."""
    name = re.sub(r"[^\w.+-]+", "-", branch).strip("-.")[:MAX_NAME_LENGTH] or "worktree"
    numbers = itertools.count(2)
    folder = location / name
    try:
        location.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                if folder not in checkouts:
                    folder.mkdir()
                    return folder
            folder = location / f"{name}-{next(numbers)}"
    except OSError as error:
        message = printable(f"No folder can be made in {location}: {error.strerror}.")
        raise Invalid(message, code="bad_location") from None


def same_subfolder(folder: Path, root: Path, worktree: Path) -> Path:
    """Return the same subfolder in the worktree, or its nearest parent that exists on the branch."""
    below = folder.relative_to(root) if folder.is_relative_to(root) else Path()
    places = (worktree / each for each in (below, *below.parents))
    return next(each for each in places if each.is_dir() and each.resolve().is_relative_to(worktree))


def _is_temporary(path: Path) -> bool:
    return any(path.is_relative_to(Path(each).resolve()) for each in (*TEMPORARY_FOLDERS, tempfile.gettempdir()))


@dataclass(eq=False)
class WorktreeLauncher:
    _git: Git
    _checkouts: Checkouts
    _options: WorktreeOptions
    _unfinished: UnfinishedWorktrees
    _lifecycle: SessionLifecycle
    _projects: Projects

    def __post_init__(self) -> None:
        self._config_lock = asyncio.Lock()  # Git refuses a second writer of its config file.

    async def open(self, request: WorktreeOpenRequest, opener: SessionRecord | None) -> SessionRecord:
        launch, choices, branch = request.as_launch(), request.worktree, request.worktree.branch.strip()
        await self._lifecycle.check(launch)
        folder = await asyncio.to_thread(lambda: real_path(find_folder(launch.cwd)))
        project = self._projects.get(request.project).id if request.project else self._projects.containing(folder)
        if not (root := await self._checkouts.root_of(folder)):
            raise Invalid(f"The folder {launch.cwd} is not in a git repository.", code="not_a_repository")
        defaults = _resolve_choices(choices, await self._options.offer(root))
        await self._unfinished.free(root, branch)
        checkouts = [tree.path for tree in await self._checkouts.trees(root)]
        location = await asyncio.to_thread(check_location, defaults.location or "", checkouts)
        await self._require_free(root, branch)
        async with self._worktree(root, checkouts, location, branch, defaults.base or "") as (worktree, git):
            is_filled = await SubmoduleFiller(git, self._config_lock).fill(worktree, root)
            if commands := [*([] if is_filled else [FILL_SUBMODULES]), *filter(None, [defaults.set_up])]:
                env = {"TERMYARD_SOURCE_CHECKOUT": str(root)}
                launch = replace(launch, set_up=SetUpCommand(" || exit\n".join(commands), env))
            await asyncio.to_thread(copy_files, defaults.copies or [], root, worktree)
            if not opener:
                await self._options.remember(checkouts[0], defaults)
            launch = replace(launch, cwd=str(await asyncio.to_thread(same_subfolder, folder, root, worktree)))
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

    async def _start_of(self, root: Path, base: str) -> tuple[str, str]:
        """Return a branch's full name and its commit."""
        branches = await Branches.read(self._git, root)
        if (ref := branches.full_name(base)) not in branches:
            raise Invalid(f"There is no branch {base} in {printable(str(root))}.", code="bad_branch")
        return ref, branches[ref].commit

    @asynccontextmanager
    async def _worktree(
        self, root: Path, checkouts: list[Path], location: Path, branch: str, base: str
    ) -> AsyncIterator[tuple[Path, Git]]:
        """Create a branch and its worktree. Undo each step if a later step or the `with` block fails."""
        start, commit = await self._start_of(root, base)
        # Pushing a new branch must not push to its base, unless that is the same branch on a remote.
        is_same = start.startswith(REMOTE) and short_name(start).partition("/")[2] == branch
        async with AsyncExitStack() as stack:
            worktree = await asyncio.to_thread(create_folder, location, branch, checkouts)
            stack.push_async_callback(asyncio.to_thread, remove_if_empty, worktree)
            git = await stack.enter_async_context(self._unfinished.making(checkouts[0], worktree, branch, commit))
            undo = await stack.enter_async_context(AsyncExitStack())
            async with self._config_lock:
                # The reflog tells where the branch began. A bare repository keeps none unless it is asked to.
                await git.run(root, "branch", "--create-reflog", "--track" if is_same else "--no-track", branch, start)
                undo.push_async_callback(git.run, root, "branch", "-D", branch, accept=None)
                if not is_same:
                    await git.run(root, "config", base_setting(branch), start)
            # Register the undo first: git keeps a worktree whose hook failed. The second --force removes a locked one.
            removal = ("worktree", "remove", "--force", "--force", str(worktree))
            undo.push_async_callback(git.run, root, *removal, seconds=WRITE_SECONDS, accept=None)
            addition = ("worktree", "add", "--quiet", str(worktree), branch)
            if (await git.run(root, *addition, seconds=WRITE_SECONDS, may_fetch=True)).is_truncated:
                raise Conflict("`git worktree add` was stopped, because a hook printed too much.", code="git_failed")
            yield worktree, git
            undo.pop_all()


def _resolve_choices(choices: WorktreeChoices, offer: WorktreeOffer) -> WorktreeDefaults:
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
