"""Creates a worktree, and starts a session in it. A failed launch leaves nothing."""

import asyncio
import itertools
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from termyard.core.events import Event, Events
from termyard.features.conversations.restarts import Conversations
from termyard.features.git.branches import BranchPlan, BranchPlanner
from termyard.features.git.edits import copy_edits
from termyard.features.git.ignored_files import copy_files
from termyard.features.git.model import WorktreeForkRequest, WorktreeOpenRequest, WorktreeSettings
from termyard.features.git.options import WorktreeDefaults, WorktreeOptions, check_location, resolve_settings
from termyard.features.git.unfinished import UnfinishedWorktrees, remove_if_empty
from termyard.features.projects import Projects
from termyard.git.base import base_setting
from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.repository import LOCAL, Checkouts
from termyard.git.submodules import SubmoduleFiller
from termyard.launch.folders import find_folder, printable, real_path
from termyard.launch.request import SetUpCommand
from termyard.model.errors import Conflict, Invalid
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

MAX_NAME_LENGTH = 60
# It tells a set-up command the root of the checkout that the worktree was made from.
SOURCE_VARIABLE = "TERMYARD_SOURCE_CHECKOUT"
# It runs in the session's terminal, where git can show its progress and ask for a password.
FILL_SUBMODULES = "git submodule update --init --recursive"
# The conversation is full of the first checkout's paths, and the agent would go on editing there.
FORK_NOTE = (
    "This conversation has been forked into a worktree of its own, {new}, with a copy of the current edits. "
    "From now on work only there, and leave {old} alone."
)
WAIT_NOTE = "Do nothing until my next message."

# Starts the session, given the worktree's root and the set-up command.
Start = Callable[[Path, SetUpCommand | None], Awaitable[SessionRecord]]


@dataclass(frozen=True)
class WorktreeOpened(Event):
    """A worktree has been made, and its first session has started."""

    session: SessionRecord
    repository: Path
    path: Path
    branch: str
    prompt: str
    # Whoever asked for it can recognise it by this.
    key: str | None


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


