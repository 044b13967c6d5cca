"""What Termyard knows about one CLI family."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from termyard.model.choices import Mode
from termyard.model.signals import Fact

Arguments = tuple[str, ...]


class Capability(StrEnum):
    SHELL = "shell"
    HOOKS = "hooks"
    RESUME = "resume"
    PERMISSION_MODES = "permission_modes"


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


@dataclass(frozen=True)
class Hooks:
    # From the hook client's argv and the session's folder.
    attach: Callable[[Arguments, Path], Attachment]
    # From a native payload, and the event's name if it was sent beside it. Raises ValidationError.
    translate: Callable[[dict[str, Any], str | None], HookMeaning]


@dataclass(frozen=True, kw_only=True)
class Backend:
    id: str
    label: str
    color: str
    commands: tuple[str, ...]
    install_hint: str
    args: Arguments = ()
    # Runs the user's login shell, with `commands` as its stand-ins.
    is_shell: bool = False
    # What Shift+Enter types.
    newline: str | None = "\x1b\r"
    # Variables by which this CLI tells its children that they run inside it.
    session_markers: tuple[str, ...] = ()
    permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    model_args: Callable[[str], Arguments] | None = None
    effort_args: Callable[[str], Arguments] | None = None
    prompt_args: Callable[[str], Arguments] | None = None
    new_conversation_args: Callable[[str], Arguments] | None = None
    resume_args: Callable[[str], Arguments] | None = None
    hooks: Hooks | None = None

    @property
    def capabilities(self) -> list[Capability]:
        """Read from the code that is there, so that none can be claimed without it."""
        code = {
            Capability.SHELL: self.is_shell,
            Capability.HOOKS: self.hooks,
            Capability.RESUME: self.resume_args,
            Capability.PERMISSION_MODES: self.permission_args,
        }
        return [capability for capability, present in code.items() if present]
