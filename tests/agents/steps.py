"""What a test can have the model do."""

import threading
from dataclasses import dataclass


@dataclass
class Say:
    text: str
    # The reply stops before its end until this is set, which keeps the agent working.
    finish: threading.Event | None = None


@dataclass
class Call:
    tool: str
    input: dict
    text: str = ""


@dataclass
class Fail:
    status: int
    message: str
