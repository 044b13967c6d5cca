"""Decides whose hooks count. An agent that the session's agent starts inherits its variables, and so its hooks."""

import psutil

from termyard.agents.status_sources import AgentEvent
from termyard.features.status.source_state import SourceRow
from termyard.model.status import Source
from termyard.sessions.record import SessionRecord
from termyard.status.reducer import ACTIVE_STATES

MAX_IGNORED_CONVERSATIONS = 32


def claim_hook(
    record: SessionRecord, state: SourceRow, event: AgentEvent, *, backend: str, pid: int | None, is_live: bool
) -> bool:
    """Return whether a hook is from the terminal's own agent. If so, `state` records that agent as the owner."""
    if record.can_host_agents:
        # Another agent is in the foreground, and has started this one as a tool.
        if Source.REPORT in record.tracked.heard and record.run.foreground_backend not in (None, backend):
            return False
    elif backend != record.backend_id:
        return False
    return _claim_by_pid(record, state, pid, is_live=is_live) if pid else _claim_by_conversation(record, state, event)


def _claim_by_pid(record: SessionRecord, state: SourceRow, pid: int, *, is_live: bool) -> bool:
    """The first process to fire a hook is the outermost. Another takes over only once that one has exited."""
    owner = state.hook_pid
    # By the time that a spooled event is read, both may have exited, and then we can't tell which came later.
    has_successor = owner and not psutil.pid_exists(owner) and (is_live or psutil.pid_exists(pid))
    if owner is None or pid == record.pid or (has_successor and record.is_running):
        state.hook_pid = pid
    return state.hook_pid == pid


def _claim_by_conversation(record: SessionRecord, state: SourceRow, event: AgentEvent) -> bool:
    """For a hook that our client did not post, and so has no pid. A nested agent starts only during a turn."""
    id = event.conversation_id
    if id is None or id == state.hook_conversation:
        return True
    if id in state.ignored_conversations:
        return False
    if state.hook_conversation and record.status.state in ACTIVE_STATES and not event.is_cleared:
        state.ignored_conversations = [*state.ignored_conversations, id][-MAX_IGNORED_CONVERSATIONS:]
        return False
    state.hook_conversation = id
    return True
