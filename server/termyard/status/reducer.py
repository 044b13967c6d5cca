"""`reduce(tracked, signal)`: the one place where a session's status is decided. It is pure."""

from datetime import datetime
from typing import Self, assert_never

from termyard.model.base import Output
from termyard.model.signals import Asked, Declared, Exited, Progressed, Prompted, Ready, Signal, Started, Withdrawn
from termyard.model.status import Request, RequestKind, Source, State, Status

MAX_REASON_LENGTH = 500
MAX_OPEN_REQUESTS = 32
REMEMBERED_TURNS = 16

NEEDS_A_LOOK = {State.WAITING, State.BLOCKED, State.DONE, State.ERROR}
PLAIN_REASONS = {
    State.UNKNOWN: "No status has been reported",
    State.IDLE: "At its prompt",
    State.WORKING: "A turn is running",
    State.WAITING: "It has a question",
    State.BLOCKED: "It needs an answer",
    State.DONE: "The turn has finished",
    State.ERROR: "The turn has failed",
    State.EXITED: "The process has exited",
}


class OpenRequest(Request):
    key: str | None
    source: Source


class Tracked(Output):
    """A status, with what the reducer must remember to judge the next signal."""

    status: Status
    activity: State = State.UNKNOWN
    """The state that shows once no request is open."""
    requests: tuple[OpenRequest, ...] = ()
    turns: tuple[str, ...] = ()
    """The ids of recent turns, newest last."""
    turn_is_over: bool = False

    @classmethod
    def fresh(cls, at: datetime) -> Self:
        reason = PLAIN_REASONS[State.UNKNOWN]
        return cls(status=Status(state=State.UNKNOWN, source=Source.PROCESS, reason=reason, since=at))

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def reduce(before: Tracked, signal: Signal) -> Tracked:
    if isinstance(signal.fact, Started):
        return Tracked.fresh(signal.at)
    if before.activity is State.EXITED or signal.turn in before.turns[:-1]:
        return before
    after = _show(_apply(_follow_turn(before, signal), signal), signal)
    if after.status.state is not before.status.state and _is_late(before, signal):
        return before
    return after


def mark_seen(tracked: Tracked) -> Tracked:
    return tracked.but(status=tracked.status.model_copy(update={"unread": False}))


def _is_late(before: Tracked, signal: Signal) -> bool:
    """Hooks travel apart from the terminal's stream, so one can arrive after what it led to. It may only add detail."""
    if signal.source is not Source.HOOK:
        return False
    if signal.at < before.status.since:
        return True
    of_ended_turn = before.turn_is_over and signal.turn in before.turns
    # A failure is not always final: a helper request can fail in a healthy turn.
    return of_ended_turn and before.activity is not State.ERROR


def _follow_turn(tracked: Tracked, signal: Signal) -> Tracked:
    if signal.turn is None or signal.turn in tracked.turns:
        return tracked
    return tracked.but(turns=(*tracked.turns, signal.turn)[-REMEMBERED_TURNS:], turn_is_over=False)


def _apply(tracked: Tracked, signal: Signal) -> Tracked:
    match fact := signal.fact:
        case Started() | Exited():
            return tracked.but(activity=State.EXITED, requests=())
        case Declared(State.BLOCKED | State.WAITING):
            usual = RequestKind.QUESTION if fact.state is State.WAITING else RequestKind.PERMISSION
            return _restate_request(tracked, fact.kind or usual, signal)
        case Declared(state):
            return tracked.but(activity=state, requests=(), turn_is_over=state is not State.WORKING)
        case Ready():
            return tracked.but(activity=State.IDLE) if tracked.activity is State.UNKNOWN else tracked
        case Prompted():
            return tracked.but(activity=State.WORKING, requests=(), turn_is_over=False)
        case Progressed(settles):
            still_open = tuple(request for request in tracked.requests if not _is_settled(request, settles))
            return tracked.but(activity=State.WORKING, requests=still_open, turn_is_over=False)
        case Asked(kind, key):
            return _open_request(tracked, kind, key, signal)
        case Withdrawn(key):
            return tracked.but(requests=tuple(request for request in tracked.requests if request.key != key))
        case _:
            assert_never(fact)


def _is_settled(request: OpenRequest, key: str | None) -> bool:
    # A request that the terminal reported is also closed by the terminal.
    return key is not None and (request.key == key or (request.key is None and request.source is Source.HOOK))


def _restate_request(tracked: Tracked, kind: RequestKind, signal: Signal) -> Tracked:
    """A declared request replaces an earlier one that says something else, but not one that a hook has named."""
    same = (kind, _summary(kind, signal))
    kept = tuple(request for request in tracked.requests if request.key or (request.kind, request.summary) == same)
    return _open_request(tracked.but(requests=kept), kind, None, signal)


def _open_request(tracked: Tracked, kind: RequestKind, key: str | None, signal: Signal) -> Tracked:
    """A hook and the terminal tell of the same dialog in either order. It is one request, and keeps its first id."""
    if any(key in (None, request.key) for request in tracked.requests):
        return tracked
    unnamed = next((request for request in tracked.requests if request.key is None), None)
    others = tuple(request for request in tracked.requests if request is not unnamed)
    id = unnamed.id if unnamed else f"{round(signal.at.timestamp() * 1e6):x}-{len(others)}"
    opened = OpenRequest(id=id, kind=kind, summary=_summary(kind, signal), key=key, source=signal.source)
    return tracked.but(requests=(*others, opened)[:MAX_OPEN_REQUESTS])


def _summary(kind: RequestKind, signal: Signal) -> str:
    return signal.detail[:MAX_REASON_LENGTH] or PLAIN_REASONS[_state_during(kind)]


def _state_during(kind: RequestKind) -> State:
    return State.WAITING if kind is RequestKind.QUESTION else State.BLOCKED


def _show(tracked: Tracked, signal: Signal) -> Tracked:
    shown = tracked.status
    first = tracked.requests[0] if tracked.requests else None
    request = Request(id=first.id, kind=first.kind, summary=first.summary) if first else None
    state = _state_during(request.kind) if request else tracked.activity
    reason = request.summary if request else signal.detail[:MAX_REASON_LENGTH]
    if state is shown.state and (request and request.id) == (shown.request and shown.request.id):
        if not reason or (reason, request) == (shown.reason, shown.request):
            return tracked
        status = shown.model_copy(update={"reason": reason, "request": request, "source": signal.source})
    else:
        # An exit must not hide a result that the user has yet to read.
        unread = state in NEEDS_A_LOOK or (state is State.EXITED and shown.unread)
        reason = reason or PLAIN_REASONS[state]
        status = Status(
            state=state, source=signal.source, reason=reason, since=signal.at, unread=unread, request=request
        )
    return tracked.but(status=status)
