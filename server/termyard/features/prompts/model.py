"""Follow-ups, as they are stored and as clients see them."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import StringConstraints

from termyard.model.base import Output
from termyard.model.status import State
from termyard.sessions.record import SessionRecord
from termyard.store.database import Row

MAX_PROMPT_LENGTH = 50_000
MAX_FOLLOW_UPS = 20

PromptText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT_LENGTH)]
Hold = Literal["failed", "interrupted", "exited", "restarted", "no_turn", "refused", "unsure"]


class FollowUp(Output):
    id: str
    text: str


class Obstacle(Output):
    code: str
    """`draft` and `view_open` can be cleared."""
    message: str


class FollowUpQueue(Output):
    session: str
    items: list[FollowUp]
    """The first is sent next."""
    held: Hold | None
    """Why none is sent until the user says so. With `unsure`, the first may have reached the agent."""
    is_giving_way: bool
    """The first is due, and waits for a pause in the user's typing."""
    obstacle: Obstacle | None = None
    """The first is due, and waits for this to leave the terminal. With `held`, it is why sending failed."""


class FollowUpsMessage(Output):
    type: Literal["follow_ups"] = "follow_ups"
    queue: FollowUpQueue


class FollowUpRow(Row):
    id: str
    text: str


class ObstacleRow(Row):
    code: str
    message: str


class QueueRow(Row):
    items: tuple[FollowUpRow, ...]
    held: Hold | None
    obstacle: ObstacleRow | None = None
    pid: int | None
    mark: tuple[State, datetime]
    sent_at: datetime | None


class Queue(Output):
    items: tuple[FollowUp, ...] = ()
    held: Hold | None = None
    obstacle: Obstacle | None = None
    # The session when the last was sent or the user last had a say. What has happened since decides the next.
    pid: int | None
    mark: tuple[State, datetime]
    sent_at: datetime | None = None

    @classmethod
    def from_now(cls, record: SessionRecord, items: tuple[FollowUp, ...] = ()) -> Self:
        return cls(items=items, pid=record.pid, mark=(record.status.state, record.status.since))

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)
