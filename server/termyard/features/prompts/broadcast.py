"""One prompt to several sessions. A request that is repeated, as after a lost reply, reaches none of them twice."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from termyard.core.module import Call
from termyard.core.routing import MachineRouter, Routing, RunOn
from termyard.features.input.idempotency import IdempotencyStore
from termyard.features.input.model import IN_DOUBT, UNSURE, Delivery, Sent
from termyard.features.input.prompt import Prompt
from termyard.features.input.sender import Options, PromptSender
from termyard.features.prompts.model import PromptText
from termyard.features.prompts.queues import Queues
from termyard.model.base import Input, Output
from termyard.model.errors import Problem
from termyard.model.machines import LOCAL
from termyard.sessions.store import SessionStore

MAX_RECIPIENTS = 100

Name = Annotated[str, Field(min_length=1, max_length=100)]


class PromptRound(Input):
    sessions: list[Name] = Field(min_length=1, max_length=MAX_RECIPIENTS)
    text: PromptText
    when: Literal["now", "done"] = "now"
    """With `done`, it is queued as a follow-up."""
    shells: list[Name] = Field(default=[], max_length=MAX_RECIPIENTS)
    """Those of the sessions in which it may run as a shell command."""
    clear: list[Name] = Field(default=[], max_length=MAX_RECIPIENTS)
    """Those of the sessions in which an open view or a draft is cleared first."""
    key: Name | None = None
    """A session that has had a prompt with this key is passed over."""


class PromptResult(Output):
    session: str
    outcome: Literal["sent", "queued", "refused", "unsure"]
    """Only after `refused` is it certain that the session has not got it."""
    delivery: Delivery | None = None
    """With `sent`, as for `session.prompt`."""
    cleared: str | None = None
    code: str | None = None
    message: str | None = None


class PromptResults(Output):
    results: list[PromptResult]


class SplitByMachine(Routing):
    """Sends each machine the prompt for its own sessions, and puts the results back in order."""

    async def run(self, router: MachineRouter, call: Call, run_on: RunOn) -> Any:
        if call.machine or not router.machines:
            return await super().run(router, call, run_on)
        owners = dict.fromkeys(call.fields["sessions"], LOCAL) | router.owners(call.fields["sessions"])

        async def send(machine: str) -> list[PromptResult]:
            share = {"sessions": [session for session, owner in owners.items() if owner == machine]}
            part = replace(call, fields=call.fields | share, request=call.request.model_copy(update=share))
            try:
                return list((await run_on(machine, part)).results)
            except Problem as problem:
                return [_failure(session, problem) for session in share["sessions"]]

        shares = await asyncio.gather(*map(send, set(owners.values())))
        results = {result.session: result for share in shares for result in share}
        return PromptResults(results=[results[session] for session in owners])


class PromptBroadcast:
    def __init__(
        self, sessions: SessionStore, sender: PromptSender, receipts: IdempotencyStore, queues: Queues
    ) -> None:
        self._sessions = sessions
        self._sender = sender
        self._receipts = receipts
        self._queues = queues

    async def send(self, round: PromptRound) -> list[PromptResult]:
        results = (self._result(round, session) for session in dict.fromkeys(round.sessions))
        return await asyncio.shield(asyncio.gather(*results))

    async def _result(self, round: PromptRound, session: str) -> PromptResult:
        try:
            sent = await self._deliver(round, session)
        except Problem as problem:
            return _failure(session, problem)
        return PromptResult(session=session, outcome="sent" if sent else "queued", **dict(sent or {}))

    async def _deliver(self, round: PromptRound, session: str) -> Sent | None:
        """None if it was queued. The key alone counts, so that a retry may have other words or queue the rest."""
        async with self._receipts.attempt(self._sessions.get(session), round.key and f"round {round.key}") as attempt:
            if receipt := await attempt.earlier():
                return Sent(delivery=receipt.delivery) if receipt.delivery else None
            if round.when == "now":
                options = Options(clear=session in round.clear, needs_agent=session not in round.shells)
                return await self._sender.deliver(session, Prompt(round.text), options, attempt)
            async with attempt.writing():
                await self._queues.add(session, round.text)
            await attempt.complete(None)
            return None


def _failure(session: str, problem: Problem) -> PromptResult:
    if problem.code in IN_DOUBT:
        return PromptResult(session=session, outcome="unsure", code=UNSURE, message=str(problem))
    return PromptResult(session=session, outcome="refused", code=problem.code, message=str(problem))
