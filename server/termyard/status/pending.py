"""The part of the reducer that tracks open requests, subagents and background commands."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from termyard.model.dialog import Dialog
from termyard.model.signals import AnswerSent, Asked, BackgroundStarted, DiffReady, Signal, SubagentStarted
from termyard.model.status import RequestKind, Source
from termyard.status.tracked import (
    DEFAULT_REASONS,
    MAX_DETAIL_LENGTH,
    NEVER,
    OUT_OF_BAND,
    TrackedCommand,
    TrackedRequest,
    TrackedStatus,
    TrackedSubagent,
    truncate,
)

MAX_OPEN = MAX_NOTES = 32
REMEMBERED_KEYS = 16
MAX_QUESTIONS_LENGTH = 32_000
MAX_TITLE_LENGTH = 200


def open_request(tracked: TrackedStatus, fact: Asked, signal: Signal) -> TrackedStatus:
    """Add a request, or merge it with another source's report of the same dialog, keeping the first id."""
    is_late = signal.source in OUT_OF_BAND and signal.at < tracked.cleared_at
    if _is_closed(tracked, fact.key, signal) or (fact.key is None and tracked.requests):
        return tracked
    request = _request(fact, signal, new_id(tracked, signal))
    # A tentative call is only expected. It becomes a request when a dialog shows it.
    if fact.is_tentative and (Source.REPORT in tracked.heard or signal.source is Source.TRANSCRIPT):
        if any((each.key, each.fingerprint) == (fact.key, fact.fingerprint) for each in tracked.foreseen):
            return tracked
        return tracked.replace(foreseen=(*_without(tracked.foreseen, fact.key), request)[-MAX_OPEN:])
    same = [each for each in tracked.requests if each.key == fact.key]
    same += [each for each in tracked.requests if not is_late and _may_be_same(each, request, tracked)]
    if not same:
        return tracked if is_late else tracked.replace(requests=(*tracked.requests, request)[:MAX_OPEN])
    known = same[0]
    if fact.edits and known.fingerprint == request.fingerprint:
        request = known  # It may have its diff by now.
    # An id that the user has seen with one command must never be reused for another.
    has_changed = known.answerable and not known.has_same_content(request)
    return _replace(
        tracked, known, request.replace(id=request.id if has_changed else known.id, at=max(known.at, signal.at))
    )


def add_diff(tracked: TrackedStatus, fact: DiffReady) -> TrackedStatus:
    def described(request: TrackedRequest) -> TrackedRequest:
        if not request.edits or request.fingerprint != fact.fingerprint:
            return request
        return request.detailed(fact.diff).replace(edits=(), diff=True, answerable=True)

    return tracked.replace(
        requests=tuple(map(described, tracked.requests)), foreseen=tuple(map(described, tracked.foreseen))
    )


def report_request(tracked: TrackedStatus, kind: RequestKind, signal: Signal) -> TrackedStatus:
    """Open a request from a state report. It replaces a different earlier one, unless that has a key or a dialog."""
    if not signal.detail and tracked.foreseen and tracked.foreseen[-1].kind is kind is RequestKind.QUESTION:
        signal = replace(signal, detail=tracked.foreseen[-1].summary)
    content = (kind, _summary(kind, signal))
    kept = _keep(tracked, lambda each: bool(each.key or each.dialog) or (each.kind, each.summary) == content)
    return open_request(kept, Asked(kind), signal)


def record_answer(tracked: TrackedStatus, fact: AnswerSent, signal: Signal) -> TrackedStatus:
    request = tracked.request(fact.request)
    if request and fact.is_still_shown:
        return _replace(tracked, request, request.replace(id=new_id(tracked, signal)))
    return _keep(tracked, lambda each: each is not request)


def start_subagent(tracked: TrackedStatus, fact: SubagentStarted, signal: Signal) -> TrackedStatus:
    if _is_closed(tracked, fact.key, signal) or tracked.is_interrupted:
        return tracked
    subagents = {each.id: each for each in tracked.subagents}
    known = subagents.get(fact.key)
    # A report gives the task, where a hook gives only the kind of agent.
    keeps_title = known and (not signal.detail or known.source is Source.REPORT is not signal.source)
    subagents[fact.key] = TrackedSubagent(
        id=fact.key,
        title=known.title if known and keeps_title else truncate(signal.detail, MAX_TITLE_LENGTH) or "Subagent",
        since=known.since if known else signal.at,
        source=known.source if known and keeps_title else signal.source,
        outlasts_turn=fact.outlasts_turn or bool(known and known.outlasts_turn),
    )
    return _keep(tracked, lambda each: each.key != fact.key).replace(subagents=tuple(subagents.values())[:MAX_OPEN])


def start_background(tracked: TrackedStatus, fact: BackgroundStarted, signal: Signal) -> TrackedStatus:
    if _is_closed(tracked, fact.key, signal) or any(each.id == fact.key for each in tracked.background):
        return tracked
    title = truncate(" ".join(signal.detail.split()), MAX_TITLE_LENGTH) or "A command"
    command = TrackedCommand(id=fact.key, title=title, since=signal.at, source=signal.source)
    return tracked.replace(background=(*tracked.background, command)[-MAX_OPEN:])


