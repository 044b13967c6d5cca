"""Decides which machine runs a call. It has the rules that operations declare, and the interface to other machines."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from termyard.core.events import Event
from termyard.core.module import Call, HelloPart, Item, MachineRule
from termyard.core.permissions import ids_in
from termyard.core.tabs import Tab, TabMessage
from termyard.host.client import ViewSink
from termyard.model.base import Output
from termyard.model.errors import Conflict, Problem
from termyard.model.machines import LOCAL

# A function that runs a call on the named machine.
RunOn = Callable[[str, Call], Awaitable[Any]]


class Machine(Output):
    id: str
    """Its name in the config file."""
    ssh: str
    state: Literal["connecting", "online", "offline"]
    since: datetime
    reason: str | None = None
    """Why it is offline, with the message of ssh if there is one."""
    remedy: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class RemoteMessage(Event):
    """Another machine has sent a message for tabs, or its connection has changed."""

    message: Output


class TerminalStreams(Protocol):
    """The terminals of one machine. A view is the number of one stream."""

    def watch(self, terminal: str, sink: ViewSink) -> int: ...
    def unwatch(self, view: int) -> None: ...
    def write(self, view: int, data: bytes) -> None: ...
    def ack(self, view: int, count: int) -> None: ...


class RemoteStreams(TerminalStreams, Protocol):
    def resize(self, view: int, cols: int, rows: int) -> None: ...


class MachineRouter:
    """Reaches other machines. This base class knows none, and the `machines` module replaces it with a hub."""

    @property
    def machines(self) -> list[Machine]:
        return []

    def is_online(self, machine: str) -> bool:
        return machine == LOCAL or any(each.id == machine and each.state == "online" for each in self.machines)

    def owners(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the machine of each id that is known."""
        return {}

    def last_known(self, part: HelloPart[Item], machine: str | None = None) -> Mapping[str, Item]:
        """Return the cached items of one other machine, or of all of them."""
        return {}

    def streams(self, machine: str) -> RemoteStreams:
        raise NotImplementedError

    async def call(self, machine: str, call: Call) -> BaseModel | None:
        raise NotImplementedError

    def relay(self, machine: str, tab: Tab, message: TabMessage) -> None:
        raise NotImplementedError


class Routing(MachineRule):
    """The base of the rules. It runs a call on the machine that the caller names, or else on this one."""

    def choose(self, router: MachineRouter, request: BaseModel, named: str | None) -> str:
        ids = ids_in(request, request.model_fields_set.intersection(self.fields))
        machines = sorted({*router.owners(ids).values(), *filter(None, [named])})
        if len(machines) > 1:
            message = f"One call can't involve several machines, and this one involves {' and '.join(machines)}."
            raise Conflict(message, code="other_machine")
        return machines[0] if machines else LOCAL

    async def run(self, router: MachineRouter, call: Call, run_on: RunOn) -> Any:
        return await run_on(self.choose(router, call.request, call.machine), call)


class ThisMachine(Routing):
    """Never leaves this machine."""

    def choose(self, router: MachineRouter, request: BaseModel, named: str | None) -> str:
        if named not in (None, LOCAL):
            raise Conflict("This call can't go to another machine.", code="other_machine")
        return LOCAL


THIS_MACHINE, NAMED_MACHINE = ThisMachine(), Routing()


def machine_of(*fields: str) -> Routing:
    """Run on the machine that has the sessions, nodes, projects or other `hello` items that these fields name."""
    return Routing(fields=fields)


BY_ID = machine_of("id")


@dataclass(frozen=True, kw_only=True)
class AllMachines(Routing):
    """Runs on every machine unless the caller names one, and joins the lists in the results."""

    # A machine that takes longer is left out. With None, there is no limit.
    seconds: float | None = 2
    sort_key: Callable[[Any], Any] | None = None
    # Returns a substitute result for a machine that did not answer.
    if_missing: Callable[[MachineRouter, str, Exception], Output] | None = None
    # Later calls with the ids of the listed items go to the machine that listed them.
    lists_ids: bool = False

    async def run(self, router: MachineRouter, call: Call, run_on: RunOn) -> Any:
        if call.machine or not router.machines:
            return await super().run(router, call, run_on)

        async def ask(machine: str) -> Any:
            try:
                return await asyncio.wait_for(run_on(machine, call), self.seconds)
            except (Problem, TimeoutError) as error:
                return self.if_missing and self.if_missing(router, machine, error)

        own, *others = await asyncio.gather(run_on(LOCAL, call), *(ask(each.id) for each in router.machines))
        return _join(own, [each for each in others if each], self.sort_key)


@dataclass(frozen=True)
class LastKnown(Routing):
    """Adds the cached items of other machines to this machine's list, so it answers even while they are offline."""

    part: HelloPart[Any]
    where: Callable[[Any], bool] | None = None
    sort_key: Callable[[Any], Any] | None = None

    async def run(self, router: MachineRouter, call: Call, run_on: RunOn) -> Any:
        own = await super().run(router, call, run_on)
        if call.machine:
            return own
        items = [*getattr(own, self.part.name), *filter(self.where, router.last_known(self.part).values())]
        return own.model_copy(update={self.part.name: sorted(items, key=self.sort_key) if self.sort_key else items})


def _join(
    own: BaseModel | None, others: Sequence[BaseModel], sort_key: Callable[[Any], Any] | None
) -> BaseModel | None:
    """Concatenate the lists. A flag stays true only if it is true in every result."""
    joined: dict[str, Any] = {}
    for name, value in own or ():
        values = [value, *(getattr(each, name) for each in others)]
        if isinstance(value, list):
            items = [item for each in values for item in each]
            joined[name] = sorted(items, key=sort_key) if sort_key else items
        elif isinstance(value, bool):
            joined[name] = all(values)
    return own and own.model_copy(update=joined)
