"""Finds the sessions and presets that need an agent or an account, so that they can be named before it goes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from termyard.agents.registry import Registry
from termyard.core.events import Event, Events
from termyard.features.canvas.trash import Trash
from termyard.launch.accounts import Account
from termyard.model.base import IdRequest, Output
from termyard.model.errors import Conflict
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

MAX_NAMED = 20

Kind = Literal["running", "parked", "stopped", "closed", "preset", "draft"]


class Dependant(Output):
    kind: Kind
    """The state of a session, or `preset`, or `draft` for a task. A closed session is one that can be reopened."""
    id: str
    title: str
    can_resume: bool = False
    """It is a session with a conversation."""

    @property
    def is_put_aside(self) -> bool:
        """Whether the user keeps it to use later, and has not closed it."""
        return self.kind in ("preset", "draft") or (self.kind in ("parked", "stopped") and self.can_resume)


class Dependants(Output):
    dependants: list[Dependant]

    def refuse_deletion_of(self, subject: str) -> None:
        """Raise, and name them all, if one has been put aside."""
        if any(each.is_put_aside for each in self.dependants):
            names = [f"{each.title} ({each.kind})" for each in self.dependants]
            named = ", ".join([*names[:MAX_NAMED], *["…"] * (len(names) > MAX_NAMED)])
            raise Conflict(f"{subject} is needed by: {named}. Pass `force` to delete it anyway.", code="in_use")


class DeleteRequest(IdRequest):
    force: bool = False
    """Delete it even if a preset, a draft, or a parked or stopped conversation, needs it."""


@dataclass(frozen=True)
class DependantsSought(Event):
    """A feature that stores launch choices adds those of its entries that match."""

    # Takes an agent's name, and an account's id or label.
    matches: Callable[[str, str | None], bool]
    found: list[Dependant] = field(default_factory=list)


@dataclass(eq=False)
class DependantFinder:
    _sessions: SessionStore
    _trash: Trash
    _registry: Registry
    _events: Events

    async def of_agent(self, name: str) -> Dependants:
        wanted = self._registry.find(name)
        return await self._find(lambda agent, _: wanted is not None and self._registry.find(agent) is wanted)

    async def of_account(self, account: Account) -> Dependants:
        def matches(agent: str, name: str | None) -> bool:
            definition = self._registry.find(agent)
            is_label = (name or "").strip().casefold() == account.label.casefold()
            return name == account.id or bool(is_label and definition and definition.backend.id == account.backend)

        return await self._find(matches)

    async def _find(self, matches: Callable[[str, str | None], bool]) -> Dependants:
        sessions = [
            Dependant(kind=self._kind_of(each), id=each.id, title=each.title, can_resume=each.can_resume)
            for each in (*self._sessions, *self._trash.records)
            if matches(each.agent, each.account) and (each.is_running or not each.sign_in)
        ]
        await self._events.publish_and_wait(sought := DependantsSought(matches))
        return Dependants(dependants=[*sessions, *sought.found])

    def _kind_of(self, record: SessionRecord) -> Kind:
        if record not in self._sessions:
            return "closed"
        return "running" if record.is_running else "parked" if record.run.is_parked else "stopped"
