"""Operations on checkouts and worktrees."""

import asyncio

from pydantic import Field

from termyard.core.module import Call, Module
from termyard.core.routing import BY_ID, NAMED_MACHINE, AllMachines, machine_of
from termyard.features.git.creation import WorktreeLauncher
from termyard.features.git.model import (
    Checkout,
    CheckoutMessage,
    CheckoutsPausedMessage,
    Losses,
    Worktree,
    WorktreeForkRequest,
    WorktreeOffer,
    WorktreeOpenRequest,
)
from termyard.features.git.options import WorktreeDefaults, WorktreeOptions
from termyard.features.git.unfinished import UnfinishedWorktree
from termyard.features.git.watch import CheckoutWatch
from termyard.features.git.worktrees import Worktrees
from termyard.features.launch import SpawnPolicy
from termyard.git.repository import Checkouts
from termyard.launch.folders import find_folder
from termyard.model.base import Input, Output
from termyard.model.choices import Argument
from termyard.model.errors import Forbidden, Invalid, Problem
from termyard.sessions.model import Session

module = Module(
    tables={"repositories": WorktreeDefaults, "unfinished_worktrees": UnfinishedWorktree},
    messages=[CheckoutMessage, CheckoutsPausedMessage],
)


class OfferRequest(Input):
    cwd: Argument = Field(min_length=1)


class WorktreeRequest(Input):
    repository: Argument
    path: Argument


class WorktreeRemovalRequest(WorktreeRequest):
    fingerprint: str
    """The value from `worktree.losses`. The removal is refused if the worktree has changed since."""
    delete_branch: bool = False


class CheckoutList(Output):
    checkouts: list[Checkout]


class WorktreeList(Output):
    worktrees: list[Worktree]


class OfferReply(Output):
    offer: WorktreeOffer | None = None
    problem: str | None = None
    """Why there is no offer. Null if the folder is simply not in a repository."""


@module.operation("checkout.list", route="GET /api/checkouts", for_agents=False, machine=AllMachines())
async def list_checkouts(watch: CheckoutWatch) -> CheckoutList:
    """List the sessions' checkouts, with their branches and changes. Tabs then get updates for 30 s."""
    return CheckoutList(checkouts=await watch.current())


@module.operation("worktree.offer", route="GET /api/worktrees/offer", for_agents=False, machine=NAMED_MACHINE)
async def get_offer(checkouts: Checkouts, options: WorktreeOptions, request: OfferRequest) -> OfferReply:
    """Get the options for a new worktree of a folder's repository, and the agents that run in its checkout."""
    try:
        root = await checkouts.root_of(await asyncio.to_thread(find_folder, request.cwd))
        return OfferReply(offer=await options.offer(root) if root else None)
    except Invalid:  # The folder may be half typed.
        return OfferReply()
    except Problem as problem:
        return OfferReply(problem=str(problem))


@module.operation(
    "worktree.open", route="POST /api/worktrees", status=201, for_agents=True, machine=machine_of("project")
)
async def open_worktree(
    launches: WorktreeLauncher, policy: SpawnPolicy, call: Call, request: WorktreeOpenRequest
) -> Session:
    """Create a worktree, and start a session in the same subfolder of it as `cwd`."""
    if call.caller.session and request.worktree.model_dump(exclude={"branch", "base"}, exclude_none=True):
        raise Forbidden("An agent may set only `branch` and `base`. Other options use the user's saved settings.")
    return (await policy.open(call, request, launches.open)).view()


@module.operation(
    "worktree.fork", route="POST /api/sessions/{id}/worktree", status=201, for_agents=False, machine=BY_ID
)
async def fork_into_worktree(launches: WorktreeLauncher, request: WorktreeForkRequest) -> Session:
    """Fork a session's conversation into a new worktree, which gets its checkout's commits and uncommitted edits."""
    return (await launches.fork(request)).view()


@module.operation("worktree.list", route="GET /api/worktrees", for_agents=False, machine=NAMED_MACHINE)
async def list_worktrees(worktrees: Worktrees) -> WorktreeList:
    """List the worktrees of all known repositories, with the sessions that run in each."""
    return WorktreeList(worktrees=await worktrees.all())


@module.operation("worktree.losses", route="GET /api/worktrees/losses", for_agents=False, machine=NAMED_MACHINE)
async def get_losses(worktrees: Worktrees, request: WorktreeRequest) -> Losses:
    """List what would be lost if a worktree were removed."""
    return await worktrees.losses(request.repository, request.path)


@module.operation("worktree.remove", route="POST /api/worktrees/remove", for_agents=False, machine=NAMED_MACHINE)
async def remove_worktree(worktrees: Worktrees, request: WorktreeRemovalRequest) -> None:
    """Delete a worktree's folder, with everything that `worktree.losses` listed. Optionally delete its branch."""
    await worktrees.remove(request.repository, request.path, request.fingerprint, delete_branch=request.delete_branch)
