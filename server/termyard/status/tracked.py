"""The reducer's state for one session. It is stored, so its field names must not change."""

from datetime import UTC, datetime
from typing import Self

from pydantic import Field

from termyard.model.base import Output
from termyard.model.edits import Edit
from termyard.model.signals import Signal
from termyard.model.status import BackgroundCommand, Request, Source, State, Status, Subagent

NEVER = datetime.fromtimestamp(0, UTC)
MAX_REASON_LENGTH = 500
# A status carries the first length of a request's detail. Up to the second can be fetched.
MAX_DETAIL_LENGTH, MAX_WHOLE_LENGTH = 4000, 100_000

# These are part of the terminal's stream, so they arrive promptly and in order.
IN_BAND = {Source.REPORT, Source.TITLE}
# These can arrive late and out of order.
OUT_OF_BAND = {Source.HOOK, Source.TRANSCRIPT}

DEFAULT_REASONS = {
    State.UNKNOWN: "No status has been reported",
    State.IDLE: "At its prompt",
    State.WORKING: "A turn is running",
    State.WAITING: "It has a question",
    State.BLOCKED: "It needs an answer",
    State.DONE: "The turn has finished",
    State.ERROR: "The turn has failed",
    State.EXITED: "The process has exited",
}


def truncate(text: str, length: int = MAX_REASON_LENGTH) -> str:
    """Shorten text, and replace lone surrogates, which can't be stored or sent."""
    return (text if len(text) <= length else f"{text[: length - 1]}…").encode(errors="replace").decode()


class Activity(Output):
    state: State = State.UNKNOWN
    source: Source = Source.PROCESS
    words: str = ""
    at: datetime = NEVER

    @classmethod
    def of(cls, state: State, signal: Signal) -> Self:
        return cls(state=state, source=signal.source, words=truncate(signal.detail), at=signal.at)


class TrackedRequest(Request):
    source: Source
    at: datetime
    key: str | None = None
    sign: str = ""
    """The text to look for in its dialog."""
    tool: str = ""
    caller: str | None = None
    dialog: str | None = None
    """The identity of its dialog, once seen on the screen."""
    outlasts_turn: bool = False
    fingerprint: str | None = None
    """The hash of its call. None if only the screen describes it."""
    edits: tuple[Edit, ...] = Field(default=(), exclude=True)
    """Kept until their diff is ready."""
    whole: str = Field(default="", exclude=True)
    """The untruncated detail. It is stored separately, since the record is rewritten at each change."""

    def detailed(self, text: str) -> Self:
        is_cut = len(text) > MAX_DETAIL_LENGTH
        return self.replace(
            detail=truncate(text, MAX_DETAIL_LENGTH),
            cut=is_cut,
            whole=truncate(text, MAX_WHOLE_LENGTH) if is_cut else "",
            too_long=self.too_long or len(text) > MAX_WHOLE_LENGTH,
        )

    def has_same_content(self, other: "TrackedRequest") -> bool:
        """Whether the user would see the same thing in both requests."""
        if self.fingerprint and other.fingerprint:
            return self.fingerprint == other.fingerprint
        return (self.whole or self.detail, self.notes) == (other.whole or other.detail, other.notes)

    def view(self) -> Request:
        return Request(**{name: getattr(self, name) for name in Request.model_fields})


class TrackedSubagent(Subagent):
    source: Source
    outlasts_turn: bool


class TrackedCommand(BackgroundCommand):
    source: Source


class TrackedStatus(Output):
    """A session's status, and the history needed to judge the next signal."""

    status: Status
    heard: frozenset[Source] = frozenset()

    activity: Activity = Activity()
    """The state to show when no request is open."""
    outcome: Activity | None = None
    """The turn's result, deferred while the terminal still reports working."""
    retry: Activity | None = None
    """The failed request that the turn is trying again."""
    terminal_is_busy: bool = False
    has_reported_no_dialog: bool = False
    """The last report showed no dialog, so the next one can't mean that one was answered."""
    hinted_at: datetime | None = None
    """When the terminal began hinting that it needs the user."""
    is_interrupted: bool = False
    turns: tuple[str, ...] = ()
    """The ids of recent turns, newest last."""
    turn_is_over: bool = False

    requests: tuple[TrackedRequest, ...] = ()
    foreseen: tuple[TrackedRequest, ...] = ()
    """Expected calls: the tentative requests of this turn and of running subagents."""
    subagents: tuple[TrackedSubagent, ...] = ()
    background: tuple[TrackedCommand, ...] = ()

    # These times are used to order late hooks and transcript records.
    started_at: datetime = NEVER
    prompted_at: datetime = NEVER
    told_at: datetime = NEVER
    """The time of the turn's newest hook or transcript record."""
    cleared_at: datetime = NEVER
    """When all requests were last closed."""
    closed_at: dict[str, datetime] = {}
    """When each request, subagent or background command was closed, by key."""

    @classmethod
    def initial(cls, at: datetime) -> Self:
        reason = DEFAULT_REASONS[State.UNKNOWN]
        return cls(status=Status(state=State.UNKNOWN, source=Source.PROCESS, reason=reason, since=at), started_at=at)

    @property
    def reports_a_dialog(self) -> bool:
        return Source.REPORT in self.heard and not self.has_reported_no_dialog

    def request(self, id: str) -> TrackedRequest | None:
        return next((request for request in self.requests if request.id == id), None)
