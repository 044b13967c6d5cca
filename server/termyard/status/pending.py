"""The part of the reducer that follows what a turn waits for: requests to the user, and subagents."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from termyard.model.dialog import Dialog
from termyard.model.signals import Answered, Asked, Delegated, Described, Signal
from termyard.model.status import RequestKind, Source
from termyard.status.tracked import (
    APART,
    MAX_DETAIL_LENGTH,
    NEVER,
    PLAIN_REASONS,
    Tracked,
    TrackedRequest,
    TrackedSubagent,
    cut,
)

MAX_OPEN = MAX_NOTES = 32
REMEMBERED_KEYS = 16
MAX_QUESTIONS_LENGTH = 32_000


def ask(tracked: Tracked, fact: Asked, signal: Signal) -> Tracked:
    """Several sources tell of one dialog, in any order. It is one request, and keeps its first id."""
    is_late = signal.source in APART and signal.at < tracked.cleared_at
    if _is_closed(tracked, fact.key, signal) or (fact.key is None and tracked.requests):
        return tracked
    request = _request(fact, signal, new_id(tracked, signal))
    # What a transcript foresees is never a request until a dialog shows it.
    if fact.is_tentative and (Source.REPORT in tracked.heard or signal.source is Source.TRANSCRIPT):
        if any((each.key, each.fingerprint) == (fact.key, fact.fingerprint) for each in tracked.foreseen):
            return tracked
        return tracked.but(foreseen=(*_without(tracked.foreseen, fact.key), request)[-MAX_OPEN:])
    same = [each for each in tracked.requests if each.key == fact.key]
    same += [each for each in tracked.requests if not is_late and _may_be(each, request, tracked)]
    if not same:
        return tracked if is_late else tracked.but(requests=(*tracked.requests, request)[:MAX_OPEN])
    known = same[0]
    if fact.edits and known.fingerprint == request.fingerprint:
        request = known  # It may have its diff by now.
    # An id that the user has seen with one command must never come to stand for another.
    has_changed = known.answerable and not known.looks_like(request)
    return _replace(
        tracked, known, request.but(id=request.id if has_changed else known.id, at=max(known.at, signal.at))
    )


def add_diff(tracked: Tracked, fact: Described) -> Tracked:
    def described(request: TrackedRequest) -> TrackedRequest:
        if not request.edits or request.fingerprint != fact.fingerprint:
            return request
        return request.detailed(fact.diff).but(edits=(), diff=True, answerable=True)

    return tracked.but(
        requests=tuple(map(described, tracked.requests)), foreseen=tuple(map(described, tracked.foreseen))
    )


def restate(tracked: Tracked, kind: RequestKind, signal: Signal) -> Tracked:
    """A declared request replaces an earlier one that said something else, but not one that a hook has named."""
    if not signal.detail and tracked.foreseen and tracked.foreseen[-1].kind is kind is RequestKind.QUESTION:
        signal = replace(signal, detail=tracked.foreseen[-1].summary)
    said = (kind, _summary(kind, signal))
    kept = _keep(tracked, lambda each: bool(each.key or each.dialog) or (each.kind, each.summary) == said)
    return ask(kept, Asked(kind), signal)


def note_answer(tracked: Tracked, fact: Answered, signal: Signal) -> Tracked:
    request = tracked.request(fact.request)
    if request and fact.is_still_shown:
        return _replace(tracked, request, request.but(id=new_id(tracked, signal)))
    return _keep(tracked, lambda each: each is not request)


def delegate(tracked: Tracked, fact: Delegated, signal: Signal) -> Tracked:
    if _is_closed(tracked, fact.key, signal) or tracked.is_interrupted:
        return tracked
    subagents = {each.id: each for each in tracked.subagents}
    known = subagents.get(fact.key)
    # A report gives the task, where a hook gives only the kind of agent.
    keeps_title = known and (not signal.detail or known.source is Source.REPORT is not signal.source)
    subagents[fact.key] = TrackedSubagent(
        id=fact.key,
        title=known.title if known and keeps_title else cut(signal.detail, 200) or "Subagent",
        since=known.since if known else signal.at,
        source=known.source if known and keeps_title else signal.source,
        outlasts_turn=fact.outlasts_turn or bool(known and known.outlasts_turn),
    )
    return _keep(tracked, lambda each: each.key != fact.key).but(subagents=tuple(subagents.values())[:MAX_OPEN])


def close(tracked: Tracked, key: str, at: datetime) -> Tracked:
    closed_at = tracked.closed_at | {key: max(at, tracked.closed_at.get(key, NEVER))}
    return _keep(tracked, lambda each: each.key != key or each.at > at).but(
        subagents=tuple(each for each in tracked.subagents if each.id != key or each.since > at),
        foreseen=tuple(each for each in tracked.foreseen if key not in (each.key, each.caller)),
        closed_at=dict(sorted(closed_at.items(), key=lambda item: item[1])[-REMEMBERED_KEYS:]),
    )


def settle(tracked: Tracked, key: str, at: datetime) -> Tracked:
    """Also closes a request that a hook opened without a key. One that the terminal reported, the terminal closes."""
    tracked = close(tracked, key, at)
    if tracked.hinted_at:  # Its dialog may still be on the screen, and would be taken for a new one.
        return tracked
    return _keep(tracked, lambda each: bool(each.key) or each.source is not Source.HOOK or each.at > at)


def close_requests(tracked: Tracked, signal: Signal, *, is_done: bool = False) -> Tracked:
    """All that were open at the signal's time, bar a start-up dialog, which only the screen or the user closes."""
    is_apart = signal.source in APART

    def stays(request: TrackedRequest) -> bool:
        if request.source is Source.SCREEN:
            return signal.source not in (Source.USER, Source.REPORT)
        return (is_apart and request.at > signal.at) or (is_done and request.outlasts_turn)

    return _keep(tracked, stays).but(cleared_at=max(tracked.cleared_at, signal.at))


