"""The API's models of what a shell runs."""

from datetime import datetime

from termyard.model.base import Output


class ShellCommand(Output):
    text: str | None
    """The command line, or else the program's name. Null if neither is known."""
    started_at: datetime


class EndedCommand(ShellCommand):
    ended_at: datetime
    exit_code: int | None
    """Null if the shell doesn't tell it."""
    is_interrupted: bool
    """The user ended or suspended it, so its exit code is no failure."""


class ShellStatus(Output):
    running: ShellCommand | None = None
    """Null at the prompt."""
    last: EndedCommand | None = None
