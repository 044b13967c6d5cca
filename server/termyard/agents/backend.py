"""What Termyard knows about one CLI family. In a template of arguments, `{}` stands for the value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from termyard.agents.models import Listing, Model
from termyard.model.choices import Mode
from termyard.model.signals import Fact

Arguments = tuple[str, ...]


def fill(template: Arguments, value: str) -> Arguments:
    return tuple(argument.replace("{}", value) for argument in template)


class Capability(StrEnum):
    SHELL = "shell"
    PROMPT = "prompt"
    MODELS = "models"
    PERMISSION_MODES = "permission_modes"
    HOOKS = "hooks"
    RESUME = "resume"
    SIGN_IN = "sign_in"
    ACCOUNTS = "accounts"


@dataclass(frozen=True)
class Attachment:
    """What one launch adds to a command. Its files lie in the session's own folder."""

    args: Arguments = ()
    files: Mapping[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HookMeaning:
    fact: Fact | None = None
    detail: str = ""
    turn: str | None = None
    conversation_id: str | None = None
    # The event shows that the conversation has had a turn.
    has_history: bool = False


@dataclass(frozen=True)
class Hooks:
    needs: Arguments  # What `attach` passes, and the help must show.
    # From the hook client's argv and the session's folder.
    attach: Callable[[Arguments, Path], Attachment]
    # From a native payload, and the event's name if it was sent beside it. Raises ValidationError.
    translate: Callable[[dict[str, Any], str | None], HookMeaning]


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """How to ask the CLI for its models, with no prompt sent and none of the user's hooks run."""

    args: Arguments
    needs: Arguments  # What the help must show.
    # From its stdout. Raises ValueError.
    parse: Callable[[str], Listing]
    # For a CLI that serves requests: these go to its stdin, which stays open until its stdout holds every answer.
    requests: bytes = b""
    is_answered: Callable[[str], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class AccountLayout:
    """How the CLI is pointed at another config folder, and so at another login."""

    variable: str
    usual_folder: str  # What the variable stands for when it is not set, below the home folder.
    overriding: tuple[str, ...]  # Patterns of the variables that would beat the login.
    # Paths in the user's own folder. Shared ones are linked. Seeded ones are copied once, since a login writes to them.
    shared: tuple[str, ...] = ()
    seeded: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Backend:
    id: str
    label: str
    color: str
    commands: tuple[str, ...]
    install_hint: str
    aliases: tuple[str, ...] = ()
    # Other backends whose CLI runs under this id when its own is absent.
    stand_ins: tuple[str, ...] = ()
    # Whether tests/agents runs the real CLI.
    is_verified: bool = False
    # Runs the user's login shell, and `commands` only without one.
    is_shell: bool = False

    # What Shift+Enter types.
    newline: str | None = "\x1b\r"
    # Between a paste and the Enter that submits it.
    submit_seconds: float = 0
    # Variables by which this CLI tells its children that they run inside it.
    session_markers: tuple[str, ...] = ()
    # Patterns of the variables that make it bill an API key.
    key_variables: tuple[str, ...] = ()
    # Variables by which the user names a model.
    model_variables: tuple[str, ...] = ()

    help_args: Arguments = ("--help",)
    args: Arguments = ()
    permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    older_permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    # Flags that a user may put in `args`, and that would contradict a chosen mode or our own conversation.
    other_permission_flags: tuple[str, ...] = ()
    continue_flags: tuple[str, ...] = ()
    model_args: Arguments | None = None
    effort_args: Arguments | None = None
    tier_args: Arguments | None = None
    context_args: Arguments | None = None
    prompt_args: Arguments | None = None
    new_conversation_args: Arguments | None = None
    resume_args: Arguments | None = None
    # Empty for a CLI that is signed in to from inside.
    login_args: Arguments | None = None

    # For a model that no list describes.
    efforts: tuple[str, ...] = ()
    context_windows: tuple[str, ...] = ()
    fallback_models: tuple[Model, ...] = ()

    discovery: Discovery | None = None
    hooks: Hooks | None = None
    accounts: AccountLayout | None = None

    @property
    def capabilities(self) -> list[Capability]:
        """Read from the code that is there, so that none can be claimed without it."""
        code = {
            Capability.SHELL: self.is_shell,
            Capability.PROMPT: self.prompt_args,
            Capability.MODELS: self.model_args,
            Capability.PERMISSION_MODES: self.permission_args,
            Capability.HOOKS: self.hooks,
            Capability.RESUME: self.resume_args,
            Capability.SIGN_IN: self.login_args is not None,
            Capability.ACCOUNTS: self.accounts,
        }
        return [capability for capability, present in code.items() if present]


# For a custom agent without a base. Its status comes from OSC 7501, or from what it posts.
PLAIN = Backend(
    id="plain",
    label="Agent",
    color="#a1a1aa",
    commands=(),
    install_hint="Set `command` in the config file to its name or its full path.",
    prompt_args=("{}",),
)
