"""Whether a session has finished what it was given."""

from datetime import datetime
from enum import Enum, auto

from termyard.launch import set_up
from termyard.model.status import State
from termyard.sessions.record import SessionRecord

# How long a state must have lasted to be believed. A title can say idle just before a hook says done.
SETTLE_SECONDS = {State.DONE: 0.25, State.ERROR: 0.25, State.IDLE: 1.0}
# A slash command starts no turn, so none would ever finish.
TURN_START_SECONDS = 30
# A CLI may keep a prompt that comes in the middle of a turn for the next one.
QUEUED_TURN_SECONDS = 3
TURN_STATES = (State.WORKING, State.DONE, State.ERROR)


class Stage(Enum):
    UNDER_WAY = auto()
    FINISHED = auto()
    NEVER_STARTED = auto()


def stage_of(record: SessionRecord, prompted_at: datetime | None, now: datetime) -> Stage:
    """Right after a prompt, an agent still shows the rest that came before it."""
    status = record.status
    if not record.is_running:
        return Stage.FINISHED
    rested = (now - status.since).total_seconds()
    if status.state not in SETTLE_SECONDS or rested < SETTLE_SECONDS[status.state]:
        return Stage.UNDER_WAY
    if prompted_at is None:
        return Stage.FINISHED
    since_prompt = {moment.state for moment in record.timeline if moment.at >= prompted_at}
    before_prompt = [moment.state for moment in record.timeline if moment.at < prompted_at]
    if State.WORKING not in since_prompt and before_prompt[-1:] == [State.WORKING]:
        return Stage.FINISHED if rested >= QUEUED_TURN_SECONDS else Stage.UNDER_WAY
    if not since_prompt.isdisjoint(TURN_STATES):
        return Stage.FINISHED
    is_overdue = (now - max(prompted_at, status.since)).total_seconds() > TURN_START_SECONDS
    return Stage.NEVER_STARTED if is_overdue else Stage.UNDER_WAY


def seconds_until_launch_turn(record: SessionRecord, now: datetime) -> float:
    """A CLI says that it is ready before it submits its launch prompt, and another prompt must not get in between."""
    status = record.status
    if not (record.run.has_launch_prompt and record.backend.input and status.state in (State.UNKNOWN, State.IDLE)):
        return 0
    if any(each.state in TURN_STATES and each.reason != set_up.RUNNING for each in record.timeline):
        return 0
    return max(0, TURN_START_SECONDS - (now - status.since).total_seconds())
