"""The part of the reducer that follows a turn from its prompt to its end."""

from typing import assert_never

from termyard.model.signals import Asked, Declared, Finished, Progressed, Prompted, Ready, Rested, Signal, TurnFact
from termyard.model.status import RequestKind, Source, State
from termyard.status import pending
from termyard.status.tracked import APART, IN_STREAM, Activity, Tracked

REMEMBERED_TURNS = 16


def is_stale(tracked: Tracked, signal: Signal) -> bool:
    """Whether it belongs to an earlier process or turn, or would revive a turn that has ended."""
    if signal.source is Source.TITLE:  # As when a returning server has read the transcript first.
        return isinstance(signal.fact, Declared) and tracked.turn_is_over and signal.at < tracked.told_at
    if signal.source not in APART:
        return False
    if signal.at < tracked.started_at or signal.turn in tracked.turns[:-1]:
        return True
    if signal.turn and signal.turn not in tracked.turns:
        return signal.at < tracked.told_at
    # A failure is not always final: a helper request can fail in a healthy turn.
    is_sealed = tracked.turn_is_over and signal.turn is not None and tracked.activity.state is not State.ERROR
    match signal.fact:
        case Finished(state) if state is tracked.activity.state:
            return False  # It may bring the agent's last words.
        case Progressed() | Asked() | Finished():
            return is_sealed or tracked.is_interrupted
        case Prompted():
            return is_sealed
    return False


def follow(tracked: Tracked, signal: Signal) -> Tracked:
    if signal.turn is None or signal.turn in tracked.turns:
        return tracked
    turns = (*tracked.turns, signal.turn)[-REMEMBERED_TURNS:]
    return tracked.but(turns=turns, turn_is_over=False, is_interrupted=False, told_at=max(tracked.told_at, signal.at))


def advance(tracked: Tracked, fact: TurnFact, signal: Signal) -> Tracked:
    if signal.source in IN_STREAM and not signal.is_rough:
        is_busy = isinstance(fact, Declared) and fact.state in (State.WORKING, State.BLOCKED, State.WAITING)
        tracked = tracked.but(terminal_is_busy=is_busy, hinted_at=None)
    match fact:
        case Ready():
            is_news = tracked.activity.state is State.UNKNOWN
            return tracked.but(activity=Activity.of(State.IDLE, signal)) if is_news else tracked
        case Prompted():
            tracked = tracked.but(prompted_at=max(tracked.prompted_at, signal.at))
            return _work(pending.begin_turn(tracked, signal), signal, is_new_turn=True)
        case Progressed(settles):
            return _work(pending.settle(tracked, settles, signal.at) if settles else tracked, signal)
        case Finished(state):
            return _finish(tracked, state, signal)
        case Rested():
            return _rest(tracked, signal)
        case Declared():
            return _declare(tracked, fact, signal)
        case _:
            assert_never(fact)


def _declare(tracked: Tracked, fact: Declared, signal: Signal) -> Tracked:
    if fact.state in (State.BLOCKED, State.WAITING):
        usual = RequestKind.QUESTION if fact.state is State.WAITING else RequestKind.PERMISSION
        return pending.restate(tracked, fact.kind or usual, signal)
    if fact.state is State.WORKING and signal.source is Source.REPORT and tracked.has_reported_no_dialog:
        # A CLI reports as it draws, so on a busy machine the hook of a dialog can overtake the report before it.
        return _work(pending.keep_named_by_hooks(tracked), signal)
    if fact.state is State.WORKING:
        return _work(pending.close_requests(tracked, signal), signal)
    # The steps that trail an interrupt don't make it late. Only the next prompt does.
    if signal.source in APART and signal.at < (tracked.prompted_at if fact.state is State.IDLE else tracked.told_at):
        return tracked
    ending, outcome = Activity.of(fact.state, signal), tracked.outcome
    if outcome and outcome.state is fact.state and outcome.words:
        ending = ending.but(words=outcome.words)
    is_interrupt = fact.state is State.IDLE and tracked.activity.state is State.WORKING
    if signal.source is Source.USER:  # The user may be wrong, and then the agent's next step must count.
        tracked = tracked.but(subagents=(), is_interrupted=False, terminal_is_busy=False, hinted_at=None)
    elif is_interrupt:
        tracked = tracked.but(subagents=(), is_interrupted=True)
    return _end(pending.close_requests(tracked, signal), ending, is_over=signal.source is not Source.USER)


def _work(tracked: Tracked, signal: Signal, *, is_new_turn: bool = False) -> Tracked:
    if signal.source in APART:
        if signal.at < tracked.told_at:
            return tracked
        tracked = tracked.but(told_at=signal.at, outcome=None)
        if signal.at < tracked.activity.at and tracked.activity.state is not State.WORKING:
            return tracked
    activity = Activity.of(State.WORKING, signal)
    activity = activity if is_new_turn else _over(tracked.activity, activity)
    return tracked.but(activity=activity, turn_is_over=False, is_interrupted=False)


def _finish(tracked: Tracked, state: State, signal: Signal) -> Tracked:
    if signal.at < tracked.told_at:
        return tracked
    tracked, outcome = tracked.but(told_at=signal.at), Activity.of(state, signal)
    if tracked.terminal_is_busy:
        return tracked.but(outcome=outcome)
    return _end(pending.close_requests(tracked, signal, is_done=state is State.DONE), outcome)


def _rest(tracked: Tracked, signal: Signal) -> Tracked:
    tracked = pending.close_requests(tracked, signal)
    if tracked.outcome:
        return _end(tracked, tracked.outcome.but(at=signal.at))
    is_news = tracked.activity.state in (State.UNKNOWN, State.WORKING)
    return _end(tracked, Activity.of(State.IDLE, signal), is_over=False) if is_news else tracked


def _end(tracked: Tracked, ending: Activity, *, is_over: bool = True) -> Tracked:
    subagents = tuple(each for each in tracked.subagents if each.outlasts_turn and ending.state is not State.ERROR)
    return tracked.but(
        activity=_over(tracked.activity, ending), outcome=None, turn_is_over=is_over, subagents=subagents
    )


def _over(old: Activity, new: Activity) -> Activity:
    """The same state from another source keeps the better words, and the better source."""
    at = max(old.at, new.at)
    if old.state is not new.state:
        return new.but(at=at)
    source = old.source if new.source.is_guess or not (new.words or old.source.is_guess) else new.source
    return Activity(state=new.state, source=source, words=new.words or old.words, at=at)
