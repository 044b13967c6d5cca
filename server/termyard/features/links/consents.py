"""Asks the user whether an agent may make one call. The question shows as a request of that agent's session."""

import secrets
from datetime import datetime
from typing import Literal

from termyard.core.dispatcher import Dispatcher
from termyard.core.module import Call
from termyard.core.permissions import Caller
from termyard.model import clock
from termyard.model.base import Input, Json
from termyard.model.errors import Forbidden, NotFound, Problem, TooLarge
from termyard.model.status import Request, RequestKind, Source, State, Status
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import Annotations, SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.tracked import truncate
from termyard.store.database import Database, Row

MAX_PENDING, MAX_DECIDED = 4, 16
# The user must see all that they allow, and this text is sent to tabs with every change of the session.
MAX_DETAIL_LENGTH = 20_000
ANSWER_LOST = "Termyard has lost the user's answer. Check whether it was done before you ask again."

Verdict = Literal["pending", "allowed", "denied", "failed"]


class Consent(Row):
    id: str
    summary: str
    detail: str
    operation: str
    input: Json
    asked_at: datetime
    is_seen: bool = False
    verdict: Verdict = "pending"
    result: Json | None = None
    problem: str | None = None


class ConsentsRow(Row):
    consents: list[Consent] = []

    @property
    def pending(self) -> list[Consent]:
        return [each for each in self.consents if each.verdict == "pending"]


class Consents(ProcessState[ConsentsRow]):
    row_type = ConsentsRow

    def __init__(self, database: Database, sessions: SessionStore, dispatcher: Dispatcher) -> None:
        super().__init__(database, sessions)
        self._database = database
        self._dispatcher = dispatcher
        self._running: set[str] = set()

    async def start(self) -> None:
        await super().start()
        for record in self._sessions if self._database.is_outdated else ():
            with self.edit(record) as row:
                for consent in row.pending:
                    consent.verdict, consent.problem, consent.input = "failed", ANSWER_LOST, {}

    async def ask(self, call: Call, request: Input, summary: str, detail: str) -> Problem:
        """Ask the user, and return the error for the agent. If they allow it, the call is made with `request`."""
        record = self._sessions.get(call.caller.require_session())
        operation, input = call.operation.id, request.model_dump(mode="json", exclude_none=True)
        pending = self.of(record).pending
        consent = next((each for each in pending if (each.operation, each.input) == (operation, input)), None)
        if consent is None:
            if len(pending) >= MAX_PENDING:
                return Forbidden(f"The user has yet to answer {MAX_PENDING} requests of yours.", code="over_limit")
            if len(detail) > MAX_DETAIL_LENGTH:
                return TooLarge(
                    f"The user must read and allow this, so keep it under {MAX_DETAIL_LENGTH:,} characters."
                )
            consent = Consent(
                id=secrets.token_hex(6),
                summary=truncate(summary),
                detail=detail,
                operation=operation,
                input=input,
                asked_at=clock.now(),
            )
            with self.edit(record) as row:
                decided = [each for each in row.consents if each.verdict != "pending"]
                row.consents = [*decided[-MAX_DECIDED:], *pending, consent]
            await self._database.flush()
        message = (
            f"The user has been asked in their inbox: {consent.summary}. If they allow it, it is done for you. "
            f"Do not call this again: `consent.wait` with the id {consent.id} gives the outcome."
        )
        return Forbidden(message, code="consent_pending")

    def get(self, session: str, id: str) -> Consent:
        if consent := next((each for each in self.of(self._sessions.get(session)).consents if each.id == id), None):
            return consent
        raise NotFound(f"You have no request for consent with the id {id!r}.")

    def find_pending(self, record: SessionRecord, id: str) -> Consent | None:
        return next((each for each in self.of(record).pending if each.id == id and record.is_running), None)

    def is_finished(self, consent: Consent) -> bool:
        return consent.verdict != "pending" and consent.id not in self._running

    def mark_seen(self, record: SessionRecord) -> None:
        with self.edit(record) as row:
            for consent in row.pending[:1]:
                consent.is_seen = True

    def deny(self, record: SessionRecord, consent: Consent, reason: str | None) -> None:
        with self.edit(record):
            consent.verdict, consent.problem, consent.input = "denied", reason and f"The user said: {reason}", {}

    async def allow(self, record: SessionRecord, consent: Consent) -> None:
        """Make the agent's call. It is stored as failed first, so that no second click or crash repeats it."""
        input = consent.input
        with self.edit(record):
            consent.verdict, consent.problem, consent.input = "failed", "It was allowed, but was interrupted.", {}
        self._running.add(consent.id)
        try:
            await self._database.flush()
            result = await self._dispatcher.call(Caller(session=record.id, has_consent=True), consent.operation, input)
            with self.edit(record):
                consent.verdict, consent.problem, consent.result = "allowed", None, result
        except Problem as problem:
            with self.edit(record):
                consent.problem = str(problem)
            raise
        finally:
            self._running.discard(consent.id)

    def annotations(self, row: ConsentsRow) -> Annotations:
        return {"consent": _as_status(row.pending[0]) if row.pending else None}


def _as_status(consent: Consent) -> Status:
    summary, kind = consent.summary, RequestKind.PERMISSION
    return Status(
        state=State.BLOCKED,
        source=Source.TOOL,
        reason=summary,
        since=consent.asked_at,
        unread=not consent.is_seen,
        request=Request(id=consent.id, kind=kind, summary=summary, detail=consent.detail, answerable=True),
    )
