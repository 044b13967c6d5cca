"""Identifies the caller, and defines the rights that an agent needs for a call. The user has every right."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from termyard.model.errors import Conflict, Forbidden


@dataclass(frozen=True)
class Caller:
    """Who is calling: the user or, if `session` is set, a program in that session's terminal."""

    session: str | None = None
    device: str | None = None  # The signed-in browser that the user calls from.
    tab: str | None = None  # The id that a browser tab gives itself. Each tab has its own undo history.
    has_consent: bool = False  # The user has allowed this one call.

    def require_session(self) -> str:
        if self.session is None:
            raise Conflict("Only a session can call that, with its own token.")
        return self.session


class Right(StrEnum):
    """What an agent may do with a session or another node."""

    READ = "read"
    WRITE = "write"
    CLOSE = "close"

    def on(self, *fields: str) -> "RightOn":
        """Require this right on each id in these fields of the input."""
        return RightOn(self, fields)


@dataclass(frozen=True)
class RightOn:
    right: Right
    fields: tuple[str, ...]

    def __call__(self, request: BaseModel) -> Iterable[tuple[Right, str]]:
        return ((self.right, id) for id in ids_in(request, self.fields))


# False is for the user alone, and True for any agent. A function returns the rights that an agent needs for an input.
AgentAccess = bool | Callable[[Any], Iterable[tuple[Right, str]]]

DENIAL_MESSAGES = {
    Right.READ: "You have no link to {}, or it has been closed. The user can drag a link from your node to it.",
    Right.WRITE: "You may only read {}. The user can allow more by editing the link.",
    Right.CLOSE: "You did not open {}, so you can't close, resize or rename it.",
}


class Permissions(ABC):
    """Looks up a caller's rights. The `links` module provides it."""

    @abstractmethod
    def rights(self, caller: Caller, target: str) -> list[Right]: ...

    def allows(self, caller: Caller, right: Right, target: str) -> bool:
        return right in self.rights(caller, target)

    def require(self, caller: Caller, right: Right, *targets: str) -> None:
        for target in targets:
            if not (rights := self.rights(caller, target)):
                raise Forbidden(DENIAL_MESSAGES[Right.READ].format(repr(target)), code="not_linked")
            if right not in rights:
                raise Forbidden(DENIAL_MESSAGES[right].format(repr(target)), code="not_allowed")


def ids_in(request: BaseModel, fields: Iterable[str]) -> Iterator[str]:
    """Yield the ids in these fields. A field can hold an id, a model that has an `id`, or a list of either."""
    for name in fields:
        value = getattr(request, name)
        for each in value if isinstance(value, list | tuple | set) else [value]:
            if isinstance(id := getattr(each, "id", each), str):
                yield id