def begin_turn(tracked: Tracked, signal: Signal) -> Tracked:
    """A subagent's end begins a turn too, while another's dialog may be open. The terminal says when that closes."""
    foreseen = tuple(each for each in tracked.foreseen if each.caller or each.at > signal.at)
    return (tracked if tracked.reports_a_dialog else close_requests(tracked, signal)).but(foreseen=foreseen)


def keep_named_by_hooks(tracked: Tracked) -> Tracked:
    return _keep(tracked, lambda each: each.source is Source.HOOK and bool(each.key))


def _request(fact: Asked, signal: Signal, id: str) -> TrackedRequest:
    fits = len(repr(fact.questions)) <= MAX_QUESTIONS_LENGTH and not fact.is_partial
    notes = tuple(map(cut, fact.notes[:MAX_NOTES]))
    request = TrackedRequest(
        id=id,
        kind=fact.kind,
        summary=_summary(fact.kind, signal),
        too_long=fact.is_partial or notes != fact.notes,
        notes=notes,
        folder=fact.folder and cut(fact.folder, MAX_DETAIL_LENGTH),
        # What it would cover must be read whole too.
        session_scope=fact.session_scope if fact.session_scope == cut(fact.session_scope or "") else None,
        questions=fact.questions if fits else (),
        answerable=fact.is_answerable and not fact.edits and (fits or not fact.questions),
        source=signal.source,
        at=signal.at,
        key=fact.key,
        sign=cut(fact.sign or fact.detail, MAX_DETAIL_LENGTH),
        tool=cut(fact.tool),
        caller=fact.caller,
        outlasts_turn=fact.outlasts_turn,
        fingerprint=fact.fingerprint if fact.is_answerable else None,
        edits=fact.edits,
    )
    return request.detailed(fact.detail)


def _may_be(unnamed: TrackedRequest, named: TrackedRequest, tracked: Tracked) -> bool:
    if unnamed.key:
        return False
    if named.source is Source.HOOK and not (unnamed.fingerprint or tracked.subagents):
        return True  # Nobody else could have asked, however the screen has worded it.
    return not unnamed.answerable or Dialog(summary="", subject=unnamed.detail).shows(named.sign)


def _is_closed(tracked: Tracked, key: str | None, signal: Signal) -> bool:
    return key is not None and signal.at < tracked.closed_at.get(key, NEVER)


def _keep(tracked: Tracked, stays: Callable[[TrackedRequest], bool]) -> Tracked:
    return tracked.but(requests=tuple(filter(stays, tracked.requests)))


def _without(requests: tuple[TrackedRequest, ...], key: str | None) -> tuple[TrackedRequest, ...]:
    return tuple(each for each in requests if each.key != key)


def _replace(tracked: Tracked, old: TrackedRequest, new: TrackedRequest) -> Tracked:
    return tracked.but(requests=tuple(new if each is old else each for each in tracked.requests))


def new_id(tracked: Tracked, signal: Signal) -> str:
    return hashlib.sha256(repr((signal.at, [each.id for each in tracked.requests])).encode()).hexdigest()[:12]


def _summary(kind: RequestKind, signal: Signal) -> str:
    return cut(signal.detail) or PLAIN_REASONS[kind.state]
