"""Operations on a session's status, and on what it asks."""

from typing import Self

from pydantic import Field, model_validator

from termyard.features.core.module import Caller, Module
from termyard.features.dispatcher import Dispatcher
from termyard.features.input.prompter import Prompter
from termyard.features.sessions.answers import Answers, open_request
from termyard.features.sessions.consent import Consent
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.model import Moment, Session
from termyard.features.sessions.operations import SessionRequest, Sessions
from termyard.features.sessions.record import Record
from termyard.features.sessions.request_details import RequestDetails
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.hooks import Declaration
from termyard.features.sessions.sources.witness import Witness
from termyard.model.base import Input, Output
from termyard.model.errors import Conflict, Invalid, Problem
from termyard.model.signals import StateReported
from termyard.model.status import Answer, Source, State
from termyard.status.bus import StatusBus

module = Module()


class SeenRequest(SessionRequest):
    request: str = Field(max_length=100)
    """The id of the request that the user has seen."""


class RequestDetail(Output):
    detail: str


class AnswerRequest(SeenRequest, Answer):
    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.decision or self.answers):
            raise ValueError("give a `decision`, or `answers` to its questions")
        return self


class StatusReport(Input, Declaration):
    pass


class Timeline(Output):
    timeline: list[Moment]


@module.operation("inbox.list", route="GET /api/inbox")
async def list_inbox(roster: Roster) -> Sessions:
    """List the sessions that ask something, are unread or have stuck follow-ups, longest wait first."""
    waiting = [each for each in roster.shown.values() if each.is_in_inbox]
    return Sessions(sessions=sorted(waiting, key=lambda each: each.status.since))


@module.operation("session.request", route="GET /api/sessions/{id}/requests/{request}")
async def read_request(roster: Roster, details: RequestDetails, request: SeenRequest) -> RequestDetail:
    """Read all of an open request's command, diff or plan, where its status has only the start."""
    record = roster.get(request.id)
    if consent := _consent(record, request.request):
        return RequestDetail(detail=consent.detail)
    return RequestDetail(detail=await details.whole(record, open_request(record, request.request)))


@module.operation("session.answer", route="POST /api/sessions/{id}/answer")
async def answer_request(
    roster: Roster,
    lifecycle: Lifecycle,
    answers: Answers,
    prompter: Prompter,
    dispatcher: Dispatcher,
    request: AnswerRequest,
) -> Session:
    """Allow or deny a permission, or answer a question. Refused, with nothing typed, once that request is closed."""
    record = roster.get(request.id)
    if consent := _consent(record, request.request):
        if request.for_session:
            raise Invalid("A consent is for one call, and can't be allowed for the session.")
        consent.problem = request.reason and f"The user said: {request.reason}"
        await dispatcher.decide(record, consent, allows=request.decision == "allow")
        return record.view()
    async with lifecycle.alone_with(request.id) as record:
        untold = await answers.give(record, request.request, request)
    if untold:
        try:
            # With these words first, no reason can be taken for a command.
            await prompter.submit(request.id, f"I denied your last tool call. {untold}")
        except Problem as problem:
            message = f"It was denied, but your reason was not delivered. {problem}"
            raise Conflict(message, code="reason_not_sent") from None
    return record.view()


@module.operation("session.seen", route="POST /api/sessions/{id}/seen")
async def mark_seen(roster: Roster, bus: StatusBus, request: SessionRequest) -> Session:
    """Clear a session's unread mark, on every device."""
    record = roster.get(request.id)
    for consent in record.pending_consents[:1]:
        consent.is_seen = True
        roster.changed(record)
    bus.mark_seen(record.id)
    return record.view()


@module.operation("session.clear_status", route="DELETE /api/sessions/{id}/status")
async def clear_status(roster: Roster, witness: Witness, request: SessionRequest) -> Session:
    """Set a wrong status aside, until the session's next signal."""
    record = roster.get(request.id)
    if not record.is_running:
        raise Conflict("The process has exited, and only a restart changes that.")
    state = State.UNKNOWN if record.speaking_backend.is_shell else State.IDLE
    witness.note(record, StateReported(state), Source.USER, "You cleared its status")
    return record.view()


@module.operation("status.report", route="POST /api/self/status", for_agents=True)
async def report_status(roster: Roster, witness: Witness, caller: Caller, request: StatusReport) -> None:
    """Set your own session's status, with a line for the user. `waiting` and `blocked` call for their attention."""
    witness.note(
        roster.get(caller.require_session()), StateReported(State(request.state)), Source.HOOK, request.message or ""
    )


@module.operation("session.timeline", route="GET /api/sessions/{id}/timeline")
async def get_timeline(roster: Roster, request: SessionRequest) -> Timeline:
    """List a session's recent changes of status, oldest first."""
    return Timeline(timeline=roster.get(request.id).timeline)


def _consent(record: Record, id: str) -> Consent | None:
    return next((each for each in record.pending_consents if each.id == id), None)
