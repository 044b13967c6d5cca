"""Whose hooks count. An agent that the session's agent starts inherits its variables, and may fire the same hooks."""

import psutil

from termyard.agents.status_sources import AgentEvent
from termyard.features.sessions.record import Record
from termyard.model.status import Source
from termyard.status.reducer import ACTIVE_STATES

REMEMBERED_STRANGERS = 32


def admit(record: Record, meaning: AgentEvent, *, backend: str, pid: int | None, is_live: bool) -> bool:
    """Whether a native hook event is from the terminal's own agent. If so, that is noted as the speaker."""
    if record.takes_guests:
        # Another agent is in the foreground, and this one is its tool.
        if Source.REPORT in record.tracked.heard and record.run.guest_backend not in (None, backend):
            return False
    elif backend != record.backend_id:
        return False
    return _admit_process(record, pid, is_live=is_live) if pid else _admit_conversation(record, meaning)


def _admit_process(record: Record, pid: int, *, is_live: bool) -> bool:
    """The first to speak is the outermost. Another takes over only once it has gone, as when a CLI restarts itself."""
    speaker = record.run.speaker
    # By the time that a spooled event is read, both may have gone, and then which outlived which is unknown.
    has_successor = speaker and not psutil.pid_exists(speaker) and (is_live or psutil.pid_exists(pid))
    if speaker is None or pid == record.pid or (has_successor and record.is_running):
        record.run.speaker = pid
    return record.run.speaker == pid


def _admit_conversation(record: Record, meaning: AgentEvent) -> bool:
    """For an event that was posted by other means than our client. A nested agent starts only during a turn."""
    run, id = record.run, meaning.conversation_id
    if id is None or id == run.spoken_for:
        return True
    if id in run.strangers:
        return False
    if run.spoken_for and record.status.state in ACTIVE_STATES and not meaning.is_cleared:
        run.strangers = [*run.strangers, id][-REMEMBERED_STRANGERS:]
        return False
    run.spoken_for = id
    return True
