"""The API models of checkouts and worktrees."""

from typing import Annotated, Literal

from pydantic import Field

from termyard.git.status import GitOperation
from termyard.launch.folders import MAX_PATH_LENGTH
from termyard.model.base import IdRequest, Input, Output
from termyard.model.choices import Argument
from termyard.model.machines import LOCAL
from termyard.sessions.model import OpenRequest, Title

MAX_COPIES = 200
MAX_BRANCH_LENGTH = 200
MAX_SET_UP_LENGTH = 4000

BranchName = Annotated[Argument, Field(min_length=1, max_length=MAX_BRANCH_LENGTH)]


class Checkout(Output):
    """A working tree, with its changes since the last commit."""

    machine: str = LOCAL
    root: str
    branch: str | None = None
    """None for a detached HEAD. During a rebase, the branch that is being rebased."""
    commit: str | None = None
    """None before the first commit."""
    in_progress: GitOperation | None = None
    is_worktree: bool = False
    files: int = 0
    """The number of changed or untracked files."""
    conflicts: int = 0
    added: int = 0
    removed: int = 0
    is_partial: bool = False
    """There were too many changes to count them all."""
    base: str | None = None
    ahead: int = 0
    """The number of commits that `base` lacks."""
    problem: str | None = None
    """Why git could not read it."""
    sessions: list[str] = []
    agents: list[str] = []
    """The sessions that are running agents, rather than shells or logins."""


class CheckoutMessage(Output):
    """A checkout has changed. One without sessions is no longer watched."""

    type: Literal["checkout"] = "checkout"
    checkout: Checkout


class CheckoutsPausedMessage(Output):
    """Checkouts are no longer watched, until a client lists them again."""

    type: Literal["checkouts_paused"] = "checkouts_paused"


class WorktreeSettings(Input):
    base: Argument | None = Field(default=None, max_length=MAX_PATH_LENGTH)
    """A local or remote branch. This and the fields below default to what `worktree.offer` returns."""
    location: Argument | None = Field(default=None, max_length=MAX_PATH_LENGTH)
    """The folder to create the worktree in."""
    copies: list[Argument] | None = Field(default=None, max_length=MAX_COPIES)
    """Ignored files to copy into it, relative to the checkout's root."""
    set_up: Argument | None = Field(default=None, max_length=MAX_SET_UP_LENGTH)
    """A shell command to run in the session's terminal before the agent. Empty for none."""


class WorktreeChoices(WorktreeSettings):
    branch: BranchName
    """The new branch's name."""
    existing: bool | None = None
    """Work on `branch`, a local or remote branch that exists already. `base` is then not used."""


class WorktreeForkRequest(IdRequest):
    branch: BranchName | None = None
    """The new branch's name. Defaults to the first words of the prompt, or the session's branch with `-fork`."""
    title: Title | None = None
    prompt: Argument | None = None


class WorktreeOffer(Output):
    """The options for a new worktree, with the user's last choices in this repository."""

    root: str
    agents: list[str]
    """The sessions of the agents that are running in this checkout."""
    local_branches: list[str]
    remote_branches: list[str]
    ignored_files: list[str]
    base: str | None
    """None in a repository that has no branch yet."""
    location: str
    copies: list[str]
    set_up: str


class FolderUser(Output):
    """A session or a preset that needs a folder."""

    kind: Literal["running", "parked", "stopped", "closed", "preset"]
    """A closed session can still be reopened."""
    id: str
    title: str


class Worktree(Output):
    path: str
    repository: str
    """The path of its main checkout."""
    branch: str | None
    commit: str
    is_missing: bool
    """Its folder has been deleted by hand."""
    is_locked: bool
    sessions: list[str] = []
    """The sessions that are running in it."""
    needed_by: list[FolderUser] = []
    """The other sessions, and the presets, that would start in it."""


class Excerpt(Output):
    count: int
    first: list[str]


class Losses(Output):
    """What exists only in a worktree, and would be lost with it."""

    worktree: Worktree
    edits: Excerpt
    untracked: Excerpt
    ignored: Excerpt
    """Leaves out files that are the same in another checkout."""
    commits: Excerpt
    """Commits on no other branch or tag. They are lost only if its branch is deleted, or if it has none."""
    submodule_commits: Excerpt
    """Commits and stashes in its submodules that are neither pushed nor in another checkout. They are always lost."""
    comments: Excerpt
    """Review comments that have not been sent."""
    obstacle: str | None
    """Why it can't be removed now."""
    fingerprint: str


class WorktreeOpenRequest(OpenRequest):
    worktree: WorktreeChoices

    @property
    def consent_details(self) -> dict[str, str]:
        base = f", from {self.worktree.base}" if self.worktree.base else ""
        return super().consent_details | {"In a new worktree of it": f"{self.worktree.branch}{base}"}
