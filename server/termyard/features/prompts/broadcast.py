"""Sends one prompt to several sessions. A repeated request, as after a lost reply, reaches none of them twice."""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from termyard.core.module import Call
from termyard.core.routing import MachineRouter, Routing, RunOn
from termyard.features.input.idempotency import IdempotencyStore
from termyard.features.input.outcomes import IN_DOUBT, UNSURE, Delivery, Sent
from termyard.features.input.prompt import Prompt
from termyard.features.input.sender import Options, PromptSender
from termyard.features.prompts.follow_ups import PromptText
from termyard.features.prompts.queues import QueueStore
from termyard.model.base import Input, Output
from termyard.model.errors import Problem
from termyard.model.machines import LOCAL
from termyard.sessions.store import SessionStore

MAX_RECIPIENTS = 100

Name = Annotated[str, Field(min_length=1, max_length=100)]


class BroadcastRequest(Input):
    sessions: list[Name] = Field(min_length=1, max_length=MAX_RECIPIENTS)
    text: PromptText
    when: Literal["now", "done"] = "now"
    """With `done`, it is queued as a follow-up."""
    shells: list[Name] = Field(default=[], max_length=MAX_RECIPIENTS)
    """The sessions in which it may run as a shell command."""
    clear: list[Name] = Field(default=[], max_length=MAX_RECIPIENTS)
    """The sessions in which an open view or a draft is cleared first."""
    key: Name | None = None
    """An idempotency key. A session that has had a prompt with this key is skipped."""


class PromptResult(Output):
    session: str
    outcome: Literal["sent", "queued", "refused", "unsure"]
    """Only `refused` means for certain that the session did not get it."""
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
            subset = {"sessions": [session for session, owner in owners.items() if owner == machine]}
            part = replace(call, fields=call.fields | subset, request=call.request.model_copy(update=subset))
            try:
                return list((await run_on(machine, part)).results)
            except Problem as problem:
                return [_failure(session, problem) for session in subset["sessions"]]

        subsets = await asyncio.gather(*map(send, set(owners.values())))
        results = {result.session: result for subset in subsets for result in subset}
        return PromptResults(results=[results[session] for session in owners])


@dataclass(eq=False)
class PromptBroadcast:
    _sessions: SessionStore
    _sender: PromptSender
    _idempotency: IdempotencyStore
    _queues: QueueStore

    async def send(self, request: BroadcastRequest) -> list[PromptResult]:
        results = (self._result(request, session) for session in dict.fromkeys(request.sessions))
        return await asyncio.shield(asyncio.gather(*results))

    async def _result(self, request: BroadcastRequest, session: str) -> PromptResult:
        try:
            sent = await self._deliver(request, session)
        except Problem as problem:
            return _failure(session, problem)
        return PromptResult(session=session, outcome="sent" if sent else "queued", **dict(sent or {}))

    async def _deliver(self, request: BroadcastRequest, session: str) -> Sent | None:
        """Send the prompt, or queue it and return None. Only the key is compared, so a retry may change the text."""
        key = request.key and f"round {request.key}"
        async with self._idempotency.submission(self._sessions.get(session), key) as submission:
            if entry := await submission.earlier():
                return Sent(delivery=entry.delivery) if entry.delivery else None
            if request.when == "now":
                options = Options(clear=session in request.clear, needs_agent=session not in request.shells)
                return await self._sender.deliver(session, Prompt(request.text), options, submission)
            async with submission.writing():
                await self._queues.add(session, request.text)
            await submission.complete(None)
            return None


def _failure(session: str, problem: Problem) -> PromptResult:
    if problem.code in IN_DOUBT:
        return PromptResult(session=session, outcome="unsure", code=UNSURE, message=str(problem))
    return PromptResult(session=session, outcome="refused", code=problem.code, message=str(problem))
