"""Which machine carries a call out. An id leads to its owner, and a list of everything comes from all of them."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from pydantic import BaseModel

from termyard.features.elsewhere import Call, Here, Message
from termyard.features.input.model import UNSURE
from termyard.features.machines.remote import Remote
from termyard.features.prompts.operations import PromptResults
from termyard.features.prompts.rounds import PromptResult
from termyard.features.sessions.conversation_operations import Failure, Resumed
from termyard.model.base import Json
from termyard.model.errors import Conflict, NotFound, Problem
from termyard.model.machines import LOCAL

# The nouns of operations that are the hub's own business.
NEVER_RELAYED = ("access", "device", "alert", "machine")
ID_FIELDS = ("id", "ids", "session", "sessions", "source", "target", "project", "around", "nodes")
# These are answered from what the machines last had, and so at once, and also for one that is offline.
REMEMBERED = {"session.list", "inbox.list", "canvas.list", "project.list", "link.list"}
# These ask each machine that is online, and go on without one that takes longer than this.
GATHERED = {
    "agent.list": 2,
    "checkout.list": 2,
    "followup.list": 2,
    "canvas.closed": 2,
    "session.search": 3,
    "session.resume_all": None,
}


class Router:
    def __init__(self, remotes: Mapping[str, Remote], owner_of: Callable[[str], str | None]) -> None:
        self._remotes = remotes
        self._owner_of = owner_of

    async def perform(self, call: Call, here: Here) -> BaseModel | None:
        id = call.operation.id
        if call.machine not in (None, LOCAL, *self._remotes):
            raise NotFound(f"There is no machine {call.machine!r}. There are: {', '.join((LOCAL, *self._remotes))}.")
        if call.caller.session or id.partition(".")[0] in NEVER_RELAYED:
            if call.machine not in (None, LOCAL):
                raise Conflict(f"This call of {id} can't go to another machine.", code="other_machine")
            return await here(call)
        call.validated()
        if call.machine is None:
            if id in REMEMBERED:
                return self._with_remembered(cast(BaseModel, await here(call)), is_inbox=id == "inbox.list")
            if id in GATHERED:
                return await self._gather(call, here)
            if id == "prompt.send":
                return await self._prompt_each(call, here)
        return await self._on(self._machine_for(call), call, here)

    def _machine_for(self, call: Call) -> str:
        machines = sorted(set(filter(None, (call.machine, *map(self._owner_of, _ids_in(call.fields))))))
        if len(machines) > 1:
            message = f"Links and nodes stay on one machine, and these are on {' and '.join(machines)}."
            raise Conflict(message, code="other_machine")
        return machines[0] if machines else LOCAL

    async def _on(self, machine: str, call: Call, here: Here) -> BaseModel | None:
        if machine == LOCAL:
            return await here(call)
        remote = self._remotes[machine]
        if call.operation.id == "session.get" and remote.view.state != "online":
            with suppress(KeyError):
                return remote.mirror.sessions[call.fields["id"]]
        result = await remote.perform(call)
        if call.operation.id == "canvas.closed":
            remote.mirror.closed.extend(each.id for each in cast(Any, result).closed)
        return result

    def _with_remembered(self, listing: BaseModel, *, is_inbox: bool) -> BaseModel:
        listing = joined(listing, [remote.mirror.state for remote in self._remotes.values()])
        if not is_inbox:
            return listing
        waiting = [each for each in cast(Any, listing).sessions if each.is_in_inbox]
        return listing.model_copy(update={"sessions": sorted(waiting, key=lambda each: each.status.since)})

    async def _gather(self, call: Call, here: Here) -> BaseModel:
        async def ask(machine: str) -> BaseModel | None:
            try:
                return await asyncio.wait_for(self._on(machine, call, here), GATHERED[call.operation.id])
            except (Problem, TimeoutError) as problem:
                if call.operation.id != "session.resume_all":
                    return None
                lost = [id for id, session in self._remotes[machine].mirror.sessions.items() if session.lost]
                return Resumed(resumed=[], failures=[Failure(session=id, message=str(problem)) for id in lost])

        own, *others = await asyncio.gather(here(call), *map(ask, self._remotes))
        result: Any = joined(cast(BaseModel, own), [each for each in others if each])
        if call.operation.id == "canvas.closed":
            result.closed.sort(key=lambda each: each.closed_at, reverse=True)
        if call.operation.id == "session.search":
            is_complete = all(each and cast(Any, each).is_complete for each in (own, *others))
            result = result.model_copy(update={"is_complete": is_complete})
        return cast(BaseModel, result)

    async def _prompt_each(self, call: Call, here: Here) -> PromptResults:
        owners = {session: self._owner_of(session) or LOCAL for session in call.fields["sessions"]}

        async def prompt(machine: str) -> list[PromptResult]:
            sessions = [session for session, owner in owners.items() if owner == machine]
            try:
                share = replace(call, fields=call.fields | {"sessions": sessions})
                return cast(PromptResults, await self._on(machine, share, here)).results
            except Problem as problem:
                failure = {"outcome": UNSURE if problem.code == UNSURE else "refused", "code": problem.code}
                return [PromptResult(session=each, message=str(problem), **cast(Json, failure)) for each in sessions]

        results = {
            each.session: each for some in await asyncio.gather(*map(prompt, {*owners.values()})) for each in some
        }
        return PromptResults(results=[results[session] for session in owners])


def joined(listing: Message, others: list[Any]) -> Message:
    """Each list in `listing`, followed by the lists of that name in the others."""
    lists = {name: value for name, value in listing if isinstance(value, list)}
    more = {
        name: [*own, *(each for other in others for each in getattr(other, name, ()))] for name, own in lists.items()
    }
    return listing.model_copy(update=more)


def _ids_in(fields: Json) -> Iterator[str]:
    for value in filter(None, map(fields.get, ID_FIELDS)):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(id := each.get("id") if isinstance(each, dict) else each, str):
                yield id
