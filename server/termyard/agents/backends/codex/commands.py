"""The arguments of Codex's commands. Its hooks and dialogs show only the command, and its transcript has them all."""

import json
from collections import deque
from collections.abc import Iterator
from datetime import datetime

from termyard.agents.calls import notes_on
from termyard.agents.signs import Meaning
from termyard.model.base import Json
from termyard.model.signals import Asked, Closed
from termyard.model.status import RequestKind

# The hook tells of these, or they bear only on the output and on what the dialog offers.
KNOWN_ARGUMENTS = (
    *("cmd", "workdir", "sandbox_permissions", "justification"),
    *("prefix_rule", "tty", "yield_time_ms", "max_output_tokens"),
)
REMEMBERED_CALLS = 32


class Commands:
    """Foresees a request for each call with any other argument, such as a shell of its own, to add its notes."""

    def __init__(self) -> None:
        self._noted: deque[str] = deque(maxlen=REMEMBERED_CALLS)

    def read(self, item: Json, at: datetime) -> Iterator[Meaning]:
        match item:
            case {"type": "function_call", "name": "exec_command", "call_id": str(id)}:
                arguments = json.loads(item["arguments"])
                if notes := notes_on({name: each for name, each in arguments.items() if name not in KNOWN_ARGUMENTS}):
                    self._noted.append(id)
                    asked = Asked(
                        RequestKind.PERMISSION, id, sign=str(arguments["cmd"]), notes=notes, is_tentative=True
                    )
                    yield Meaning(asked, at=at)
            case {"type": "function_call_output", "call_id": str(id)} if id in self._noted:
                yield Meaning(Closed(id), at=at)
