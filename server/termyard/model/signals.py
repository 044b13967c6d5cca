"""The few things that any source can tell us about a session. Each source is translated into these."""

import hashlib
from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from termyard.model.dialog import Dialog
from termyard.model.edits import Edit
from termyard.model.status import Question, RequestKind, Source, State


@dataclass(frozen=True)
class Started:
    """A new process runs in the terminal."""


@dataclass(frozen=True)
class Exited:
    is_failure: bool = False


@dataclass(frozen=True)
class AgentLeft:
    """The program that was speaking has gone, and the shell that ran it is still there."""


@dataclass(frozen=True)
class StateReported:
    """The program has stated its whole state, which replaces what we knew. `idle` in a turn is an interrupt."""

    state: State
    kind: RequestKind | None = None


@dataclass(frozen=True)
class Ready:
    """The agent has started up. A turn may already be under way."""


@dataclass(frozen=True)
class Prompted:
    """A turn has begun."""


@dataclass(frozen=True)
class Progressed:
    """The turn goes on. `resolves` is the key of a request that this step shows to be answered."""

    resolves: str | None = None


@dataclass(frozen=True)
class Finished:
    """The turn has come to `state`. While the terminal still says that it works, this only waits for that to end."""

    state: State


@dataclass(frozen=True)
class BackAtPrompt:
    """The prompt is back, and this source can't say how the turn ended."""


@dataclass(frozen=True)
class Asked:
    """A request has opened. Its `key` recognises it in later events, where the source gives one."""

    kind: RequestKind
    key: str | None = None
    _: KW_ONLY
    detail: str = ""  # The whole command, file or plan.
    edits: tuple[Edit, ...] = ()  # In place of `detail`. Their diff needs the disk, and comes as `Described`.
    is_partial: bool = False  # Some of the call was lost on its way here.
    notes: tuple[str, ...] = ()
    folder: str | None = None
    session_scope: str | None = None
    sign: str = ""  # What its dialog shows, where that is not `detail`.
    caller: str | None = None  # The subagent whose call it is.
    tool: str = ""  # As its dialog names it, for one that shows no more.
    questions: tuple[Question, ...] = ()
    is_answerable: bool = False
    outlasts_turn: bool = False  # Its own `Closed` always comes, so a turn that is done doesn't close it.
    # It may yet be settled with no dialog. So where the terminal reports, it only describes a request that opens there.
    is_tentative: bool = False

    @property
    def fingerprint(self) -> str:
        """Two calls can share a key, as two edits of one file do, but not this."""
        content = repr((self.detail, self.edits, self.notes, self.folder, self.questions))
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class DiffReady:
    """The edits of the request with this fingerprint come to this diff."""

    fingerprint: str
    diff: str


@dataclass(frozen=True)
class AttentionHinted:
    """The terminal says that it may need the user. Whether it does, and for what, only the screen shows."""


@dataclass(frozen=True)
class SubagentStarted:
    """A subagent runs. The signal's detail is its title."""

    key: str
    outlasts_turn: bool = False


@dataclass(frozen=True)
class Closed:
    """The request or subagent with this key is over, which says nothing about the turn."""

    key: str


@dataclass(frozen=True)
class DialogShown:
    """The screen has this dialog, or none."""

    dialog: Dialog | None


@dataclass(frozen=True)
class AnswerSent:
    """We sent an answer to a request, and the agent has not said what became of it."""

    request: str
    is_still_shown: bool


TurnFact = StateReported | Ready | Prompted | Progressed | Finished | BackAtPrompt
Fact = (
    Started
    | Exited
    | AgentLeft
    | TurnFact
    | Asked
    | DiffReady
    | AttentionHinted
    | SubagentStarted
    | Closed
    | DialogShown
    | AnswerSent
)


@dataclass(frozen=True)
class Signal:
    fact: Fact
    source: Source
    at: datetime
    detail: str = ""  # In the program's own words.
    turn: str | None = None
    # From a title that is known to look idle at times when the agent is not.
    is_unreliable: bool = False
