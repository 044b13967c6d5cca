"""Operations that list the inbox and take a session out of it, and that read and answer a session's request."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from termyard.core.module import Module
from termyard.core.routing import BY_ID, LastKnown
from termyard.features.inbox.answers import AnswerSender, open_request
from termyard.features.inbox.request_details import RequestDetails
from termyard.features.input.sender import PromptSender
from termyard.features.links.consents import Consents
from termyard.model.base import IdRequest, Output
from termyard.model.errors import Conflict, Invalid, Problem
from termyard.model.status import Answer
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import Session, Sessions
from termyard.sessions.operations import all_sessions
from termyard.sessions.store import SessionStore

module = Module()


class SeenRequest(IdRequest):
    request: str = Field(max_length=100)
    """The id of the request that the user has seen."""


class RequestDetail(Output):
    detail: str


class AnswerRequest(SeenRequest, Answer):
    @model_validator(mode="after")
    def _require_an_answer(self) -> Self:
        if not (self.decision or self.answers):
            raise ValueError("give a `decision`, or `answers` to its questions")
        return self


def _is_in_inbox(session: Session) -> bool:
    return session.status.is_in_inbox or session.stall is not None


def _waiting_since(session: Session) -> datetime:
    return session.status.since


@module.operation(
    "inbox.list",
    route="GET /api/inbox",
    for_agents=False,
    machine=LastKnown(all_sessions, _is_in_inbox, _waiting_since),
)
async def list_inbox(sessions: SessionStore) -> Sessions:
    """List the sessions that have a request, are unread or have stalled. The longest wait comes first."""
    return Sessions(sessions=sorted(filter(_is_in_inbox, sessions.shown.values()), key=_waiting_since))


@module.operation("session.request", route="GET /api/sessions/{id}/requests/{request}", for_agents=False, machine=BY_ID)
async def read_request(
    sessions: SessionStore, consents: Consents, details: RequestDetails, request: SeenRequest
) -> RequestDetail:
    """Read the whole command, diff or plan of an open request. The session's status may have only the start."""
    record = sessions.get(request.id)
    if consent := consents.find_pending(record, request.request):
        return RequestDetail(detail=consent.detail)
    return RequestDetail(detail=await details.whole(record, open_request(record, request.request)))


@module.operation("session.answer", route="POST /api/sessions/{id}/answer", for_agents=False, machine=BY_ID)
async def answer_request(
    sessions: SessionStore,
    lifecycle: SessionLifecycle,
    answers: AnswerSender,
    sender: PromptSender,
    consents: Consents,
    request: AnswerRequest,
) -> Session:
    """Allow or deny a permission, or answer a question. If the request has closed, this fails and types nothing."""
    record = sessions.get(request.id)
    if consent := consents.find_pending(record, request.request):
        if request.for_session:
            raise Invalid("A consent is for one call, and can't be allowed for the session.")
        if request.decision == "allow":
            await consents.allow(record, consent)
        else:
            consents.deny(record, consent, request.reason)
        return record.view()
    async with lifecycle.locked(request.id) as record:
        unsent_reason = await answers.submit(record, request.request, request)
    if unsent_reason:
        try:
            # With these words first, the CLI can't take the reason for a command.
            await sender.submit(request.id, f"I denied your last tool call. {unsent_reason}")
        except Problem as problem:
            message = f"It was denied, but your reason was not delivered. {problem}"
            raise Conflict(message, code="reason_not_sent") from None
    return record.view()


@module.operation("session.seen", route="POST /api/sessions/{id}/seen", for_agents=False, machine=BY_ID)
async def mark_seen(sessions: SessionStore, consents: Consents, request: IdRequest) -> Session:
    """Clear a session's unread mark, on every device."""
    record = sessions.get(request.id)
    consents.mark_seen(record)
    sessions.mark_seen(record)
    return record.view()


@module.operation("session.dismiss", route="POST /api/sessions/{id}/dismiss", for_agents=False, machine=BY_ID)
async def dismiss_session(sessions: SessionStore, request: IdRequest) -> Session:
    """Leave a session stopped that was lost or could not be resumed. It leaves the inbox, and can still be resumed."""
    record = sessions.get(request.id)
    if record.is_running:
        raise Conflict("It is running. Only a session that has stopped can be left stopped.")
    sessions.mark_seen(record)
    sessions.dismiss(record)
    return record.view()
