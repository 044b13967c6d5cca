"""The signs that a CLI gives of itself, and how a backend reads each: hooks, transcripts, titles and the screen."""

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

# Every file of an integration holds these words, by which any version of Termyard knows it for its own.
INTEGRATION_MARK = "Written by termyard integrate"


@dataclass(frozen=True)
class AgentEvent:
    """What one hook event, transcript record or title tells. None is no news."""

    fact: Fact | None = None
    detail: str = ""
    _: KW_ONLY
    turn: str | None = None
    # When it happened. A transcript's record needs one, or its fact is taken for news each time that it is read.
    at: datetime | None = None
    # The fact counts only for a session whose transcript is not being read, since that tells it better.
    is_fallback: bool = False

    # Never that of a subagent.
    conversation_id: str | None = None
    # The conversation has been saved, and so can be resumed.
    has_history: bool = False
    # The user has cleared the conversation. Without `conversation_id`, the next has no id yet.
    is_cleared: bool = False
    # The conversation that we followed is only an aside of the one in `conversation_id`, as a side chat is.
    is_side_conversation: bool = False
    # A prompt that the CLI has taken, for a turn or for its queue. Not one that a hook of the user's may yet block.
    prompt: str | None = None
    # That such a hook has blocked a prompt: its reason, which may be empty. `prompt` is then that one, if it is known.
    blocked: str | None = None
    title: str | None = None
    last_message: str | None = None
    usage: Usage | None = None
    # The user can change it in the CLI, and a restart must not undo that.
    permission_mode: ModeInForce | None = None

    @property
    def resolves_prompt(self) -> bool:
        return self.prompt is not None or self.blocked is not None


def blocked_turn(prompt: str, reason: str, at: datetime | None = None) -> AgentEvent:
    """For a turn that a hook of the user's has ended before the model got its prompt."""
    words = f"A hook has blocked the prompt: {reason}" if reason else "A hook has blocked the prompt"
    return AgentEvent(Finished(State.ERROR), words, at=at, prompt=prompt, blocked=reason)


@dataclass(frozen=True)
class HookContext:
    """What a backend needs to attach its hooks to one launch."""

    client: Arguments  # The hook client's argv. An event's name may follow it.
    folder: Path
    env: Mapping[str, str]  # The launch's own.
    args: Arguments = ()  # The user's own, which come before ours.

    def command(self, *more: str) -> str:
        """For a shell. By `exec` the agent becomes the client's parent, which tells a nested agent from ours."""
        return f"exec {shlex.join((*self.client, *more))}"


def integrated_command(backend: str) -> str:
    """For a hook that runs in all of the user's sessions, and so must do nothing outside our terminals."""
    return f'[ -x "$TERMYARD_HOOK" ] && exec "$TERMYARD_HOOK" {backend}; exit 0  # {INTEGRATION_MARK}'


@dataclass(frozen=True, kw_only=True)
class HookSpec:
    # From a native payload, and the event's name if it was sent beside it. Raises ValidationError.
    translate: Callable[[Json, str | None], AgentEvent]
    # None for a CLI that takes no hooks at launch.
    attach: Callable[[HookContext], Attachment] | None = None
    needs: Arguments = ()  # What the help must show.
    # Flags that the user may pass, and whose value ours would replace. Then ours are left out.
    conflicting_flags: tuple[str, ...] = ()
    # What to do when they stay silent.
    remedy: str = ""
    # For a CLI that creates its transcript only as the first turn ends: how long a stand-in waits for that.
    fallback_seconds: float = 0
    # For `termyard integrate`: files that are wholly ours, by their path below the CLI's own folder.
    integration: Mapping[str, str] = field(default_factory=dict)
    # That folder, from the environment, for a backend without `accounts`.
    find_folder: Callable[[Mapping[str, str]], Path] | None = None

    # Whether the hook of this request may wait for an answer, which it may only if the dialog shows meanwhile.
    # It is also told which sources the agent has been heard from.
    can_wait: Callable[[Json, frozenset[Source]], bool] = lambda _payload, _heard: False
    # Whether only that hook could take the answer, so that there is none to give unless it waits.
    needs_waiting_hook: Callable[[Json], bool] = lambda _: False
    # What that hook then prints.
    answer: Callable[[Json, Answer], Json] | None = None
    # What the hook of this event prints to rename the conversation, if it can.
    rename: Callable[[Json, str], Json | None] = lambda _payload, _title: None


class TranscriptReader:
    """Is given each record of one transcript once, in order. It runs in a thread, and may read the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, record: Json) -> Iterable[AgentEvent]:
        """May raise on a record of a shape that it doesn't expect, which is then skipped."""
        raise NotImplementedError

    def poll_other_files(self) -> Iterable[AgentEvent]:
        """For what the CLI keeps in other files. It is called at each poll, so it must be cheap."""
        return ()


@dataclass(frozen=True)
class TranscriptSpec:
    # From a conversation's id: a glob for its file of JSON lines, below the CLI's own folder.
    pattern: Callable[[str], str]
    reader: type[TranscriptReader]


@dataclass(frozen=True)
class TitleSpec:
    # It is also given the titles of any program in a shell, so it must know its CLI's from all others.
    read: Callable[[str], AgentEvent | None]
    is_unreliable: bool = False  # It can look idle when the agent is not, so hooks overrule it.


@dataclass(frozen=True, kw_only=True)
class ScreenSpec:
    """The screen is read while a CLI starts, and while a request is open."""

    find_dialog: Callable[[str], Dialog | None]
    # For a CLI that doesn't say when it has started.
    is_ready: Callable[[str], bool] = lambda _: False
    # That it is resuming, and has yet to load its conversation, although it says that it is ready.
    is_loading_history: Callable[[str], bool] = lambda _: False
    # That it works on, although it has hinted at a dialog.
    is_busy: Callable[[str], bool] = lambda _: False
    # That it has exited while it restarted itself, because its conversation exists by now.
    has_id_conflict: Callable[[str], bool] = lambda _: False
    # A turn can stop at a dialog of which it gives no other sign, so the screen is read in turns too.
    has_silent_dialogs: bool = False
    # For how long a new dialog ignores keys.
    key_delay_seconds: float = 0
    # For an answer of several keys: the state of a dialog, and the ways to give a denial's reason and to answer
    # questions there. The reason is asked for only at a dialog that `takes_reason`.
    read_form: Callable[[str], Form | None] = lambda _: None
    type_reason: Callable[[FormDriver, str], Awaitable[None]] | None = None
    type_answers: Callable[[FormDriver, Sequence[Question], Sequence[Sequence[str]]], Awaitable[None]] | None = None
