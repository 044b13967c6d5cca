"""What a user chooses for one launch."""

import re
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from termyard.model.base import Input

# Linux takes no single argument above 128 KiB.
MAX_ARGUMENT_BYTES = 120_000


def _fits_an_argument(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    if len(text.encode()) > MAX_ARGUMENT_BYTES:
        raise ValueError(f"must be at most {MAX_ARGUMENT_BYTES:,} bytes long")
    return text


Argument = Annotated[str, AfterValidator(_fits_an_argument)]
# No leading dash, so that a CLI can't take it for a flag.
NAME = r"[^-\s\x00][^\x00\r\n]{0,199}"
Name = Annotated[str, Field(pattern=f"^{NAME}$")]

# The CLI's own login, outside any account of ours.
DEFAULT_ACCOUNT = "default"


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


class Mode(StrEnum):
    MANUAL = "manual"
    ACCEPT_EDITS = "accept_edits"
    AUTO = "auto"
    PLAN = "plan"
    BYPASS = "bypass"


class ModeInForce(BaseModel, frozen=True):
    """How a CLI treats tool calls at one time. A CLI has more such states than we offer as modes."""

    # With a `name`, it is the loosest of our modes that permits no more. None is whatever the CLI starts in.
    mode: Mode | None = None
    # For a state that is none of our modes.
    name: str | None = None
    # What starts the CLI in this state, where the usual arguments of `mode` would not.
    args: tuple[str, ...] | None = None

    @property
    def choice(self) -> Mode | None:
        """The mode to choose for it, if there is one."""
        return None if self.name and self.args else self.mode


class ModelChoices(Input):
    model: Name | None = None
    effort: Name | None = None
    model_mode: Name | None = None
    service_tier: Name | None = None
    context_window: Name | None = None


class Choices(ModelChoices):
    """A choice that is left out passes no flag, and leaves it to the CLI."""

    permission_mode: Mode | None = None
    account: str | None = Field(default=None, max_length=200)
    """An id or a label, or `default` for the CLI's own login. Left out, it is the agent's active account."""

    @property
    def has_model_choice(self) -> bool:
        return any((self.model, self.effort, self.model_mode, self.service_tier, self.context_window))
