"""Describes how a backend reads each source of status: hooks, transcripts, titles and the screen."""

import shlex
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from pathlib import Path

from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.forms import Form, FormDriver
from termyard.model.base import Json
from termyard.model.choices import ModeInForce
from termyard.model.dialog import Dialog
from termyard.model.signals import Fact, Finished
from termyard.model.status import Answer, Question, Source, State
from termyard.model.usage import Usage

# Every version of Termyard recognises its integration files by these words.
INTEGRATION_MARK = "Written by termyard integrate"


@dataclass(frozen=True)
class ModelReading:
    """What a CLI says of its model. Names and values are those that its launch flags take."""

    model: str | None = None
    # Other fields of `ModelChoices`, such as the effort. One that is left out is unknown.
    traits: Mapping[str, str | None] = field(default_factory=dict)
    # False for a model that the CLI may have picked by itself, as a fallback or for plan mode.
    is_selection: bool = True
    # The choices that the user has just made, which may name the model by an alias.
    chosen: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class AgentEvent:
    """What one hook, transcript record or title says. A field that is None is unchanged."""

    fact: Fact | None = None
    detail: str = ""
    _: KW_ONLY
    turn: str | None = None
    # A transcript record needs a time, or its fact counts as new each time that it is read.
    at: datetime | None = None
    # The fact counts only while there is no transcript, which is more accurate.
    is_fallback: bool = False

    # This is never a subagent's id.
    conversation_id: str | None = None
    # The conversation has been saved, and so can be resumed.
    has_history: bool = False
    # The user has cleared the conversation. Without `conversation_id`, the next has no id yet.
    is_cleared: bool = False
    # The conversation that we followed is a side chat or subagent of `conversation_id`.
    is_side_conversation: bool = False
    # A prompt that the CLI has accepted or queued, and that no hook of the user's can still block.
    prompt: str | None = None
    # The reason, possibly empty, why a hook blocked a prompt. `prompt` is then that prompt, if known.
    blocked: str | None = None
    title: str | None = None
    last_message: str | None = None
    usage: Usage | None = None
    # The user can change it in the CLI, and a restart must not undo that.
    permission_mode: ModeInForce | None = None
    model: ModelReading | None = None
    # The folder that the CLI works in. Only transcripts and `TranscriptSpec.read_process` give it.
    folder: str | None = None

    @property
    def resolves_prompt(self) -> bool:
        return self.prompt is not None or self.blocked is not None


def blocked_turn(prompt: str | None, reason: str, at: datetime | None = None) -> AgentEvent:
    """Return the event for a turn that a user's hook ended before the model got its prompt."""
    words = f"A hook has blocked the prompt: {reason}" if reason else "A hook has blocked the prompt"
    return AgentEvent(Finished(State.ERROR), words, at=at, prompt=prompt, blocked=reason)


@dataclass(frozen=True)
class HookContext:
    """What a backend needs to attach its hooks to one launch."""

    client: Arguments  # The hook client's argv. An event's name may follow it.
    folder: Path
    env: Mapping[str, str]  # The launch's environment.
    args: Arguments = ()  # The user's arguments, which come before ours.
    cwd: Path = Path()
    version: str | None = None

    def command(self, *more: str) -> str:
        """Return a shell command. `exec` makes the agent the client's parent, which reveals a nested agent."""
        return f"exec {shlex.join((*self.client, *more))}"


def integrated_command(backend: str) -> str:
    """Return the command of an installed hook, which does nothing outside our terminals."""
    return f'[ -x "$TERMYARD_HOOK" ] && exec "$TERMYARD_HOOK" {backend}; exit 0  # {INTEGRATION_MARK}'


