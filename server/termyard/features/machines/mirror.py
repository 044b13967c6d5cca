"""A copy of the lists in a machine's `hello`. It answers for that machine while it is offline."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from termyard.core.module import HelloPart, message_of, payload_field
from termyard.model.base import Output

MAX_OTHER_IDS = 1000


class Mirror:
    def __init__(self, parts: Sequence[HelloPart[Any]]) -> None:
        self._parts = parts
        # The items by the name of their part, and then by their id.
        self.items: dict[str, dict[str, Any]] = {part.name: {} for part in parts}
        # Other things that the machine has, such as closed nodes that it can reopen.
        self.other_ids: deque[str] = deque(maxlen=MAX_OTHER_IDS)

    def __contains__(self, id: str) -> bool:
        return any(id in items for items in self.items.values()) or id in self.other_ids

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
        if not (
            part := next((each for each in self._parts if kind in (each.changed, each.removed, each.replaced)), None)
        ):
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
