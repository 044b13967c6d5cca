"""Asking the user whether an agent may make one call, and keeping the outcome for that agent."""

import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from termyard.features.sessions.consent import Consent
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.model.base import Input
from termyard.model.errors import Forbidden, NotFound, Problem, TooLarge
from termyard.status.tracked import truncate

MAX_PENDING, KEPT = 4, 16
# The user is shown all that they allow, and it travels with every change of the session.
MAX_DETAIL_LENGTH = 20_000


class ConsentNeeded(Exception):
    """Raised in an operation. If the user allows it, the operation is called again with `request`."""

    def __init__(self, asker: Record, request: Input, summary: str, detail: str) -> None:
        self.asker = asker
        self.request = request
        self.summary = summary
        self.detail = detail


class Consents:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._under_way: set[str] = set()

    async def ask(self, operation: str, need: ConsentNeeded) -> Problem:
        """Returns what the agent is to be told."""
        record, input = need.asker, need.request.model_dump(mode="json", exclude_none=True)
        pending = record.pending_consents
        consent = next((each for each in pending if (each.operation, each.input) == (operation, input)), None)
        if consent is None:
            if len(pending) >= MAX_PENDING:
                return Forbidden(f"The user has yet to answer {MAX_PENDING} requests of yours.", code="over_limit")
            if len(need.detail) > MAX_DETAIL_LENGTH:
                return TooLarge(
                    f"The user must read and allow this, so keep it under {MAX_DETAIL_LENGTH:,} characters."
                )
            consent = Consent(
                id=secrets.token_hex(6),
                summary=truncate(need.summary),
                detail=need.detail,
                operation=operation,
                input=input,
                asked_at=datetime.now(UTC),
            )
            settled = [each for each in record.run.consents if each.verdict != "pending"]
            record.run.consents = [*settled[-KEPT:], *pending, consent]
            await self._roster.commit(record)
        message = (
            f"The user has been asked in their inbox: {consent.summary}. If they allow it, it is done for you. "
            f"Do not call this again: `consent.wait` with the id {consent.id} gives the outcome."
        )
        return Forbidden(message, code="consent_pending")

    def get(self, session: str, id: str) -> Consent:
        if consent := next((each for each in self._roster.get(session).run.consents if each.id == id), None):
            return consent
        raise NotFound(f"You have no request for consent with the id {id!r}.")

    def is_settled(self, consent: Consent) -> bool:
        return consent.verdict != "pending" and consent.id not in self._under_way

    async def deny(self, record: Record, consent: Consent) -> None:
        consent.verdict, consent.input = "denied", {}
        await self._roster.commit(record)

    async def allow(self, record: Record, consent: Consent, call: Callable[[], Awaitable[dict[str, Any]]]) -> None:
        """It is stored as failed first, so that neither a second click nor a crash makes the call twice."""
        consent.verdict, consent.problem, consent.input = "failed", "It was allowed, but was cut short.", {}
        self._under_way.add(consent.id)
        try:
            await self._roster.commit(record)
            consent.result = await call()
            consent.verdict, consent.problem = "allowed", None
        except Problem as problem:
            consent.problem = str(problem)
            raise
        finally:
            self._under_way.discard(consent.id)
            self._roster.changed(record)
