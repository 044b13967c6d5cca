"""The steps that a test can script for the model: say something, call a tool, or fail.

A step with `finish` does not end until that event is set, which keeps the agent working.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Say:
    """The model replies with text."""

    text: str
    finish: threading.Event | None = None


@dataclass
class Call:
    """The model calls a tool."""

    tool: str
    # Or a function of what the turn's tools have returned so far.
    input: dict | Callable
    text: str = ""
    finish: threading.Event | None = None


@dataclass
class Fail:
    """The model's API returns an error."""

    status: int
    message: str
    finish: threading.Event | None = None


def hold(step):
    """Blocks until the step's `finish` is set, if it has one."""
    if step.finish:
        step.finish.wait()
