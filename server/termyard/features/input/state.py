"""What the input feature remembers about each session's process."""

from datetime import datetime

from termyard.sessions.events import ProcessLaunched
from termyard.sessions.process_state import ProcessState
from termyard.store.database import Row


class InputRow(Row):
    # When Termyard last gave it a prompt. What the user types in the terminal doesn't count.
    prompted_at: datetime | None = None
    # Its screen has stopped changing, which is how a CLI that reports no status shows that it has started.
    screen_has_settled: bool = False


class InputStates(ProcessState[InputRow]):
    row_type = InputRow

    def initial(self, event: ProcessLaunched) -> InputRow:
        return InputRow(prompted_at=event.session.created_at if event.session.run.has_launch_prompt else None)
