"""The part of the reducer that follows a turn from its prompt to its end."""

from dataclasses import replace
from typing import assert_never

from termyard.model import signals
from termyard.model.status import RequestKind, Source, State
from termyard.status import pending
from termyard.status.tracked import IN_BAND, OUT_OF_BAND, Activity, TrackedStatus, truncate

REMEMBERED_TURNS = 16


def is_stale(tracked: TrackedStatus, signal: signals.Signal) -> bool:
    """Whether the signal belongs to an earlier process or turn, or would revive a finished turn."""
    if signal.source is Source.TITLE:  # A restarted server may have read the transcript first.
        return isinstance(signal.fact, signals.StateReported) and tracked.turn_is_over and signal.at < tracked.told_at
    if signal.source not in OUT_OF_BAND:
        return False
    if signal.at < tracked.started_at or signal.turn in tracked.turns[:-1]:
        return True
    if signal.turn and signal.turn not in tracked.turns:
        return signal.at < tracked.told_at
    # A failure is not always final: a helper request can fail in a healthy turn.
    is_sealed = tracked.turn_is_over and signal.turn is not None and tracked.activity.state is not State.ERROR
    match signal.fact:
        case signals.Finished(state) if state is tracked.activity.state:
            return False  # It may carry the agent's last message.
        case signals.Progressed() | signals.Asked() | signals.Finished():
            return is_sealed or tracked.is_interrupted
        case signals.Prompted():
            return is_sealed
    return False


def record_turn_id(tracked: TrackedStatus, signal: signals.Signal) -> TrackedStatus:
    if signal.turn is None or signal.turn in tracked.turns:
        return tracked
    turns = (*tracked.turns, signal.turn)[-REMEMBERED_TURNS:]
    return tracked.replace(
        turns=turns, turn_is_over=False, is_interrupted=False, told_at=max(tracked.told_at, signal.at)
    )


def advance(tracked: TrackedStatus, fact: signals.TurnFact, signal: signals.Signal) -> TrackedStatus:
    if signal.source in IN_BAND and not signal.is_unreliable:
        is_busy = isinstance(fact, signals.StateReported) and fact.state in (
            State.WORKING,
            State.BLOCKED,
            State.WAITING,
        )
        tracked = tracked.replace(terminal_is_busy=is_busy, hinted_at=None)
    match fact:
        case signals.Ready():
            is_new = tracked.activity.state is State.UNKNOWN
            return tracked.replace(activity=Activity.of(State.IDLE, signal)) if is_new else tracked
        case signals.Prompted():
            tracked = tracked.replace(prompted_at=max(tracked.prompted_at, signal.at))
            return _set_working(pending.begin_turn(tracked, signal), signal, is_new_turn=True)
        case signals.Progressed(resolves):
            return _set_working(pending.resolve(tracked, resolves, signal.at) if resolves else tracked, signal)
        case signals.Finished(state):
            return _finish(tracked, state, signal)
        case signals.BackAtPrompt():
            return _return_to_prompt(tracked, signal)
        case signals.StateReported():
            return _apply_state(tracked, fact, signal)
        case _:
            assert_never(fact)


def start_retry(tracked: TrackedStatus, fact: signals.Retrying, signal: signals.Signal) -> TrackedStatus:
    if tracked.activity.state is not State.WORKING or signal.at < tracked.prompted_at:
        return tracked
    count = " of ".join(str(each) for each in (fact.attempt, fact.limit) if each)
    words = ": ".join(filter(None, (f"Retrying (attempt {count})" if fact.attempt else "Retrying", signal.detail)))
    if tracked.retry and tracked.retry.words == truncate(words):
        return tracked
    return tracked.replace(retry=Activity.of(State.WORKING, replace(signal, detail=words)))


