"""A session as it is stored."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from termyard.agents.backend import GENERIC_BACKEND, Backend, Capability
from termyard.agents.registry import known_backends
from termyard.features.projects import HOME
from termyard.features.sessions.consent import Consent
from termyard.features.sessions.mode import KnownMode
from termyard.features.sessions.model import Grid, Moment, Session
from termyard.model.choices import DEFAULT_ACCOUNT, Choices, ModeInForce
from termyard.model.status import Source, State, Status, Subagent
from termyard.model.tools import ToolConnection
from termyard.model.usage import Usage
from termyard.status.tracked import NEVER, TrackedStatus


class Conversation(BaseModel):
    id: str | None = None
    # A CLI saves a conversation only from its first turn, and can't resume it before.
    has_history: bool = False
    # The conversation that it was branched from, which stands in for it until then.
    fork_of: str | None = None
    # While it has no id: the one that was cleared before it, whose reader may yet find that id.
    cleared: str | None = None
    last_message: str | None = None
    usage: Usage = Usage()
    has_transcript: bool = False
    # The time of the last fact that was taken from its transcript.
    read_until: datetime = NEVER


class Run(BaseModel):
    """What holds only for the process that is in the terminal now."""

    is_resumed: bool = False
    resume_problem: str | None = None
    is_parked: bool = False
    # It ended as the server stopped, and so perhaps with the machine.
    ended_at_shutdown: bool = False
    is_lost: bool = False
    is_silent: bool = False
    # Its screen has come to rest, which is how a CLI that gives no status shows that it has started.
    has_stood_still: bool = False
    # The process whose hooks count, or for hooks that name none, the conversations whose hooks do and don't.
    speaker: int | None = None
    spoken_for: str | None = None
    strangers: list[str] = []
    # Conversations that the CLI shows beside the session's own.
    asides: list[str] = []
    # A program that the terminal's own has started in the foreground, as a shell does, and that has given a status.
    guest_process: int | None = None
    guest_backend: str | None = None
    # When it was last given a prompt by us, as opposed to the keyboard.
    prompted_at: datetime | None = None
    has_launch_prompt: bool = False
    handover: ToolConnection | None = None
    consents: list[Consent] = []


class Record(BaseModel):
    id: str
    token: str = Field(repr=False)
    agent: str
    title: str
    cwd: str
    cols: int
    rows: int
    created_at: datetime
    tracked: TrackedStatus
    project: str = HOME
    borrowed_from: Grid | None = None
    choices: Choices = Choices()
    mode: KnownMode = Field(default_factory=KnownMode)
    timeline: list[Moment] = []
    parent: str | None = None
    # The session whose agent opened it, and the one that the user opened at the start of that chain.
    opened_by: str | None = None
    founder: str | None = None
    sign_in: bool = False
    is_renamed: bool = False
    # The last title that was the user's or ours.
    plain_title: str | None = None
    title_is_passed: bool = True
    follow_ups_stuck: bool = False

    # As they were at the last launch.
    backend_id: str = GENERIC_BACKEND.id
    capabilities: list[Capability] = []
    cli_folder: str | None = None
    api_key_variable: str | None = None

    pid: int | None = None
    exit_code: int | None = None
    run: Run = Field(default_factory=Run)
    conversation: Conversation = Field(default_factory=Conversation)
    # The sequence number of the last event of the host that has been applied.
    cursor: int = 0

    @model_validator(mode="after")
    def _start_from_choices(self) -> Self:
        """One that was stored without `mode` has only its choices to go by."""
        if "mode" not in self.model_fields_set:
            backend, mode = self.backend, self.choices.permission_mode
            args = backend.permission_args.get(mode, ()) if mode else ()
            flags = backend.modes.unseen_flags(args, {}) if backend.modes else ()
            self.mode = KnownMode(launched=ModeInForce(mode=mode), unseen_flags=flags, is_used=True)
        return self

    @property
    def status(self) -> Status:
        return self.tracked.status

    @property
    def is_running(self) -> bool:
        return self.status.state is not State.EXITED

    @property
    def pending_consents(self) -> list[Consent]:
        return [each for each in self.run.consents if each.verdict == "pending" and self.is_running]

    @property
    def shown_status(self) -> Status:
        """A dialog in its terminal comes before a consent, since that is what holds the agent up."""
        consents = self.pending_consents
        return consents[0].status if consents and not self.status.request else self.status

    @property
    def own_grid(self) -> Grid:
        return self.borrowed_from or Grid(cols=self.cols, rows=self.rows)

    @property
    def account(self) -> str:
        return self.choices.account or DEFAULT_ACCOUNT

    @property
    def backend(self) -> Backend:
        return known_backends().get(self.backend_id, GENERIC_BACKEND)

    @property
    def takes_guests(self) -> bool:
        """It is no agent that we know, so any may be started in it."""
        return self.backend.is_shell or self.backend is GENERIC_BACKEND

    @property
    def speaking_backend(self) -> Backend:
        return known_backends().get(self.run.guest_backend or "", self.backend)

    @property
    def saved_conversation(self) -> str | None:
        return self.conversation.id if self.conversation.has_history else self.conversation.fork_of

    @property
    def can_resume(self) -> bool:
        return Capability.RESUME in self.capabilities and self.saved_conversation is not None

    @property
    def can_branch(self) -> bool:
        return Capability.BRANCH in self.capabilities and self.saved_conversation is not None

    @property
    def can_park(self) -> bool:
        return self.is_running and self.can_resume and self.conversation.has_history

    def view(self) -> Session:
        hooks = self.backend.hooks
        is_silent = self.run.is_silent and self.is_running and Source.HOOK not in self.tracked.heard
        derived = {
            "status": self.shown_status,
            "integration": self.run.handover if self.is_running else None,
            "permission_mode": self.mode.shown.choice,
            "permission_mode_name": self.mode.shown.name,
            "permission_mode_in_doubt": self.mode.is_in_doubt,
            "account": self.account,
            "plain_title": self.title if self.is_renamed and not (self.opened_by or self.parent) else self.plain_title,
            "conversation_id": self.conversation.id,
            "last_message": self.conversation.last_message,
            "usage": self.conversation.usage,
            "subagents": [Subagent(id=each.id, title=each.title, since=each.since) for each in self.tracked.subagents],
            "warning": f"Status is not connected. {hooks.remedy}".strip() if hooks and is_silent else None,
            "can_resume": self.can_resume,
            "resume_problem": self.run.resume_problem,
            "can_branch": self.can_branch,
            "can_park": self.can_park,
            "parked": self.run.is_parked and not self.is_running,
            "lost": self.run.is_lost,
        }
        return Session.model_validate(vars(self.choices) | vars(self) | derived)
