"""The server's record of one session, and the view of it that clients get."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

import psutil
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from termyard.agents.backend import GENERIC_BACKEND, Backend, Capability
from termyard.agents.registry import known_backends
from termyard.model import clock
from termyard.model.choices import DEFAULT_ACCOUNT, Choices, Mode, ModeInForce, ModelChoices
from termyard.model.shell import ShellStatus
from termyard.model.status import BackgroundCommand, Source, State, Status, Subagent
from termyard.model.tools import ToolConnection
from termyard.model.usage import Usage
from termyard.sessions.model import Grid, Session, Stall, StatusChange
from termyard.status.tracked import NEVER, TrackedStatus


class KnownMode(BaseModel):
    """What is known about a process's permission mode. It outlives the process, so the next can start in that mode."""

    launched: ModeInForce = ModeInForce()
    # `ModeSpec.unseen_flags` explains these.
    unseen_flags: tuple[str, ...] = ()
    read: ModeInForce | None = None
    read_at: datetime = NEVER
    # The process has had keys or a prompt. Before that, the mode on its screen may be a passing start-up state.
    is_used: bool = False
    # The user may have changed the mode since it was read.
    is_in_doubt: bool = False

    @property
    def shown(self) -> ModeInForce:
        return self.read or self.launched

    @property
    def for_children(self) -> Mode | None:
        """The loosest mode that certainly permits no more than this one. None if the mode is unknown."""
        mode = self.shown.mode
        return None if self.is_in_doubt and mode is not Mode.PLAN else mode

    def to_keep(self, offered: Collection[Mode]) -> ModeInForce:
        """Return the mode for a restart or a fork. If the mode is in doubt, return one that asks first."""
        known = self.shown if self.is_used else self.launched
        if not self.is_in_doubt:
            return known
        if known.mode is not Mode.PLAN and Mode.MANUAL in offered:
            return ModeInForce(mode=Mode.MANUAL)
        return ModeInForce(mode=Mode.PLAN) if known.mode and Mode.PLAN in offered else ModeInForce(args=())


class Conversation(BaseModel):
    id: str | None = None
    # A CLI saves a conversation only from its first turn on, and can't resume it before that.
    has_history: bool = False
    # The conversation that it was forked from. A restart uses that one until this one has a history.
    fork_of: str | None = None
    # While it has no id, this is the conversation that was cleared. That one's transcript may still reveal the id.
    cleared: str | None = None
    last_message: str | None = None
    usage: Usage = Usage()
    has_transcript: bool = False
    # What the CLI's config gave for the omitted choices, at the last switch of model. A resume passes these.
    defaults: ModelChoices = ModelChoices()
    # The time of the last event that was read from its transcript.
    read_until: datetime = NEVER
    # How much of that file had been read. What lies beyond is new, whatever its time.
    read_bytes: int | None = None


class Run(BaseModel):
    """What is true only of the terminal's current process. A restart replaces it."""

    is_resumed: bool = False
    resume_problem: str | None = None
    resume_problem_code: str | None = None
    has_launch_prompt: bool = False
    is_parked: bool = False
    # It ended while the server was stopping, so the machine may have been shutting down.
    ended_at_shutdown: bool = False
    is_lost: bool = False
    # The user has chosen to leave it stopped, after it was lost or could not be resumed.
    is_dismissed: bool = False
    # An agent that was started by hand in this terminal, and that has reported a status.
    foreground_pid: int | None = None
    foreground_backend: str | None = None
    # Where the program works, once it has left the folder in which it was launched.
    folder: str | None = None


class Annotations(TypedDict, total=False):
    """What features add to a session's view. Each feature stores the state behind its own entry."""

    consent: Status | None
    tool_connection: ToolConnection | None
    hooks_are_silent: bool
    follow_ups_stuck: bool
    shell: ShellStatus | None
    model_in_force: str | None


