"""The keys and tool calls that drive one real CLI. The keys in a tuple are typed one after the other."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.agents.model_steps import Say

ESC, ENTER, DOWN, RIGHT, CTRL_C = "\x1b", "\r", "\x1b[B", "\x1b[C", "\x03"
QUESTION = "Which colour should the lamp be?"
OPTIONS = [{"label": "Red", "description": "For port"}, {"label": "Blue", "description": "For show"}]


class Until(str):
    """In a tuple of keys: wait for this text first, because the next key would otherwise choose the wrong option."""

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class Permission:
    # Takes a shell command, and returns the tool call that asks to run it.
    call: Callable
    # Text that is on the screen while the dialog is open.
    dialog: str
    approve: tuple
    deny: tuple
    # Which of "deny", "escape" and "inbox" refuse the command but let the turn continue and end in `done`.
    continues_after: tuple = ()


@dataclass(frozen=True, kw_only=True)
class Question:
    # Asks `QUESTION` with `OPTIONS`.
    call: object
    dialog: str
    choose_blue: tuple
    has_descriptions: bool = True
    # A command that must be run before the model may ask, and the text that confirms it.
    needs: tuple | None = None


@dataclass(frozen=True, kw_only=True)
class Subagent:
    # Takes the subagent's prompt, and returns the tool call that starts it.
    call: Callable
    # Takes a text, and returns the subagent's last step.
    report: Callable = Say
    # Whether the parent's turn continues and ends without waiting for it.
    is_background: bool = False
    # The launch options with which the CLI starts one without asking.
    launch: dict = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Controls:
    # The launch options that make the CLI ask for permissions.
    launch: dict = field(default_factory=dict)
    permission: Permission | None = None
    question: Question | None = None
    subagent: Subagent | None = None
    interrupt: tuple = (ESC,)
    # The key that dismisses a dialog.
    escape: str = ESC
    clear: str = "/clear"
    # Replaces `RealCli.ready` for the model in `RealCli.choices`, if that text names the model.
    ready_on_chosen_model: str | None = None
    # It reports `idle` as soon as the user types after a turn.
    goes_idle_on_typing: bool = False
    # The scenarios that the CLI can't run, each with the reason.
    impossible: dict = field(default_factory=dict)
