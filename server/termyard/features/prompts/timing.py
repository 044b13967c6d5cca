"""Whether a session's next follow-up is held, due or still to wait. It is pure.

It reads the session's timeline, so it also judges what happened while no server ran.
"""

from datetime import datetime

from termyard.features.input.progress import SETTLE_SECONDS, TURN_START_SECONDS, seconds_until_launch_turn
from termyard.features.prompts.model import Hold, Queue
from termyard.launch import set_up
from termyard.model.status import State
from termyard.sessions.model import StatusChange
from termyard.sessions.record import SessionRecord

ASKING = (State.BLOCKED, State.WAITING)


def reason_to_hold(queue: Queue, record: SessionRecord, now: datetime) -> Hold | None:
    if not record.is_running or record.active_backend.is_shell:
        return "exited"
    if record.pid != queue.pid:
        return "restarted"
    timeline, first = record.timeline, _first_new(queue, record.timeline)
    for index, moment in enumerate(timeline[first:], first):
        if moment.state is State.ERROR:
            return "failed"
        if moment.state is State.EXITED or (moment.state is State.UNKNOWN and not _ends_set_up(timeline[:index])):
            return "restarted"
        if moment.state is State.IDLE and _ends_a_turn(timeline[:index]):
            following = timeline[index + 1 : index + 2]
            if following[0].state is not State.DONE if following else _unsettled(record, now) <= 0:
                return "interrupted"
    is_stuck = queue.sent_at and record.status.state in SETTLE_SECONDS and not _has_finished(queue, timeline)
    return "no_turn" if is_stuck and _patience(queue, now) <= 0 else None


def seconds_to_wait(queue: Queue, record: SessionRecord, now: datetime) -> float | None:
    """For one that is not held. At 0 or less it is due, and with None only a change of status can make it so."""
    if record.status.state not in SETTLE_SECONDS:
        return None
    if starting := seconds_until_launch_turn(record, now):
        return starting
    if (unsettled := _unsettled(record, now)) > 0:
        return unsettled
    return 0 if _has_finished(queue, record.timeline) else _patience(queue, now)


def awaits_turn(queue: Queue, record: SessionRecord, now: datetime) -> bool:
    """One has just been sent, and the session has yet to show it."""
    return queue.mark == (record.status.state, record.status.since) and _patience(queue, now) > 0


def _first_new(queue: Queue, timeline: list[StatusChange]) -> int:
    marks = [index for index, moment in enumerate(timeline) if (moment.state, moment.at) == queue.mark]
    return marks[-1] + 1 if marks else 0


def _ends_a_turn(earlier: list[StatusChange]) -> bool:
    """A dialog outside a turn, as for trusting a folder, also ends in idle."""
    states = (each.state for each in reversed(earlier) if each.state not in ASKING)
    return next(states, None) is State.WORKING


def _ends_set_up(earlier: list[StatusChange]) -> bool:
    """A worktree's set-up command clears its status as it makes way for the agent, also after it has failed."""
    return next((each.reason for each in reversed(earlier) if each.state not in ASKING), None) == set_up.RUNNING


def _has_finished(queue: Queue, timeline: list[StatusChange]) -> bool:
    return any(moment.state is State.DONE for moment in timeline[_first_new(queue, timeline) :])


def _unsettled(record: SessionRecord, now: datetime) -> float:
    return SETTLE_SECONDS[record.status.state] - (now - record.status.since).total_seconds()


def _patience(queue: Queue, now: datetime) -> float:
    return TURN_START_SECONDS - (now - queue.sent_at).total_seconds() if queue.sent_at else 0
