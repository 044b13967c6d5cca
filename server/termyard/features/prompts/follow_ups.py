"""A session's queue of follow-ups, and the rules that say whether the next one is due, waiting or held."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import StringConstraints

from termyard.features.input.progress import STABLE_SECONDS, TURN_START_SECONDS, seconds_until_launch_turn
from termyard.launch import set_up
from termyard.model import clock
from termyard.model.base import Output
from termyard.model.status import State
from termyard.sessions.model import StatusChange
from termyard.sessions.record import SessionRecord
from termyard.store.database import Row

MAX_PROMPT_LENGTH = 50_000
MAX_FOLLOW_UPS = 20
# A CLI that has had no status for this long may never get one, so its follow-ups need the user.
FIRST_STATUS_SECONDS = 30
# The status may take this long to show a prompt's turn.
PROMPT_LAG_SECONDS = 5

PromptText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT_LENGTH)]
Hold = Literal["failed", "interrupted", "exited", "restarted", "no_turn", "refused", "unsure"]

ASKING = (State.BLOCKED, State.WAITING)


class FollowUp(Output):
    id: str
    text: str
    files: tuple[str, ...] = ()
    """The files that go with a session's first prompt."""


class Obstacle(Output):
    code: str
    """`draft` and `view_open` can be cleared."""
    message: str


NO_STATUS = Obstacle(code="no_status", message="It reports no status, so Termyard can't tell when it is done.")


class FollowUpQueue(Output):
    session: str
    items: list[FollowUp]
    """The first is sent next."""
    held: Hold | None
    """Why the queue is on hold until the user releases it. With `unsure`, the first may have reached the agent."""
    is_giving_way: bool
    """The first is due, but waits for a pause in the user's typing."""
    obstacle: Obstacle | None = None
    """What in the terminal blocks the first follow-up. With `held`, it is why sending failed."""


class FollowUpsMessage(Output):
    type: Literal["follow_ups"] = "follow_ups"
    queue: FollowUpQueue


class FollowUpRow(Row):
    id: str
    text: str
    files: tuple[str, ...] = ()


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
    # The session's state at the last send or release. What has happened since decides when the next is sent.
    pid: int | None
    mark: tuple[State, datetime]
    sent_at: datetime | None = None

    @classmethod
    def from_now(cls, record: SessionRecord, items: tuple[FollowUp, ...] = ()) -> Self:
        return cls(items=items, pid=record.pid, mark=(record.status.state, record.status.since))


def reason_to_hold(queue: Queue, record: SessionRecord, now: datetime) -> Hold | None:
    """Return why the queue must be held. The timeline also covers what happened while no server ran."""
    if not record.is_running or record.active_backend.is_shell:
        return "exited"
    if record.pid != queue.pid:
        return "restarted"
    timeline, first = record.timeline, _first_new(queue, record.timeline)
    for index, change in enumerate(timeline[first:], first):
        if change.state is State.ERROR:
            return "failed"
        if change.state is State.EXITED or (change.state is State.UNKNOWN and not _ends_set_up(timeline[:index])):
            return "restarted"
        if change.state is State.IDLE and _ends_a_turn(timeline[:index]):
            following = timeline[index + 1 : index + 2]
            if following[0].state is not State.DONE if following else _seconds_until_stable(record, now) <= 0:
                return "interrupted"
    is_stuck = queue.sent_at and record.status.state in STABLE_SECONDS and not _has_finished(queue, timeline)
    return "no_turn" if is_stuck and _seconds_until_overdue(queue, now) <= 0 else None


def seconds_to_wait(queue: Queue, record: SessionRecord, now: datetime) -> float | None:
    """Return the seconds until an unheld queue is due. None means that it waits for a change of status."""
    if record.status.state not in STABLE_SECONDS:
        return None
    if starting := seconds_until_launch_turn(record, now):
        return starting
    if (unsettled := _seconds_until_stable(record, now)) > 0:
        return unsettled
    return 0 if _has_finished(queue, record.timeline) else _seconds_until_overdue(queue, now)


def seconds_until_prompt_turn(record: SessionRecord, prompted_at: datetime | None, now: datetime) -> float:
    """Return how long to wait for the turn of a prompt that is newer than the status. A slash command starts none."""
    if prompted_at is None or prompted_at <= record.status.since:
        return 0
    return max(0, PROMPT_LAG_SECONDS - clock.elapsed(prompted_at, now).total_seconds())


def seconds_until_silent(record: SessionRecord, now: datetime) -> float | None:
    """Return the seconds until a CLI counts as one that reports no status. None means that it has a status."""
    if record.status.state is not State.UNKNOWN:
        return None
    return max(0, FIRST_STATUS_SECONDS - clock.elapsed(record.status.since, now).total_seconds())


def awaits_turn(queue: Queue, record: SessionRecord, now: datetime) -> bool:
    """Whether a follow-up has just been sent, and the status has yet to show it."""
    return queue.mark == (record.status.state, record.status.since) and _seconds_until_overdue(queue, now) > 0


def _first_new(queue: Queue, timeline: list[StatusChange]) -> int:
    marks = [index for index, change in enumerate(timeline) if (change.state, change.at) == queue.mark]
    return marks[-1] + 1 if marks else 0


def _ends_a_turn(earlier: list[StatusChange]) -> bool:
    """Whether an idle state after these ends a turn. A dialog outside a turn, as for trust, also ends in idle."""
    states = (each.state for each in reversed(earlier) if each.state not in ASKING)
    return next(states, None) is State.WORKING


def _ends_set_up(earlier: list[StatusChange]) -> bool:
    """Whether the set-up command has just ended. It clears its status before the agent starts, even on failure."""
    return next((each.reason for each in reversed(earlier) if each.state not in ASKING), None) == set_up.RUNNING


def _has_finished(queue: Queue, timeline: list[StatusChange]) -> bool:
    return any(change.state is State.DONE for change in timeline[_first_new(queue, timeline) :])


def _seconds_until_stable(record: SessionRecord, now: datetime) -> float:
    return STABLE_SECONDS[record.status.state] - clock.elapsed(record.status.since, now).total_seconds()


def _seconds_until_overdue(queue: Queue, now: datetime) -> float:
    return TURN_START_SECONDS - clock.elapsed(queue.sent_at, now).total_seconds() if queue.sent_at else 0
