"""A status, with what the reducer must remember to judge the next signal."""

from datetime import UTC, datetime
from typing import Self

from pydantic import Field

from termyard.model.base import Output
from termyard.model.edits import Edit
from termyard.model.signals import Signal
from termyard.model.status import Request, Source, State, Status, Subagent

NEVER = datetime.fromtimestamp(0, UTC)
MAX_REASON_LENGTH = 500
# A status carries this much of a request's detail. The rest is fetched, up to what anyone would read.
MAX_DETAIL_LENGTH, MAX_WHOLE_LENGTH = 4000, 100_000

# These are part of the terminal's stream, and so arrive in order and at once.
IN_BAND = {Source.REPORT, Source.TITLE}
# These can arrive after what they led to.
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
    """Fit to keep. JSON can spell half of a surrogate pair, which could be neither stored nor sent."""
    return (text if len(text) <= length else f"{text[: length - 1]}…").encode(errors="replace").decode()


class Immutable(Output):
    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Activity(Immutable):
    state: State = State.UNKNOWN
    source: Source = Source.PROCESS
    words: str = ""
    at: datetime = NEVER

    @classmethod
    def of(cls, state: State, signal: Signal) -> Self:
        return cls(state=state, source=signal.source, words=truncate(signal.detail), at=signal.at)


class TrackedRequest(Request, Immutable):
    source: Source
    at: datetime
    key: str | None = None
    sign: str = ""
    """What its dialog shows, as the CLI told us."""
    tool: str = ""
    caller: str | None = None
    dialog: str | None = None
    """The identity of its dialog, when the screen has opened it or described it."""
    outlasts_turn: bool = False
    fingerprint: str | None = None
    """Of the call that describes it. None when only the screen does."""
    edits: tuple[Edit, ...] = Field(default=(), exclude=True)
    """Until their diff is there."""
    whole: str = Field(default="", exclude=True)
    """A detail that is cut. It is stored apart, since the record is written anew at each change."""

    @property
    def can_allow(self) -> bool:
        return self.answerable and not self.too_long

    def detailed(self, text: str) -> Self:
        is_cut = len(text) > MAX_DETAIL_LENGTH
        return self.replace(
            detail=truncate(text, MAX_DETAIL_LENGTH),
            cut=is_cut,
            whole=truncate(text, MAX_WHOLE_LENGTH) if is_cut else "",
            too_long=self.too_long or len(text) > MAX_WHOLE_LENGTH,
        )

    def has_same_content(self, other: "TrackedRequest") -> bool:
        """Whether whoever has read this one would learn nothing from the other."""
        if self.fingerprint and other.fingerprint:
            return self.fingerprint == other.fingerprint
        return (self.whole or self.detail, self.notes) == (other.whole or other.detail, other.notes)

    def view(self) -> Request:
        return Request(**{name: getattr(self, name) for name in Request.model_fields})


class TrackedSubagent(Subagent, Immutable):
    source: Source
    outlasts_turn: bool


class TrackedStatus(Immutable):
    status: Status
    heard: frozenset[Source] = frozenset()

    activity: Activity = Activity()
    """What shows once no request is open."""
    outcome: Activity | None = None
    """How the turn has ended, kept until the terminal stops saying that it works."""
    terminal_is_busy: bool = False
    has_reported_no_dialog: bool = False
    """The terminal's last report was of no dialog, so its next one can't be the answer to one."""
    hinted_at: datetime | None = None
    """Since when the terminal says that it may need the user."""
    is_interrupted: bool = False
    turns: tuple[str, ...] = ()
    """The ids of recent turns, newest last."""
    turn_is_over: bool = False

    requests: tuple[TrackedRequest, ...] = ()
    foreseen: tuple[TrackedRequest, ...] = ()
    """The tentative requests of this turn, and of subagents that still run."""
    subagents: tuple[TrackedSubagent, ...] = ()

    # Hooks and transcripts travel apart from the terminal's stream. These times put a late one in its place.
    started_at: datetime = NEVER
    prompted_at: datetime = NEVER
    told_at: datetime = NEVER
    """Of the newest word about the turn from a hook or a transcript."""
    cleared_at: datetime = NEVER
    """When all requests were last closed."""
    closed_at: dict[str, datetime] = {}
    """By the key of a request or a subagent."""

    @classmethod
    def initial(cls, at: datetime) -> Self:
        reason = DEFAULT_REASONS[State.UNKNOWN]
        return cls(status=Status(state=State.UNKNOWN, source=Source.PROCESS, reason=reason, since=at), started_at=at)

    @property
    def reports_a_dialog(self) -> bool:
        return Source.REPORT in self.heard and not self.has_reported_no_dialog

    def request(self, id: str) -> TrackedRequest | None:
        return next((request for request in self.requests if request.id == id), None)