class SessionRecord(BaseModel):
    """What runs in a terminal, its status, and how to start it again.

    Only this package and the `status` feature assign to its fields. Other features call `SessionStore`. Its
    times are those of the steady clock.
    """

    id: str
    token: str = Field(repr=False)
    agent: str
    project: str
    cwd: str
    choices: Choices = Choices()
    sign_in: bool = False
    created_at: datetime

    title: str
    is_renamed: bool = False
    # The last title that came from the user or from Termyard, and not from the agent.
    plain_title: str | None = None
    # The agent has been told the user's title.
    title_is_passed: bool = True

    cols: int
    rows: int
    # While a tab overrides the size, this is the session's own.
    borrowed_from: Grid | None = None

    # The session that it was forked from.
    parent: str | None = None
    # The session whose agent opened it, and the user's own session at the start of that chain.
    opened_by: str | None = None
    root_session: str | None = None

    # These are set at each launch.
    backend_id: str = GENERIC_BACKEND.id
    capabilities: list[Capability] = []
    cli_folder: str | None = None
    api_key_variable: str | None = None

    pid: int | None = None
    exit_code: int | None = None
    run: Run = Field(default_factory=Run)
    conversation: Conversation = Field(default_factory=Conversation)
    mode: KnownMode = Field(default_factory=KnownMode)
    tracked: TrackedStatus
    timeline: list[StatusChange] = []
    # The sequence number of the last event from the PTY host that has been applied.
    cursor: int = 0
    annotations: Annotations = {}

    @property
    def status(self) -> Status:
        return self.tracked.status

    @property
    def is_running(self) -> bool:
        return self.status.state is not State.EXITED

    @property
    def shown_status(self) -> Status:
        """The status that clients see. A dialog in the terminal outranks a consent request, as it blocks the agent."""
        consent = self.annotations.get("consent")
        return consent if consent and self.is_running and not self.status.request else self.status

    @property
    def stall(self) -> Stall | None:
        run = self.run
        if not self.is_running and not run.is_dismissed and (run.resume_problem or run.is_lost):
            return "resume_failed" if run.resume_problem else "lost"
        return "follow_ups" if self.annotations.get("follow_ups_stuck") else None

    @property
    def folder(self) -> str:
        """Where the program works now, or where it worked last. `cwd` is where it was launched."""
        return self.run.folder or self.cwd

    @property
    def own_size(self) -> Grid:
        return self.borrowed_from or Grid(cols=self.cols, rows=self.rows)

    @property
    def account(self) -> str:
        return self.choices.account or DEFAULT_ACCOUNT

    @property
    def backend(self) -> Backend:
        return known_backends().get(self.backend_id, GENERIC_BACKEND)

    @property
    def can_host_agents(self) -> bool:
        """True for shells and unrecognised programs, in which the user can start an agent by hand."""
        return self.backend.is_shell or self.backend is GENERIC_BACKEND

    @property
    def active_backend(self) -> Backend:
        """The backend of an agent that was started by hand, or else the session's own."""
        return known_backends().get(self.run.foreground_backend or "", self.backend)

    @property
    def saved_conversation(self) -> str | None:
        return self.conversation.id if self.conversation.has_history else self.conversation.fork_of

    @property
    def can_resume(self) -> bool:
        return Capability.RESUME in self.capabilities and self.saved_conversation is not None

    @property
    def can_fork(self) -> bool:
        return Capability.BRANCH in self.capabilities and self.saved_conversation is not None

    @property
    def can_park(self) -> bool:
        return self.is_running and self.can_resume and self.conversation.has_history

    def is_plain_shell(self) -> bool:
        """True for a shell with no agent in the foreground. An agent that has ended or is suspended doesn't count."""
        if self.active_backend.is_shell or not (self.backend.is_shell and self.run.foreground_pid):
            return self.active_backend.is_shell
        try:
            return psutil.Process(self.run.foreground_pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return True

    def running_job(self) -> str | None:
        """Return the name of the program that a shell is running. This blocks on the disk."""
        with suppress(psutil.Error):
            if self.pid and self.is_running and self.backend.is_shell:
                return next((child.name() for child in psutil.Process(self.pid).children()), None)
        return None

    def describe_background(self) -> str | None:
        """Return a sentence that names the agent's background commands, if it has any."""
        titles = [f"“{each.title}”" for each in self.tracked.background]
        return f"It is running {', '.join(titles)} in the background." if titles else None

    def view(self) -> Session:
        choices, hooks = self.choices, self.backend.hooks
        is_silent = self.annotations.get("hooks_are_silent") and Source.HOOK not in self.tracked.heard
        warning = f"Status is not connected. {hooks.remedy}".strip() if hooks and is_silent else None
        has_users_title = self.is_renamed and not (self.opened_by or self.parent)
        return Session(
            id=self.id,
            agent=self.agent,
            title=self.title,
            plain_title=self.title if has_users_title else self.plain_title,
            project=self.project,
            cwd=self.cwd,
            folder=self.folder,
            pid=self.pid,
            cols=self.cols,
            rows=self.rows,
            borrowed_from=self.borrowed_from,
            exit_code=self.exit_code,
            conversation_id=self.conversation.id,
            model=choices.model,
            model_in_force=self.annotations.get("model_in_force"),
            effort=choices.effort,
            model_mode=choices.model_mode,
            service_tier=choices.service_tier,
            context_window=choices.context_window,
            permission_mode=self.mode.shown.choice,
            permission_mode_name=self.mode.shown.name,
            permission_mode_in_doubt=self.mode.is_in_doubt,
            account=self.account,
            api_key_variable=self.api_key_variable,
            sign_in=self.sign_in,
            created_at=clock.to_wall(self.created_at),
            parent=self.parent,
            opened_by=self.opened_by,
            status=self.shown_status.replace(since=clock.to_wall(self.shown_status.since)),
            steady_since=self.shown_status.since,
            subagents=[
                Subagent(id=each.id, title=each.title, since=clock.to_wall(each.since))
                for each in self.tracked.subagents
            ],
            background=[
                BackgroundCommand(id=each.id, title=each.title, since=clock.to_wall(each.since))
                for each in self.tracked.background
            ],
            shell=self.annotations.get("shell") if self.is_running else None,
            last_message=self.conversation.last_message,
            usage=self.conversation.usage,
            warning=warning if self.is_running else None,
            integration=self.annotations.get("tool_connection") if self.is_running else None,
            can_resume=self.can_resume,
            resume_problem=self.run.resume_problem,
            resume_problem_code=self.run.resume_problem_code if self.run.resume_problem else None,
            can_branch=self.can_fork,
            can_park=self.can_park,
            parked=self.run.is_parked and not self.is_running,
            lost=self.run.is_lost,
            follow_ups_stuck=self.annotations.get("follow_ups_stuck", False),
            stall=self.stall,
        )
