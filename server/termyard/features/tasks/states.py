"""Works out the state of an attempt from its sessions and its branch, and that of a task from its attempts."""

from collections.abc import Collection, Sequence

from termyard.features.tasks.model import AttemptRow, AttemptState, TaskRow, TaskState
from termyard.model.status import State
from termyard.sessions.record import SessionRecord

NEEDS_USER = (State.WAITING, State.BLOCKED, State.ERROR)
# A task is in the first of these that one of its attempts is in.
PRECEDENCE: dict[AttemptState, TaskState] = {
    "needs_you": "needs_you",
    "starting": "running",
    "running": "running",
    "landed": "landed",
    "review": "review",
    "failed": "needs_you",
}


def attempt_state(
    task: TaskRow, attempt: AttemptRow, sessions: Sequence[SessionRecord], *, is_starting: bool, has_changes: bool
) -> AttemptState:
    if not attempt.folder:
        return "starting" if is_starting else "failed" if attempt.problem else "draft"
    if attempt.is_removed:
        return "landed" if attempt.is_landed else "removed"
    # A server that runs in a shell beside the agent doesn't keep the work from being ready.
    workers = [each for each in sessions if each.id == attempt.session or not each.active_backend.is_shell]
    if any(each.shown_status.state in NEEDS_USER or each.stall for each in workers):
        return "needs_you"
    if any(each.status.state is State.WORKING for each in workers):
        return "running"
    if attempt.is_landed:
        return "landed"
    # An agent is idle for a moment before its first prompt. Without a prompt, there is nothing to review yet.
    is_open = any(each.status.state in (State.UNKNOWN, State.IDLE) for each in workers)
    return "running" if is_open and not attempt.has_had_turn and (task.has_prompt or not has_changes) else "review"


def task_state(task: TaskRow, attempts: Collection[AttemptState]) -> TaskState:
    if task.is_archived:
        return "archived"
    if task.is_draft and "starting" not in attempts:
        return "draft"
    return next((state for attempt, state in PRECEDENCE.items() if attempt in attempts), "review")


def has_had_turn(record: SessionRecord) -> bool:
    return record.conversation.has_history or (record.status.state is State.DONE and not record.backend.is_shell)
