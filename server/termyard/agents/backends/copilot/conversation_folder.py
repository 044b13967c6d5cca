"""Reads the title and lock files beside a Copilot transcript. Blocking."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.status_sources import AgentEvent
from termyard.model.signals import StateReported
from termyard.model.status import State

# Only the first line of a YAML block is taken.
NAME = re.compile(
    r"^name: (?:[|>]\S*\n +(?P<plain>.*)|'(?P<single>.*)'|\"(?P<double>.*)\"|(?P<bare>.*))$", re.MULTILINE
)
MAX_WORKSPACE_LENGTH = 64 * 1024
# A new conversation's lock comes a little after its folder.
SETTLING_SECONDS = 3


class ConversationFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._named_at = 0.0
        self._lock: Path | None = None
        self._since = self._searched_at = time.time()

    def new_title(self) -> str | None:
        workspace = self._path / "workspace.yaml"
        with suppress(OSError), workspace.open(errors="replace") as file:
            if (changed_at := workspace.stat().st_mtime) == self._named_at:
                return None
            self._named_at = changed_at
            if found := NAME.search(file.read(MAX_WORKSPACE_LENGTH)):
                single = (found["single"] or "").replace("''", "'")
                double = re.sub(r'\\(["\\])', r"\1", found["double"] or "")
                return single or double or found["plain"] or found["bare"]
        return None

    def next_conversation(self) -> AgentEvent | None:
        """Find the next conversation after /clear or /new, which no hook names until its first prompt.

        A process locks each conversation that it opens, with a file named after the process.
        """
        if locks := sorted((each.stat().st_mtime, each) for each in self._path.glob("inuse.*.lock")):
            self._since, self._lock = max(self._since, locks[-1][0]), locks[-1][1]
        conversations = self._path.parent
        if not self._lock or (locks and conversations.stat().st_mtime + SETTLING_SECONDS < self._searched_at):
            return None
        self._searched_at = time.time()
        others = [(each.stat().st_mtime, each.parent) for each in conversations.glob(f"*/{self._lock.name}")]
        opened_at, newest = max(others, default=(0, self._path))
        if opened_at <= self._since or newest == self._path:
            return None
        at = datetime.fromtimestamp(opened_at, UTC)
        return AgentEvent(StateReported(State.IDLE), at=at, conversation_id=newest.name, is_cleared=True)
