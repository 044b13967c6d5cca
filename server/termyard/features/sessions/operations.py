"""Operations on sessions as a whole."""

import asyncio

from termyard.features.core.module import Caller, Module
from termyard.features.links.delegation import Delegation
from termyard.features.links.links import Links
from termyard.features.links.model import Right
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import (
    Cols,
    OpenRequest,
    Rows,
    Session,
    SessionChanged,
    SessionRemoved,
    Title,
)
from termyard.features.sessions.progress import running_job
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.model.base import Input, Output
from termyard.model.status import State

BUSY_STATES = {
    State.WORKING: "It is still working.",
    State.WAITING: "It is waiting for your answer.",
    State.BLOCKED: "It is waiting for your answer.",
}

module = Module(messages=[SessionChanged, SessionRemoved])


class SessionRequest(Input):
    id: str


class RenameRequest(SessionRequest):
    title: Title


class ResizeRequest(SessionRequest):
    cols: Cols
    rows: Rows


class Sessions(Output):
    sessions: list[Session]


class Activity(Output):
    busy: bool
    reason: str | None


@module.operation("session.open", route="POST /api/sessions", status=201, for_agents=True)
async def open_session(lifecycle: Lifecycle, delegation: Delegation, caller: Caller, request: OpenRequest) -> Session:
    """Start an agent or a shell in a new terminal on the canvas."""

    async def start(request: OpenRequest, opener: Record | None) -> Record:
        return await lifecycle.open(
            request.as_launch(),
            title=request.title,
            cols=request.cols,
            rows=request.rows,
            project=request.project,
            opener=opener,
        )

    return (await delegation.open(caller, request, start)).view()


@module.operation("session.list", route="GET /api/sessions")
async def list_sessions(roster: Roster) -> Sessions:
    """List the sessions, oldest first."""
    return Sessions(sessions=list(roster.shown.values()))


@module.operation("session.get", route="GET /api/sessions/{id}", for_agents=True)
async def get_session(roster: Roster, links: Links, caller: Caller, request: SessionRequest) -> Session:
    """Get a session's summary: its agent, folder and status, and the start of its last message."""
    links.require(caller, Right.READ, request.id)
    return roster.get(request.id).view()


@module.operation("session.rename", route="PATCH /api/sessions/{id}")
async def rename_session(roster: Roster, request: RenameRequest) -> Session:
    """Give a session another title. An agent that can be told it is told with its next turn."""
    record = roster.get(request.id)
    await roster.amend(record, title=request.title, plain_title=request.title, is_renamed=True, title_is_passed=False)
    return record.view()


@module.operation("session.close", route="DELETE /api/sessions/{id}", for_agents=True)
async def close_session(lifecycle: Lifecycle, links: Links, caller: Caller, request: SessionRequest) -> None:
    """End a session's processes, and remove it. The user can reopen it."""
    links.require(caller, Right.CLOSE, request.id)
    await lifecycle.close(request.id)


@module.operation("session.resize", route="POST /api/sessions/{id}/resize")
async def resize_session(lifecycle: Lifecycle, request: ResizeRequest) -> Session:
    """Resize a session's terminal, and with it its node."""
    return lifecycle.resize(request.id, request.cols, request.rows).view()


@module.operation("session.activity", route="GET /api/sessions/{id}/activity")
async def get_activity(roster: Roster, request: SessionRequest) -> Activity:
    """Say whether closing a session would cut something short."""
    record = roster.get(request.id)
    reason = BUSY_STATES.get(record.status.state)
    if not reason and (job := await asyncio.to_thread(running_job, record)):
        reason = f"It is running {job}."
    return Activity(busy=reason is not None, reason=reason)