@dataclass(eq=False)
class WorktreeLauncher:
    _git: Git
    _checkouts: Checkouts
    _options: WorktreeOptions
    _planner: BranchPlanner
    _unfinished: UnfinishedWorktrees
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _conversations: Conversations
    _projects: Projects
    _events: Events

    def __post_init__(self) -> None:
        self._config_lock = asyncio.Lock()  # Git refuses a second writer of its config file.

    async def locate(self, cwd: str) -> tuple[Path, Path]:
        """Return a folder's real path and the root of its checkout."""
        folder = await asyncio.to_thread(lambda: real_path(find_folder(cwd)))
        if not (root := await self._checkouts.root_of(folder)):
            raise Invalid(f"The folder {cwd} is not in a git repository.", code="not_a_repository")
        return folder, root

    async def open(
        self, request: WorktreeOpenRequest, opener: SessionRecord | None, *, key: str | None = None
    ) -> SessionRecord:
        """Open a worktree, and remember the user's settings. A caller that gives a `key` sees to those itself."""
        launch, choices = request.as_launch(), request.worktree
        await self._lifecycle.check(launch)
        folder, root = await self.locate(launch.cwd)
        project = self._projects.chooser(request.project)(folder)
        settings = await self._settings(root, choices)
        if choices.existing:
            plan = await self._planner.existing(root, choices.branch)
        else:
            plan = await self._planner.new(root, choices.branch, settings.base or "")

        async def start(worktree: Path, set_up: SetUpCommand | None) -> SessionRecord:
            cwd = await asyncio.to_thread(same_subfolder, folder, root, worktree)
            if not (opener or key):
                await self._options.remember((await self._checkouts.trees(root))[0].path, settings)
            return await self._lifecycle.open(
                replace(launch, cwd=str(cwd), set_up=set_up),
                project_for=lambda _: self._projects.or_home(project),
                size=request.size,
                title=request.title,
                opener=opener,
            )

        return await self._launch(root, plan, settings, start, request.prompt or "", key)

    async def fork(self, request: WorktreeForkRequest) -> SessionRecord:
        parent = self._sessions.get(request.id)
        await self._conversations.require_fork_elsewhere(parent)
        folder, root = await self.locate(parent.folder)
        settings = await self._settings(root, WorktreeSettings())
        plan = await self._planner.fork(root, request.branch, request.prompt or "")

        async def start(worktree: Path, set_up: SetUpCommand | None) -> SessionRecord:
            await copy_edits(self._git, root, worktree)
            note = printable(FORK_NOTE.format(new=worktree, old=root))
            cwd = await asyncio.to_thread(same_subfolder, folder, root, worktree)
            prompt = f"{note}\n\n{(request.prompt or '').strip() or WAIT_NOTE}"
            return await self._conversations.fork(
                parent.id, title=request.title, prompt=prompt, cwd=str(cwd), set_up=set_up
            )

        return await self._launch(root, plan, settings, start, request.prompt or "", None)

    async def _settings(self, root: Path, chosen: WorktreeSettings) -> WorktreeDefaults:
        return resolve_settings(chosen, await self._options.offer(root))

    async def _launch(
        self, root: Path, plan: BranchPlan, settings: WorktreeDefaults, start: Start, prompt: str, key: str | None
    ) -> SessionRecord:
        checkouts = [tree.path for tree in await self._checkouts.trees(root)]
        location = await asyncio.to_thread(check_location, settings.location or "", checkouts)
        async with self._worktree(root, checkouts, location, plan) as (worktree, git):
            is_filled, set_up = await SubmoduleFiller(git, self._config_lock).fill(worktree, root), None
            if commands := [*([] if is_filled else [FILL_SUBMODULES]), *filter(None, [settings.set_up])]:
                set_up = SetUpCommand(" || exit\n".join(commands), {SOURCE_VARIABLE: str(root)})
            await asyncio.to_thread(copy_files, settings.copies or [], root, worktree)
            record = await start(worktree, set_up)
            self._events.publish(WorktreeOpened(record, checkouts[0], worktree, plan.name, prompt, key))
            return record

    @asynccontextmanager
    async def _worktree(
        self, root: Path, checkouts: list[Path], location: Path, plan: BranchPlan
    ) -> AsyncIterator[tuple[Path, Git]]:
        """Create a worktree, and its branch if need be. Undo each step if a later step or the `with` block fails."""
        async with AsyncExitStack() as stack:
            worktree = await asyncio.to_thread(create_folder, location, plan.name, checkouts)
            stack.push_async_callback(asyncio.to_thread, remove_if_empty, worktree)
            making = self._unfinished.making(checkouts[0], worktree, plan.name, plan.commit, is_new=bool(plan.start))
            git = await stack.enter_async_context(making)
            undo = await stack.enter_async_context(AsyncExitStack())
            if plan.start:
                await self._create_branch(git, root, plan, plan.start, undo)
            # Register the undo first: git keeps a worktree whose hook failed. The second --force removes a locked one.
            removal = ("worktree", "remove", "--force", "--force", str(worktree))
            undo.push_async_callback(git.run, root, *removal, seconds=WRITE_SECONDS, accept=None)
            addition = ("worktree", "add", "--quiet", str(worktree), plan.name)
            if (await git.run(root, *addition, seconds=WRITE_SECONDS, may_fetch=True)).is_truncated:
                raise Conflict("`git worktree add` was stopped, because a hook printed too much.", code="git_failed")
            yield worktree, git
            undo.pop_all()

    async def _create_branch(self, git: Git, root: Path, plan: BranchPlan, start: str, undo: AsyncExitStack) -> None:
        async with self._config_lock:
            # The reflog tells where the branch began. A bare repository keeps none unless it is asked to.
            await git.run(root, "branch", "--create-reflog", "--no-track" if plan.base else "--track", plan.name, start)
            undo.push_async_callback(git.run, root, "branch", "-D", plan.name, accept=None)
            if plan.base:
                await git.run(root, "config", base_setting(plan.name), plan.base)
        if plan.is_fork:
            await git.run(root, "update-ref", "-m", "reset: moving to the forked work", LOCAL + plan.name, plan.commit)
