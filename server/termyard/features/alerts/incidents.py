"""Which changes of a status are news. It is pure."""

from datetime import datetime
from typing import Literal, Self, get_args

from termyard.model.status import State, Status
from termyard.store.database import Row

Kind = Literal["blocked", "waiting", "done", "error", "exited"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# A request can step back behind another and return, and is no news then.
REMEMBERED_INCIDENTS = 32


class Incident(Row):
    key: str
    kind: Kind
    text: str
    since: datetime
    is_unread: bool

    @classmethod
    def from_status(cls, status: Status) -> Self | None:
        kind = next((kind for kind in KINDS if kind == status.state), None)
        if kind is None:
            return None
        key = status.request.id if status.request else f"{kind}-{status.since.timestamp():.6f}"
        text = status.request.summary if status.request else status.reason
        return cls(key=key, kind=kind, text=text, since=status.since, is_unread=status.unread)


class Ledger(Row):
    """What one session has had to tell."""

    current: Incident | None = None
    closed: tuple[str, ...] = ()
    """The keys of incidents that have had their alert, newest last."""

    @property
    def due(self) -> Incident | None:
        incident = self.current
        return incident if incident and incident.is_unread and incident.key not in self.closed else None

    def close(self, incident: Incident) -> "Ledger":
        return Ledger(current=self.current, closed=(*self.closed, incident.key)[-REMEMBERED_INCIDENTS:])

    def follow(self, status: Status, *, after_gap: bool = False) -> "Ledger":
        """`after_gap` says that there may have been other states since the last call."""
        before, now = self.current, Incident.from_status(status)
        if before and now:
            if status.state is State.EXITED and before.is_unread and now.is_unread:
                # The mark is left over from what came before. A result outlives its process, and a question doesn't.
                now = before if before.kind in ("done", "error") else now.model_copy(update={"key": before.key})
            elif not status.request and _goes_on(before, now, after_gap):
                now = now.model_copy(update={"key": before.key})
        return Ledger(current=now, closed=self.closed)


def _goes_on(before: Incident, now: Incident, after_gap: bool) -> bool:
    is_repeat = not after_gap and (before.is_unread or now.kind == "error")
    return before.kind == now.kind and (before.since == now.since or is_repeat)
