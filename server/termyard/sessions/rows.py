"""The stored form of a session. `record.py` explains the fields."""

from datetime import datetime

from termyard.agents.backend import Capability
from termyard.model.choices import Mode, ModeInForce, ModelChoices
from termyard.model.status import Source, State
from termyard.model.usage import Usage
from termyard.sessions.model import Grid
from termyard.sessions.record import KnownMode, SessionRecord
from termyard.status.tracked import TrackedStatus
from termyard.store.database import Row


class ChoicesRow(Row):
    model: str | None
    effort: str | None
    model_mode: str | None
    service_tier: str | None
    context_window: str | None
    permission_mode: Mode | None
    account: str | None


class GridRow(Row):
    cols: int
    rows: int


class RunRow(Row):
    is_resumed: bool
    resume_problem: str | None
    resume_problem_code: str | None = None
    has_launch_prompt: bool = False
    is_parked: bool
    ended_at_shutdown: bool
    is_lost: bool
    is_dismissed: bool = False
    foreground_pid: int | None
    foreground_backend: str | None
    folder: str | None = None


class ConversationRow(Row):
    id: str | None
    has_history: bool
    fork_of: str | None
    cleared: str | None
    last_message: str | None
    usage: Usage
    has_transcript: bool
    defaults: ModelChoices = ModelChoices()
    read_until: datetime
    read_bytes: int | None = None


class StatusChangeRow(Row):
    at: datetime
    state: State
    source: Source
    reason: str


class SessionRow(GridRow):
    id: str
    token: str
    agent: str
    project: str
    cwd: str
    choices: ChoicesRow
    sign_in: bool
    created_at: datetime
    title: str
    is_renamed: bool
    plain_title: str | None = None
    title_is_passed: bool
    borrowed_from: GridRow | None
    parent: str | None
    opened_by: str | None
    root_session: str | None
    backend_id: str
    capabilities: list[Capability]
    cli_folder: str | None
    api_key_variable: str | None
    pid: int | None
    exit_code: int | None
    run: RunRow
    conversation: ConversationRow
    # Version 0.1.0 did not store this.
    mode: KnownMode | None = None
    tracked: TrackedStatus
    timeline: list[StatusChangeRow]
    cursor: int

    def verify(self) -> None:
        Grid(cols=self.cols, rows=self.rows)
        self.to_record().view()

    def to_record(self) -> SessionRecord:
        record = self.model_copy(update={"mode": self.mode or KnownMode()}).to(SessionRecord)
        if not self.mode:
            backend, mode = record.backend, self.choices.permission_mode
            args = backend.permission_args.get(mode, ()) if mode else ()
            flags = backend.modes.unseen_flags(args, {}) if backend.modes else ()
            record.mode = KnownMode(launched=ModeInForce(mode=mode), unseen_flags=flags, is_used=True)
        return record
