"""Operations on sessions as a whole."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import psutil
from pydantic import StringConstraints

from termyard.agents.registry import Registry
from termyard.features.core.module import Module
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import DEFAULT_COLS, DEFAULT_ROWS, Cols, LaunchRequest, Rows, Session
from termyard.features.sessions.roster import Roster
from termyard.model.base import Input, Output
from termyard.model.status import State
from termyard.status.bus import StatusBus

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

BUSY_STATES = {
    State.WORKING: "It is still working.",
    State.WAITING: "It is waiting for your answer.",
    State.BLOCKED: "It is waiting for your answer.",
}

module = Module("sessions")


class OpenRequest(LaunchRequest):
    revision: int | None = None
    """The agent's revision that these choices were made for. The launch is refused if it has another by now."""
    title: Title | None = None
    cols: Cols = DEFAULT_COLS
    rows: Rows = DEFAULT_ROWS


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


@module.operation("session.open", route="POST /api/sessions", status=201)
async def open_session(lifecycle: Lifecycle, request: OpenRequest) -> Session:
    """Start an agent or a shell in a new terminal on the canvas."""
    launch = replace(request.as_launch(), revision=request.revision)
    return (await lifecycle.open(launch, title=request.title, cols=request.cols, rows=request.rows)).view()


@module.operation("session.list", route="GET /api/sessions")
async def list_sessions(roster: Roster) -> Sessions:
    """List the sessions, oldest first."""
    return Sessions(sessions=list(roster.shown.values()))


@module.operation("session.get", route="GET /api/sessions/{id}")
async def get_session(roster: Roster, request: SessionRequest) -> Session:
    """Get one session."""
    return roster.get(request.id).view()


@module.operation("session.rename", route="PATCH /api/sessions/{id}")
async def rename_session(roster: Roster, request: RenameRequest) -> Session:
    """Give a session another title."""
    record = roster.get(request.id)
    record.title = request.title
    await roster.commit(record)
    return record.view()


@module.operation("session.close", route="DELETE /api/sessions/{id}")
async def close_session(lifecycle: Lifecycle, request: SessionRequest) -> None:
    """End a session's processes, and remove it."""
    await lifecycle.close(request.id)


@module.operation("session.restart", route="POST /api/sessions/{id}/restart")
async def restart_session(lifecycle: Lifecycle, request: SessionRequest) -> Session:
    """Start a session's program again. An agent that can resumes its conversation."""
    return (await lifecycle.restart(request.id)).view()


@module.operation("session.resize", route="POST /api/sessions/{id}/resize")
async def resize_session(lifecycle: Lifecycle, request: ResizeRequest) -> Session:
    """Resize a session's terminal, and with it its node."""
    return lifecycle.resize(request.id, request.cols, request.rows).view()


@module.operation("session.seen", route="POST /api/sessions/{id}/seen")
async def mark_seen(roster: Roster, bus: StatusBus, request: SessionRequest) -> Session:
    """Clear a session's unread mark, on every device."""
    record = roster.get(request.id)
    bus.mark_seen(record.id)
    return record.view()


@module.operation("session.activity", route="GET /api/sessions/{id}/activity")
async def get_activity(roster: Roster, registry: Registry, request: SessionRequest) -> Activity:
    """Say whether closing a session would cut something short."""
    record = roster.get(request.id)
    definition = registry.find(record.agent)
    is_shell = definition and definition.backend.is_shell
    reason = BUSY_STATES.get(record.status.state)
    if not reason and record.pid and record.status.state is not State.EXITED and is_shell:
        job = await asyncio.to_thread(_running_job, record.pid)
        reason = job and f"It is running {job}."
    return Activity(busy=reason is not None, reason=reason)


def _running_job(shell: int) -> str | None:
    with suppress(psutil.Error):
        return next((child.name() for child in psutil.Process(shell).children()), None)
    return None
