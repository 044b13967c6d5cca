"""Notices when an agent first calls Termyard's tools, and when one that was given them never does."""

from datetime import UTC, datetime

from termyard.features.core.module import Caller
from termyard.features.sessions.record import Record
from termyard.features.sessions.sources.poller import Poller
from termyard.model.status import State
from termyard.model.tools import ToolConnection

CONNECTED = ToolConnection(state="connected")
# By when it should have asked for them. Some CLIs start their MCP servers only with the first turn.
PATIENCE_SECONDS = {State.WORKING: 45, State.DONE: 15, State.ERROR: 15}


class Handovers(Poller):
    def note_contact(self, caller: Caller) -> None:
        record = self._roster.find(caller.session or "")
        if record and record.run.handover not in (None, CONNECTED):
            record.run.handover = CONNECTED
            self._roster.changed(record)

    def concerns(self, record: Record) -> bool:
        handover = record.run.handover
        return handover is not None and handover.state == "connecting" and record.status.state in PATIENCE_SECONDS

    async def look(self, record: Record) -> float | None:
        seconds = PATIENCE_SECONDS[record.status.state] - (datetime.now(UTC) - record.status.since).total_seconds()
        if seconds > 0:
            return seconds
        advice = record.backend.mcp.remedy if record.backend.mcp else ""
        remedy = f"It has not asked for Termyard's tools. {advice}".strip()
        record.run.handover = ToolConnection(state="needs-setup", remedy=remedy)
        self._roster.changed(record)
        return None
