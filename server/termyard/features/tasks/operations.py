"""Operations that add, list, start and archive tasks."""

import asyncio
import os

from pydantic import Field

from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.routing import BY_ID, NAMED_MACHINE, AllMachines, MachineRouter, machine_of
from termyard.features.canvas.editor import CanvasEditor
from termyard.features.canvas.trash import Trash
from termyard.features.git.creation import WorktreeLauncher
from termyard.features.tasks.branches import BranchReader
from termyard.features.tasks.groups import TaskGroups
from termyard.features.tasks.model import (
    MAX_AGENTS,
    AgentChoices,
    Task,
    TaskDraft,
    TaskMessage,
    TaskRemovedMessage,
    TaskRequest,
    TaskRow,
    TaskSettings,
)
from termyard.features.tasks.starter import TaskStarter, title_of
from termyard.features.tasks.store import TaskStore
from termyard.git.status import find_root
from termyard.launch.folders import printable
from termyard.model.base import IdRequest, Input, Output
from termyard.model.choices import Argument, Choices
from termyard.model.errors import Conflict
from termyard.sessions.model import Title

# A machine gets longer than usual to answer, since it waits for its worktrees itself.
MACHINE_SECONDS = 4

module = Module(tables={"tasks": TaskRow})


class TaskList(Output):
    tasks: list[Task]


class StartTaskRequest(IdRequest):
    attempt: str | None = None
    """Start only this one."""


class RenameTaskRequest(IdRequest):
    title: Title


class SuggestionRequest(Input):
    cwd: Argument = Field(min_length=1)
    prompt: Argument
    agents: list[Argument] = Field(min_length=1, max_length=MAX_AGENTS)


class Suggestion(Output):
    branches: list[str]
    """One for each agent."""


@module.hello("tasks", changed=TaskMessage, removed=TaskRemovedMessage)
def open_tasks(tasks: TaskStore) -> list[Task]:
    return [tasks.view(task) for task in tasks if not task.is_archived]


def _last_known(router: MachineRouter, machine: str, _: Exception) -> TaskList:
    return TaskList(tasks=list(router.last_known(open_tasks, machine).values()))


@module.operation("task.add", route="POST /api/tasks", for_agents=False, machine=machine_of("project"), status=201)
async def add_task(tasks: TaskStore, starter: TaskStarter, request: TaskRequest) -> Task:
    """Give a prompt to one or more agents, each in a worktree of its own. It fails only if none of them starts."""
    return tasks.view(await starter.add(request, remember=True))


@module.operation(
    "task.list",
    route="GET /api/tasks",
    for_agents=False,
    machine=AllMachines(seconds=MACHINE_SECONDS, if_missing=_last_known, lists_ids=True),
)
async def list_tasks(tasks: TaskStore, branches: BranchReader) -> TaskList:
    """List all tasks, including the archived ones. A worktree that Termyard made becomes a task, if it is in none."""
    await branches.read_all()
    return TaskList(tasks=[tasks.view(task) for task in tasks])


@module.operation("task.get", route="GET /api/tasks/{id}", for_agents=False, machine=BY_ID)
async def get_task(tasks: TaskStore, branches: BranchReader, request: IdRequest) -> Task:
    """Get a task, with the changes of each attempt."""
    await branches.read(task := tasks.get(request.id))
    return tasks.view(task)


@module.operation("task.draft", route="GET /api/tasks/{id}/draft", for_agents=False, machine=BY_ID)
async def read_draft(tasks: TaskStore, request: IdRequest) -> TaskDraft:
    """Get a draft's choices, files and settings. To change a draft, add another with them, and delete this one."""
    task = tasks.get(request.id)
    if not task.is_draft:
        raise Conflict("This task has been started, so it is no longer a draft.")
    root = await asyncio.to_thread(find_root, task.cwd)
    return TaskDraft(
        agents=[AgentChoices(agent=each.agent or "", **each.to(Choices).model_dump()) for each in task.attempts],
        files=task.files,
        settings=task.settings.to(TaskSettings),
        root=printable(str(root)) if root else None,
        title=None if task.title == title_of(task.prompt) else task.title,
    )


@module.operation("task.suggest", route="POST /api/tasks/branches", for_agents=False, machine=NAMED_MACHINE)
async def suggest_branches(launcher: WorktreeLauncher, starter: TaskStarter, request: SuggestionRequest) -> Suggestion:
    """Get the names that `task.add` would give its branches."""
    _, root = await launcher.locate(request.cwd)
    return Suggestion(branches=await starter.suggest(root, request.prompt, request.agents))


@module.operation("task.start", route="POST /api/tasks/{id}/start", for_agents=False, machine=BY_ID)
async def start_task(tasks: TaskStore, starter: TaskStarter, caller: Caller, request: StartTaskRequest) -> Task:
    """Start a draft, try failed attempts again, and bring back the agents that have exited or been closed."""
    return tasks.view(await starter.start(caller, request.id, request.attempt))


@module.operation("task.rename", route="PATCH /api/tasks/{id}", for_agents=False, machine=BY_ID)
async def rename_task(tasks: TaskStore, groups: TaskGroups, request: RenameTaskRequest) -> Task:
    """Change the title of a task and of its group."""
    task = tasks.get(request.id)
    task.title = request.title
    tasks.save(task)
    groups.rename(task)
    return tasks.view(task)


@module.operation("task.archive", route="POST /api/tasks/{id}/archive", for_agents=False, machine=BY_ID)
async def archive_task(
    tasks: TaskStore, starter: TaskStarter, groups: TaskGroups, editor: CanvasEditor, caller: Caller, request: IdRequest
) -> Task:
    """Close a task's sessions and diffs, and put it away. Its worktrees and branches stay."""
    async with starter.locks[request.id]:
        task = tasks.get(request.id)
        if not task.is_archived:
            if ids := [node.id for node in groups.nodes_of(task)]:
                await editor.close(caller, ids)
            task.closed, task.is_archived = ids, True
            tasks.save(task)
        return tasks.view(task)


@module.operation("task.restore", route="POST /api/tasks/{id}/restore", for_agents=False, machine=BY_ID)
async def restore_task(
    tasks: TaskStore, starter: TaskStarter, trash: Trash, editor: CanvasEditor, caller: Caller, request: IdRequest
) -> Task:
    """Bring back an archived task, and reopen those of its sessions and diffs that are still kept."""
    async with starter.locks[request.id]:
        task = tasks.get(request.id)
        if all(each.is_removed for each in task.attempts):
            raise Conflict("Its worktrees have been removed. Start a task on one of its branches instead.")
        task.is_archived = False
        tasks.save(task)
        for id in filter(trash.__contains__, task.closed):
            await editor.reopen(caller, id)
        task.closed = []
        tasks.save(task)
        return tasks.view(task)


@module.operation("task.delete", route="DELETE /api/tasks/{id}", for_agents=False, machine=BY_ID)
async def delete_task(tasks: TaskStore, starter: TaskStarter, request: IdRequest) -> None:
    """Delete a task that has no worktree, such as a draft. No branch is touched."""
    async with starter.locks[request.id]:
        task = tasks.get(request.id)
        worktrees = [each.worktree for each in task.attempts if each.worktree]
        if await asyncio.to_thread(any, map(os.path.lexists, worktrees)):
            raise Conflict("It still has a worktree. Remove that first, or archive the task.", code="in_use")
        tasks.delete(task)
