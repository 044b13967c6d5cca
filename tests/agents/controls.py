"""How a user, and the model, work one real CLI. Keys are tuples, and are typed one after the other."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.agents.steps import Say

ESC, ENTER, DOWN, RIGHT = "\x1b", "\r", "\x1b[B", "\x1b[C"
QUESTION = "Which colour should the lamp be?"
OPTIONS = [{"label": "Red", "description": "For port"}, {"label": "Blue", "description": "For show"}]


class Until(str):
    """Among keys: waits for this text, where the next key would otherwise choose the wrong option."""

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class Permission:
    # From a shell command: the call that runs it, once the user agrees.
    call: Callable
    # On the screen for as long as it asks.
    dialog: str
    approve: tuple
    deny: tuple
    # Which of "deny", "escape" and "inbox" refuse the command but let the model go on, to end in `done`.
    goes_on_after: tuple = ()


@dataclass(frozen=True, kw_only=True)
class Question:
    # Asks `QUESTION` with `OPTIONS`.
    call: object
    dialog: str
    choose_blue: tuple
    has_descriptions: bool = True
    # A command without which the model may not ask, and the text that shows it in force.
    needs: tuple | None = None


@dataclass(frozen=True, kw_only=True)
class Subagent:
    # From the subagent's prompt: the call that starts it.
    call: Callable
    # From a text: the subagent's last step.
    report: Callable = Say
    # Its parent's turn goes on, and ends, without it.
    is_background: bool = False


@dataclass(frozen=True, kw_only=True)
class Controls:
    # The options of a session in which it asks for permissions.
    launch: dict = field(default_factory=dict)
    permission: Permission | None = None
    question: Question | None = None
    subagent: Subagent | None = None
    interrupt: tuple = (ESC,)
    clear: str = "/clear"
    # In place of `RealCli.ready`, where that names the model, for the model in `RealCli.choices`.
    ready_on_chosen_model: str | None = None
    # It reports `idle` as soon as the user types after a turn.
    rests_on_typing: bool = False
    # Each scenario that the CLI itself rules out, with why.
    impossible: dict = field(default_factory=dict)