def _apply_state(tracked: TrackedStatus, fact: signals.StateReported, signal: signals.Signal) -> TrackedStatus:
    if fact.state in (State.BLOCKED, State.WAITING):
        default_kind = RequestKind.QUESTION if fact.state is State.WAITING else RequestKind.PERMISSION
        return pending.report_request(tracked, fact.kind or default_kind, signal)
    if fact.state is State.WORKING and signal.source is Source.REPORT and tracked.has_reported_no_dialog:
        # A CLI reports as it draws, so on a busy machine a dialog's hook can overtake the previous report.
        return _set_working(pending.keep_hook_requests(tracked), signal)
    if fact.state is State.WORKING:
        return _set_working(pending.close_requests(tracked, signal), signal)
    # Steps that trail an interrupt don't make it stale. Only the next prompt does.
    stale_before = tracked.prompted_at if fact.state is State.IDLE else tracked.told_at
    if signal.source in OUT_OF_BAND and signal.at < stale_before:
        return tracked
    ending, outcome = Activity.of(fact.state, signal), tracked.outcome
    if outcome and outcome.state is fact.state and outcome.words:
        ending = ending.replace(words=outcome.words)
    # A CLI reports a turn that a hook blocked as done. Unlike a hook, a transcript records only a final failure.
    elif outcome and (outcome.state, outcome.source, fact.state) == (State.ERROR, Source.TRANSCRIPT, State.DONE):
        ending = outcome.replace(at=signal.at)
    is_interrupt = fact.state is State.IDLE and tracked.activity.state is State.WORKING
    if signal.source is Source.USER:  # The user may be wrong, and then the agent's next step must count.
        tracked = tracked.replace(subagents=(), is_interrupted=False, terminal_is_busy=False, hinted_at=None)
    elif is_interrupt:
        tracked = tracked.replace(subagents=(), is_interrupted=True)
    return _end_turn(pending.close_requests(tracked, signal), ending, is_over=signal.source is not Source.USER)


def _set_working(tracked: TrackedStatus, signal: signals.Signal, *, is_new_turn: bool = False) -> TrackedStatus:
    if signal.source in OUT_OF_BAND:
        if signal.at < tracked.told_at:
            return tracked
        retry = tracked.retry if tracked.retry and tracked.retry.at >= signal.at else None
        tracked = tracked.replace(told_at=signal.at, outcome=None, retry=retry)
        if signal.at < tracked.activity.at and tracked.activity.state is not State.WORKING:
            return tracked
    activity = Activity.of(State.WORKING, signal)
    activity = activity if is_new_turn else _merge(tracked.activity, activity)
    return tracked.replace(activity=activity, turn_is_over=False, is_interrupted=False)


def _finish(tracked: TrackedStatus, state: State, signal: signals.Signal) -> TrackedStatus:
    if signal.at < tracked.told_at:
        return tracked
    tracked, outcome = tracked.replace(told_at=signal.at), Activity.of(state, signal)
    if tracked.terminal_is_busy:
        return tracked.replace(outcome=outcome)
    return _end_turn(pending.close_requests(tracked, signal, is_done=state is State.DONE), outcome)


def _return_to_prompt(tracked: TrackedStatus, signal: signals.Signal) -> TrackedStatus:
    tracked = pending.close_requests(tracked, signal)
    if tracked.outcome:
        return _end_turn(tracked, tracked.outcome.replace(at=signal.at))
    is_new = tracked.activity.state in (State.UNKNOWN, State.WORKING)
    return _end_turn(tracked, Activity.of(State.IDLE, signal), is_over=False) if is_new else tracked


def _end_turn(tracked: TrackedStatus, ending: Activity, *, is_over: bool = True) -> TrackedStatus:
    subagents = tuple(each for each in tracked.subagents if each.outlasts_turn and ending.state is not State.ERROR)
    return tracked.replace(
        activity=_merge(tracked.activity, ending), outcome=None, retry=None, turn_is_over=is_over, subagents=subagents
    )


def _merge(old: Activity, new: Activity) -> Activity:
    """Merge two sources' reports of one state, keeping the better text and source."""
    at = max(old.at, new.at)
    if old.state is not new.state:
        return new.replace(at=at)
    source = old.source if new.source.is_guess or not (new.words or old.source.is_guess) else new.source
    return Activity(state=new.state, source=source, words=new.words or old.words, at=at)
