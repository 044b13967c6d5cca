"""The inputs of the status reducer. Every status source is translated into these facts."""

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
    """The reporting program has exited, and the shell that ran it remains."""


@dataclass(frozen=True)
class StateReported:
    """The program has reported its whole state, which replaces ours. `idle` in a turn is an interrupt."""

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
    """The turn continues. `resolves` is the key of a request that this step proves answered."""

    resolves: str | None = None


@dataclass(frozen=True)
class Finished:
    """The turn has ended in `state`. This is deferred while the terminal still reports working."""

    state: State


@dataclass(frozen=True)
class BackAtPrompt:
    """The prompt is back, and this source can't say how the turn ended."""


@dataclass(frozen=True)
class Asked:
    """A request has opened. `key` identifies it in later events, if the source has one."""

    kind: RequestKind
    key: str | None = None
    _: KW_ONLY
    detail: str = ""  # The whole command, file or plan.
    edits: tuple[Edit, ...] = ()  # In place of `detail`. Their diff comes later, as `DiffReady`.
    is_partial: bool = False  # The call was truncated in transit.
    notes: tuple[str, ...] = ()
    folder: str | None = None
    session_scope: str | None = None
    sign: str = ""  # What its dialog shows, if that is not `detail`.
    caller: str | None = None  # The id of the calling subagent.
    tool: str = ""  # The tool's name in a dialog that shows no more.
    questions: tuple[Question, ...] = ()
    is_answerable: bool = False
    outlasts_turn: bool = False  # Only its own `Closed` closes it, not the end of the turn.
    # It may resolve with no dialog. If the terminal sends reports, it only describes a request that they open.
    is_tentative: bool = False

    @property
    def fingerprint(self) -> str:
        """Hash the content, since two calls can share a key, as two edits of one file do."""
        content = repr((self.detail, self.edits, self.notes, self.folder, self.questions))
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class DiffReady:
    """The diff of the request with this fingerprint has been computed."""

    fingerprint: str
    diff: str


@dataclass(frozen=True)
class AttentionHinted:
    """The terminal hints that it needs the user. Only the screen can confirm that."""


@dataclass(frozen=True)
class SubagentStarted:
    """A subagent runs. The signal's detail is its title."""

    key: str
    outlasts_turn: bool = False


@dataclass(frozen=True)
class BackgroundStarted:
    """A command runs in the background, and may outlast any number of turns. The signal's detail is its title."""

    key: str


@dataclass(frozen=True)
class Retrying:
    """A request to the model has failed, and will be tried again. The signal's detail says why."""

    attempt: int | None = None
    limit: int | None = None


@dataclass(frozen=True)
class RetryEnded:
    """The model is answering again."""


@dataclass(frozen=True)
class Closed:
    """The request, subagent or background command with this key has ended. The turn is unaffected."""

    key: str


@dataclass(frozen=True)
class DialogShown:
    """The screen has this dialog, or none."""

    dialog: Dialog | None


@dataclass(frozen=True)
class AnswerSent:
    """We sent an answer, and the agent has not confirmed it."""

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
    | BackgroundStarted
    | Retrying
    | RetryEnded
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
