"""Operations that read or set a session's status."""

from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.routing import BY_ID, THIS_MACHINE
from termyard.features.status.agent_events import SourceRow
from termyard.features.status.hooks import DeclaredStatus
from termyard.features.status.models import ModelRow
from termyard.features.status.modes import ModeWatch
from termyard.features.status.retries import RetryWatch
from termyard.features.status.screens import ScreenWatch
from termyard.features.status.terminal_events import TerminalEvents
from termyard.model import clock
from termyard.model.base import IdRequest, Input, Output
from termyard.model.errors import Conflict
from termyard.model.signals import StateReported
from termyard.model.status import Source, State
from termyard.sessions.model import Session, StatusChange
from termyard.sessions.store import SessionStore

module = Module(
    services=[ScreenWatch, ModeWatch, RetryWatch, TerminalEvents],
    tables={"status_sources": SourceRow, "models_in_force": ModelRow},
)


class StatusReport(Input, DeclaredStatus):
    pass


class Timeline(Output):
    timeline: list[StatusChange]


@module.operation("session.clear_status", route="DELETE /api/sessions/{id}/status", for_agents=False, machine=BY_ID)
async def clear_status(sessions: SessionStore, request: IdRequest) -> Session:
    """Clear a status that is wrong. The session's next signal sets a new one."""
    record = sessions.get(request.id)
    if not record.is_running:
        raise Conflict("The process has exited. Only a restart changes that status.")
    state = State.UNKNOWN if record.active_backend.is_shell else State.IDLE
    sessions.report(record, StateReported(state), Source.USER, "You cleared its status")
    return record.view()


@module.operation("status.report", route="POST /api/self/status", for_agents=True, machine=THIS_MACHINE)
async def report_status(sessions: SessionStore, caller: Caller, request: StatusReport) -> None:
    """Set your own session's status, with a line for the user. `waiting` and `blocked` ask for their attention."""
    record = sessions.get(caller.require_session())
    sessions.report(record, StateReported(State(request.state)), Source.HOOK, request.message or "")


@module.operation("session.timeline", route="GET /api/sessions/{id}/timeline", for_agents=False, machine=BY_ID)
async def get_timeline(sessions: SessionStore, request: IdRequest) -> Timeline:
    """List a session's recent changes of status, oldest first."""
    return Timeline(timeline=[each.replace(at=clock.to_wall(each.at)) for each in sessions.get(request.id).timeline])