def close(tracked: TrackedStatus, key: str, at: datetime) -> TrackedStatus:
    closed_at = tracked.closed_at | {key: max(at, tracked.closed_at.get(key, NEVER))}
    return _keep(tracked, lambda each: each.key != key or each.at > at).replace(
        subagents=tuple(each for each in tracked.subagents if each.id != key or each.since > at),
        background=tuple(each for each in tracked.background if each.id != key or each.since > at),
        foreseen=tuple(each for each in tracked.foreseen if key not in (each.key, each.caller)),
        closed_at=dict(sorted(closed_at.items(), key=lambda item: item[1])[-REMEMBERED_KEYS:]),
    )


def resolve(tracked: TrackedStatus, key: str, at: datetime) -> TrackedStatus:
    """Close a request by key, and any keyless one from a hook. The terminal closes those that it reported."""
    tracked = close(tracked, key, at)
    if tracked.hinted_at:  # Its dialog may still be on the screen, and would be taken for a new one.
        return tracked
    return _keep(tracked, lambda each: bool(each.key) or each.source is not Source.HOOK or each.at > at)


def close_requests(tracked: TrackedStatus, signal: Signal, *, is_done: bool = False) -> TrackedStatus:
    """Close the requests open at the signal's time. Only the screen or the user closes a start-up dialog."""
    is_out_of_band = signal.source in OUT_OF_BAND

    def stays(request: TrackedRequest) -> bool:
        if request.source is Source.SCREEN:
            return signal.source not in (Source.USER, Source.REPORT)
        return (is_out_of_band and request.at > signal.at) or (is_done and request.outlasts_turn)

    return _keep(tracked, stays).replace(cleared_at=max(tracked.cleared_at, signal.at))


def begin_turn(tracked: TrackedStatus, signal: Signal) -> TrackedStatus:
    """Close old requests, unless the terminal reports a dialog: a subagent's end begins a turn too."""
    foreseen = tuple(each for each in tracked.foreseen if each.caller or each.at > signal.at)
    return (tracked if tracked.reports_a_dialog else close_requests(tracked, signal)).replace(foreseen=foreseen)


def keep_hook_requests(tracked: TrackedStatus) -> TrackedStatus:
    return _keep(tracked, lambda each: each.source is Source.HOOK and bool(each.key))


def _request(fact: Asked, signal: Signal, id: str) -> TrackedRequest:
    fits = len(repr(fact.questions)) <= MAX_QUESTIONS_LENGTH and not fact.is_partial
    notes = tuple(map(truncate, fact.notes[:MAX_NOTES]))
    request = TrackedRequest(
        id=id,
        kind=fact.kind,
        summary=_summary(fact.kind, signal),
        too_long=fact.is_partial or notes != fact.notes,
        notes=notes,
        folder=fact.folder and truncate(fact.folder, MAX_DETAIL_LENGTH),
        # The scope is offered only if it can be shown whole.
        session_scope=fact.session_scope if fact.session_scope == truncate(fact.session_scope or "") else None,
        questions=fact.questions if fits else (),
        answerable=fact.is_answerable and not fact.edits and (fits or not fact.questions),
        source=signal.source,
        at=signal.at,
        key=fact.key,
        sign=truncate(fact.sign or fact.detail, MAX_DETAIL_LENGTH),
        tool=truncate(fact.tool),
        caller=fact.caller,
        outlasts_turn=fact.outlasts_turn,
        fingerprint=fact.fingerprint if fact.is_answerable else None,
        edits=fact.edits,
    )
    return request.detailed(fact.detail)


def _may_be_same(unnamed: TrackedRequest, named: TrackedRequest, tracked: TrackedStatus) -> bool:
    if unnamed.key:
        return False
    if named.source is Source.HOOK and not (unnamed.fingerprint or tracked.subagents):
        return True  # Nobody else could have asked, whatever the screen says.
    return not unnamed.answerable or Dialog(summary="", subject=unnamed.detail).contains_lines(named.sign)


def _is_closed(tracked: TrackedStatus, key: str | None, signal: Signal) -> bool:
    return key is not None and signal.at < tracked.closed_at.get(key, NEVER)


def _keep(tracked: TrackedStatus, stays: Callable[[TrackedRequest], bool]) -> TrackedStatus:
    return tracked.replace(requests=tuple(filter(stays, tracked.requests)))


def _without(requests: tuple[TrackedRequest, ...], key: str | None) -> tuple[TrackedRequest, ...]:
    return tuple(each for each in requests if each.key != key)


def _replace(tracked: TrackedStatus, old: TrackedRequest, new: TrackedRequest) -> TrackedStatus:
    return tracked.replace(requests=tuple(new if each is old else each for each in tracked.requests))


def new_id(tracked: TrackedStatus, signal: Signal) -> str:
    return hashlib.sha256(repr((signal.at, [each.id for each in tracked.requests])).encode()).hexdigest()[:12]


def _summary(kind: RequestKind, signal: Signal) -> str:
    return truncate(signal.detail) or DEFAULT_REASONS[kind.state]
