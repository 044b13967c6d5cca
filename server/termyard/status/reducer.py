"""`reduce(tracked, signal)`, the pure function that decides every session's status.

docs/internals/status.md gives the order of trust. `turns` tracks what the agent is doing, `pending` what it waits
for, and `screen` which request the terminal shows.
"""

from typing import assert_never

from termyard.model import signals
from termyard.model.signals import Signal
from termyard.model.status import Source, State, Status
from termyard.status import pending, screen, turns
from termyard.status.tracked import DEFAULT_REASONS, Activity, TrackedStatus

UNREAD_STATES = {State.WAITING, State.BLOCKED, State.DONE, State.ERROR}
ACTIVE_STATES = {State.WORKING, State.WAITING, State.BLOCKED}


def reduce(before: TrackedStatus, signal: Signal) -> TrackedStatus:
    if before.activity.state is State.EXITED and not isinstance(signal.fact, signals.Started):
        return before
    if _is_outranked(before, signal) or turns.is_stale(before, signal):
        return before
    heard = before.replace(heard=before.heard | {signal.source})
    return _update_status(_note_report(_apply(turns.record_turn_id(heard, signal), signal), signal), signal)


def mark_seen(tracked: TrackedStatus) -> TrackedStatus:
    return tracked.replace(status=tracked.status.replace(unread=False))


def _is_outranked(tracked: TrackedStatus, signal: Signal) -> bool:
    if signal.source is not Source.TITLE:
        return False
    return Source.REPORT in tracked.heard or (signal.is_unreliable and Source.HOOK in tracked.heard)


def _apply(tracked: TrackedStatus, signal: Signal) -> TrackedStatus:
    match fact := signal.fact:
        case signals.Started():
            return TrackedStatus.initial(signal.at)
        case signals.Exited():
            return TrackedStatus(status=tracked.status, activity=Activity.of(State.EXITED, signal))
        case signals.AgentLeft() if tracked.activity.state in (State.DONE, State.ERROR):
            return TrackedStatus(status=tracked.status, activity=tracked.activity, started_at=signal.at)
        case signals.AgentLeft() | signals.StateReported(State.UNKNOWN):
            return TrackedStatus(
                status=tracked.status, activity=Activity.of(State.UNKNOWN, signal), started_at=signal.at
            )
        case signals.Asked():
            return pending.open_request(tracked, fact, signal)
        case signals.DiffReady():
            return pending.add_diff(tracked, fact)
        case signals.AttentionHinted():
            return tracked.replace(hinted_at=signal.at, terminal_is_busy=True)
        case signals.SubagentStarted():
            return pending.start_subagent(tracked, fact, signal)
        case signals.BackgroundStarted():
            return pending.start_background(tracked, fact, signal)
        case signals.Retrying():
            return turns.start_retry(tracked, fact, signal)
        case signals.RetryEnded():
            return tracked.replace(retry=None)
        case signals.Closed():
            return pending.close(tracked, fact.key, signal.at)
        case signals.DialogShown():
            return screen.match_dialog(tracked, fact.dialog, signal)
        case signals.AnswerSent():
            return pending.record_answer(tracked, fact, signal)
        case _ if isinstance(fact, signals.TurnFact):
            return turns.advance(tracked, fact, signal)
        case _:
            assert_never(fact)


def _note_report(tracked: TrackedStatus, signal: Signal) -> TrackedStatus:
    match signal.source, signal.fact:
        case Source.REPORT, signals.Asked() | signals.StateReported(State.BLOCKED | State.WAITING):
            return tracked.replace(has_reported_no_dialog=False)
        case Source.REPORT, signals.StateReported():
            return tracked.replace(has_reported_no_dialog=True)
    return tracked


def _update_status(tracked: TrackedStatus, signal: Signal) -> TrackedStatus:
    shown, activity = tracked.status, tracked.activity
    request = tracked.requests[0] if tracked.requests else None
    retry = tracked.retry if activity.state is State.WORKING and not request else None
    if request:
        state, source, reason = request.kind.state, request.source, request.summary
    elif retry:
        state, source, reason = State.WORKING, activity.source, retry.words
    elif tracked.subagents and activity.state is not State.WORKING:
        state, source, reason = State.WORKING, tracked.subagents[0].source, "A subagent is still running"
    else:
        state, source, reason = activity.state, activity.source, activity.words or DEFAULT_REASONS[activity.state]
    is_new = request.id != (shown.request and shown.request.id) if request else state is not shown.state
    status = Status(
        state=state,
        source=source,
        reason=reason,
        since=max(signal.at, shown.since) if is_new else shown.since,
        unread=_is_unread(state, shown, signal) if is_new else shown.unread,
        guess=source.is_guess,
        retrying=retry is not None,
        request=request.view() if request else None,
    )
    return tracked.replace(status=status)


def _is_unread(state: State, before: Status, signal: Signal) -> bool:
    if isinstance(signal.fact, signals.Exited):
        # An exit must not hide an unread result, nor go unnoticed in mid-turn.
        return signal.fact.is_failure or before.unread or before.state in ACTIVE_STATES
    return state in UNREAD_STATES
