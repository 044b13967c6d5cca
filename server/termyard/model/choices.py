"""The model, permission mode and account that a user chooses for a launch."""

import re
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from termyard.model.base import Input

# Linux takes no single argument above 128 KiB.
MAX_ARGUMENT_BYTES = 120_000


def _check_argument(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    if len(text.encode()) > MAX_ARGUMENT_BYTES:
        raise ValueError(f"must be at most {MAX_ARGUMENT_BYTES:,} bytes long")
    return text


Argument = Annotated[str, AfterValidator(_check_argument)]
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
    """A CLI's current permission state, which need not be one of our modes."""

    # If `name` is set, this is the loosest mode that permits no more. None is the CLI's default.
    mode: Mode | None = None
    # The label of a state that is none of our modes.
    name: str | None = None
    # Arguments that restore this state, if those of `mode` would not.
    args: tuple[str, ...] | None = None

    @property
    def choice(self) -> Mode | None:
        """The mode that selects this state, if any."""
        return None if self.name and self.args else self.mode


class ModelChoices(Input):
    model: Name | None = None
    effort: Name | None = None
    model_mode: Name | None = None
    service_tier: Name | None = None
    context_window: Name | None = None


class Choices(ModelChoices):
    """The choices for a launch. An omitted one is left to the CLI."""

    permission_mode: Mode | None = None
    account: str | None = Field(default=None, max_length=200)
    """An id, a label, or `default` for the CLI's own login. Defaults to the agent's active account."""

    @property
    def has_model_choice(self) -> bool:
        return any((self.model, self.effort, self.model_mode, self.service_tier, self.context_window))
