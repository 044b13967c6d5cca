"""Operations that list, rename, resize and close sessions."""

import asyncio
from typing import Any

from termyard.core.events import Events
from termyard.core.module import Call, Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import BY_ID, LastKnown, MachineRouter, Routing, RunOn
from termyard.model.base import IdRequest, Output
from termyard.model.status import State
from termyard.sessions.events import Naming, SessionRenamed
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import Cols, Rows, Session, SessionMessage, SessionRemovedMessage, Sessions, Title
from termyard.sessions.rows import SessionRow
from termyard.sessions.store import SessionStore
from termyard.sessions.stored_clock import ClockRow, StoredClock

BUSY_STATES = {
    State.WORKING: "It is still working.",
    State.WAITING: "It is waiting for your answer.",
    State.BLOCKED: "It is waiting for your answer.",
}

module = Module(services=[StoredClock], tables={"sessions": SessionRow, "clock": ClockRow})


class RenameRequest(IdRequest):
    title: Title


class ResizeRequest(IdRequest):
    cols: Cols
    rows: Rows


class Activity(Output):
    busy: bool
    reason: str | None


class LastKnownIfOffline(Routing):
    """Asks the session's machine, or returns the cached session while that machine is offline."""

    async def run(self, router: MachineRouter, call: Call, run_on: RunOn) -> Any:
        machine = self.choose(router, call.request, call.machine)
        last = None if router.is_online(machine) else router.last_known(all_sessions, machine).get(call.fields["id"])
        return last or await run_on(machine, call)


@module.hello("sessions", changed=SessionMessage, removed=SessionRemovedMessage)
def all_sessions(sessions: SessionStore) -> list[Session]:
    return list(sessions.shown.values())


@module.operation("session.list", route="GET /api/sessions", for_agents=False, machine=LastKnown(all_sessions))
async def list_sessions(sessions: SessionStore) -> Sessions:
    """List the sessions, oldest first."""
    return Sessions(sessions=list(sessions.shown.values()))


@module.operation(
    "session.get",
    route="GET /api/sessions/{id}",
    for_agents=Right.READ.on("id"),
    machine=LastKnownIfOffline(fields=("id",)),
)
async def get_session(sessions: SessionStore, request: IdRequest) -> Session:
    """Get a session's summary: its agent, folder and status, and the start of its last message."""
    return sessions.get(request.id).view()


@module.operation("session.rename", route="PATCH /api/sessions/{id}", for_agents=False, machine=BY_ID)
async def rename_session(sessions: SessionStore, events: Events, caller: Caller, request: RenameRequest) -> Session:
    """Rename a session. An agent that can take a title gets it with its next turn."""
    before = Naming.of(record := sessions.get(request.id))
    await sessions.rename(record, Naming(request.title, plain_title=request.title, is_renamed=True))
    events.publish(SessionRenamed(record, caller, before))
    return record.view()


@module.operation("session.close", route="DELETE /api/sessions/{id}", for_agents=Right.CLOSE.on("id"), machine=BY_ID)
async def close_session(lifecycle: SessionLifecycle, request: IdRequest) -> None:
    """End a session's processes, and remove it. The user can reopen it."""
    await lifecycle.close(request.id)


@module.operation("session.resize", route="POST /api/sessions/{id}/resize", for_agents=False, machine=BY_ID)
async def resize_session(lifecycle: SessionLifecycle, request: ResizeRequest) -> Session:
    """Resize a session's terminal and its node."""
    return lifecycle.set_own_size(request.id, request.cols, request.rows).view()


@module.operation("session.activity", route="GET /api/sessions/{id}/activity", for_agents=False, machine=BY_ID)
async def get_activity(sessions: SessionStore, request: IdRequest) -> Activity:
    """Say whether closing a session would interrupt something."""
    record = sessions.get(request.id)
    reason = BUSY_STATES.get(record.status.state) or record.describe_background()
    if not reason and (job := await asyncio.to_thread(record.running_job)):
        reason = f"It is running {job}."
    return Activity(busy=reason is not None, reason=reason)
