"""Tracks whether each agent has connected to Termyard's tools."""

from dataclasses import dataclass
from typing import Literal

from termyard.core.dispatcher import AgentCalled
from termyard.core.events import on
from termyard.model import clock
from termyard.model.status import State
from termyard.model.tools import ToolConnection
from termyard.sessions.events import ProcessLaunched
from termyard.sessions.poller import Poller
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import Annotations, SessionRecord
from termyard.store.database import Row

# An agent should have asked for the tools by then. Some CLIs start their MCP servers only with the first turn.
TIMEOUT_SECONDS = {State.WORKING: 45, State.DONE: 15, State.ERROR: 15}


class ToolConnectionRow(Row):
    # It is None if the agent was not given the tools.
    state: Literal["connecting", "connected", "cli-fallback", "needs-setup"] | None = None
    remedy: str | None = None


class ToolConnections(ProcessState[ToolConnectionRow]):
    row_type = ToolConnectionRow

    def initial(self, event: ProcessLaunched) -> ToolConnectionRow:
        planned = event.launch.tool_connection
        row = ToolConnectionRow.of(planned) if planned else ToolConnectionRow()
        # A resumed agent still knows of `ctl`, from its conversation's first prompt.
        knows_ctl = event.session.run.is_resumed and self.of(event.session).state in ("connected", "cli-fallback")
        if knows_ctl and row.state == "needs-setup":
            row.state = "cli-fallback"
        return row

    def annotations(self, row: ToolConnectionRow) -> Annotations:
        return {"tool_connection": row.to(ToolConnection) if row.state else None}

    @on(AgentCalled)
    def note_call(self, event: AgentCalled) -> None:
        if (record := self._sessions.find(event.session_id)) and self.of(record).state:
            with self.edit(record) as row:
                row.state, row.remedy = "connected", None


@dataclass(eq=False)
class ToolConnectionMonitor(Poller):
    """Notices an agent that was given the tools, and never asks for them."""

    _connections: ToolConnections

    def should_poll(self, record: SessionRecord) -> bool:
        return self._connections.of(record).state == "connecting" and record.status.state in TIMEOUT_SECONDS

    async def poll(self, record: SessionRecord) -> float | None:
        seconds = TIMEOUT_SECONDS[record.status.state] - clock.elapsed(record.status.since).total_seconds()
        if seconds > 0:
            return seconds
        advice = record.backend.mcp.remedy if record.backend.mcp else ""
        with self._connections.edit(record) as row:
            row.state, row.remedy = "needs-setup", f"It has not asked for Termyard's tools. {advice}".strip()
        return None
