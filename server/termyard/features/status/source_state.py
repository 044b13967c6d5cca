"""What the status sources remember about each session's process."""

from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import SessionRecord
from termyard.store.database import Row


class SourceRow(Row):
    # The process whose hooks count. For hooks that name no process, a conversation stands in for it.
    hook_pid: int | None = None
    hook_conversation: str | None = None
    # The conversations of nested agents.
    ignored_conversations: list[str] = []
    # Conversations that the CLI shows beside the session's own.
    side_conversations: list[str] = []
    # The agent should have fired a hook by now, and has not.
    hooks_are_silent: bool = False


class SourceStates(ProcessState[SourceRow]):
    row_type = SourceRow

    def annotate(self, record: SessionRecord, row: SourceRow) -> None:
        self._sessions.annotate(record, hooks_are_silent=row.hooks_are_silent)