@dataclass(frozen=True, kw_only=True)
class HookSpec:
    # Parses a payload, with the event's name if that was sent separately. Raises ValidationError.
    translate: Callable[[Json, str | None], AgentEvent]
    # None for a CLI that takes no hooks at launch.
    attach: Callable[[HookContext], Attachment] | None = None
    needs: Arguments = ()  # What the help must show.
    # Advice for when no hook arrives.
    remedy: str = ""
    # How long a fallback event waits for a transcript that is created only as the first turn ends.
    fallback_seconds: float = 0
    # The files for `termyard integrate`, by their path in the CLI's folder.
    integration: Mapping[str, str] = field(default_factory=dict)
    # Finds that folder, for a backend without `accounts`.
    find_folder: Callable[[Mapping[str, str]], Path] | None = None

    # Whether this request's hook may wait for an answer, given the sources heard so far. It may only if the dialog
    # shows meanwhile.
    can_wait: Callable[[Json, frozenset[Source]], bool] = lambda _payload, _heard: False
    # Whether only a waiting hook can deliver the answer.
    needs_waiting_hook: Callable[[Json], bool] = lambda _: False
    # Returns the waiting hook's output.
    answer: Callable[[Json, Answer], Json] | None = None
    # Returns the hook output that renames the conversation, if this event allows that.
    rename: Callable[[Json, str], Json | None] = lambda _payload, _title: None


class TranscriptReader:
    """Parses each record of one transcript once, in order. It runs in a thread, and may read the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, record: Json) -> Iterable[AgentEvent]:
        """Parse a record. If this raises, the record is skipped."""
        raise NotImplementedError

    def poll_other_files(self) -> Iterable[AgentEvent]:
        """Read what the CLI keeps in other files. This runs at each poll, so it must be cheap."""
        return ()


@dataclass(frozen=True)
class TranscriptSpec:
    # Maps a conversation's id to a glob for its JSONL file in the CLI's folder.
    pattern: Callable[[str], str]
    reader: type[TranscriptReader]
    # Takes the CLI's folder and the pid of a terminal's program, and reads what the CLI keeps about that process. This
    # finds the conversation without hooks. It runs in a thread at each poll.
    read_process: Callable[[Path, int], AgentEvent | None] | None = None
    # Finds the CLI's folder, for a backend without `accounts`.
    find_folder: Callable[[Mapping[str, str]], Path] | None = None


@dataclass(frozen=True)
class TitleSpec:
    # This also gets the titles of any program in a shell, so it must recognise only its CLI's.
    read: Callable[[str], AgentEvent | None]
    is_unreliable: bool = False  # It can look idle when the agent is not, so hooks overrule it.


@dataclass(frozen=True, kw_only=True)
class ScreenSpec:
    """How to read a CLI's screen."""

    find_dialog: Callable[[str], Dialog | None]
    # Needed for a CLI that doesn't report that it has started.
    is_ready: Callable[[str], bool] = lambda _: False
    # Whether it reports ready, but is still loading a resumed conversation.
    is_loading_history: Callable[[str], bool] = lambda _: False
    # Whether it is still working, despite hinting at a dialog.
    is_busy: Callable[[str], bool] = lambda _: False
    # Whether its dialog has certainly closed, for a CLI whose title can say "working" while one is open.
    has_left_dialog: Callable[[str], bool] | None = None
    # Whether it exited while restarting itself, because its conversation id now exists.
    has_id_conflict: Callable[[str], bool] = lambda _: False
    # A turn can stop at an unannounced dialog, so the screen is read during turns too.
    has_silent_dialogs: bool = False
    # Finds the line that says that a request to the model is being retried, as a `Retrying` event.
    find_retry: Callable[[str], AgentEvent | None] | None = None
    # For a CLI whose hooks tell of a retry, but not of its end. The result changes as the model answers.
    read_progress: Callable[[str], str | None] | None = None
    # For a CLI that shows its model nowhere else.
    read_model: Callable[[str], ModelReading | None] = lambda _: None
    # How long a new dialog ignores keys.
    key_delay_seconds: float = 0
    # These read and fill in a dialog that needs several keys. `type_reason` is used only if it has `reason_room`.
    read_form: Callable[[str], Form | None] = lambda _: None
    type_reason: Callable[[FormDriver, str], Awaitable[None]] | None = None
    type_answers: Callable[[FormDriver, Sequence[Question], Sequence[Sequence[str]]], Awaitable[None]] | None = None
