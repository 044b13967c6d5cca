"""Caches another machine's sessions, nodes and other lists on the hub, and maps their ids."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from termyard.core.module import HelloPart, message_of, payload_field
from termyard.features.projects import HOME, Project
from termyard.model.base import Output
from termyard.sessions.model import Session

Value = TypeVar("Value")

MAX_OTHER_IDS = 1000


def home_on(machine: str) -> str:
    """Return the hub's id for a machine's home project. All other ids are random, and need no mapping."""
    return f"{machine}:{HOME}"


def to_hub_ids(value: Value, machine: str) -> Value:
    """Rewrite a machine's value for the hub. Only models' fields change, so a user's own dictionaries are safe."""
    if isinstance(value, list):
        return cast(Value, [to_hub_ids(each, machine) for each in value])
    if not isinstance(value, BaseModel):
        return value
    changes: dict[str, Any] = {
        name: to_hub_ids(each, machine) for name, each in value if isinstance(each, BaseModel | list) and each
    }
    if "machine" in type(value).model_fields:
        changes["machine"] = machine
    if getattr(value, key := "id" if isinstance(value, Project) else "project", None) == HOME:
        changes[key] = home_on(machine)
    return cast(Value, value.model_copy(update=changes))


def to_hub_time(value: Value, lag: timedelta) -> Value:
    """Add a machine's clock's lag to the times of the sessions in a value, so that all machines' waits sort rightly."""
    if not lag or not isinstance(value, BaseModel | list):
        return value
    if isinstance(value, list):
        return cast(Value, [to_hub_time(each, lag) for each in value])
    if isinstance(value, Session):
        return cast(Value, _shifted(value, lag))
    changes = {name: to_hub_time(each, lag) for name, each in value if name in ("session", "sessions")}
    return cast(Value, value.model_copy(update=changes))


def _shifted(value: object, lag: timedelta) -> object:
    """Shift each time in a value, except `steady_since`, which identifies a status."""
    match value:
        case datetime():
            return value + lag
        case list():
            return [_shifted(each, lag) for each in value]
        case BaseModel():
            shown = {name: _shifted(each, lag) for name, each in value if name != "steady_since"}
            return value.model_copy(update=shown)
    return value


def to_machine_ids(fields: dict[str, Any], machine: str) -> dict[str, Any]:
    return fields | {key: HOME for key in ("id", "project") if fields.get(key) == home_on(machine)}


class Mirror:
    """A copy of the lists in a machine's `hello`. It answers for that machine while it is offline."""

    def __init__(self, parts: Sequence[HelloPart[Any]]) -> None:
        self._parts = parts
        # The items by the name of their part, and then by their id.
        self.items: dict[str, dict[str, Any]] = {part.name: {} for part in parts}
        # The ids of other things on the machine, such as closed nodes that it can reopen.
        self.other_ids: deque[str] = deque(maxlen=MAX_OTHER_IDS)

    def changes_to(self, hello: BaseModel) -> Iterator[Output]:
        """Yield the messages that would bring the copy up to date."""
        for part in self._parts:
            old, new = self.items[part.name], getattr(hello, part.name)
            if part.replaced:
                yield message_of(part.replaced, new)
            elif part.changed and part.removed:
                yield from (message_of(part.removed, id) for id in old.keys() - {item.id for item in new})
                yield from (message_of(part.changed, item) for item in new if item != old.get(item.id))

    def apply(self, message: Output) -> bool:
        """Update the copy. Return whether the message was about one of its lists."""
        kind = type(message)
        part = next((each for each in self._parts if kind in (each.changed, each.removed, each.replaced)), None)
        if not part:
            return False
        payload = getattr(message, payload_field(kind))
        if kind is part.changed:
            self.items[part.name][payload.id] = payload
        elif kind is part.removed:
            self.items[part.name].pop(payload, None)
            self.remember([payload])
        else:
            self.items[part.name] = {item.id: item for item in payload}
        return True

    def remember(self, ids: Sequence[str]) -> None:
        self.other_ids.extend([id for id in ids if id not in self.other_ids])
