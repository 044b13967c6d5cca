"""The part of the reducer that compares the open requests with the dialog on the screen."""

from datetime import timedelta

from termyard.model.dialog import Dialog, is_same_wording, strip_layout
from termyard.model.signals import BackAtPrompt, Signal, StateReported
from termyard.model.status import RequestKind, Source, State
from termyard.status.pending import new_id
from termyard.status.tracked import TrackedRequest, TrackedStatus, truncate

HOOK_WAIT = timedelta(seconds=2)


def match_dialog(tracked: TrackedStatus, dialog: Dialog | None, signal: Signal) -> TrackedStatus:
    """Find which request the dialog shows, put it first, and fill in its details.

    The screen opens a request only for a start-up dialog, or one that the terminal has announced.
    """
    if dialog is None:
        return tracked.replace(requests=tuple(each for each in tracked.requests if each.source is not Source.SCREEN))
    shown = next(iter(matching_requests(dialog, tracked)), None)
    if shown and (shown.key or shown.fingerprint):
        return _put_first(tracked, shown, shown.replace(session_scope=shown.session_scope or dialog.session_scope))
    if any(each.edits for each in tracked.foreseen):
        return tracked  # The dialog may be for a call whose diff is not ready yet.
    calls = _matching_calls(dialog, tracked)
    call = calls[0] if calls and all(each.has_same_content(calls[0]) for each in calls) else None
    if shown and not call:
        return _put_first(tracked, shown, shown)
    known = shown or next(
        (each for each in tracked.requests if each.dialog or not (each.sign or each.answerable)), None
    )
    if not (known or _may_open_request(tracked, dialog, is_foreseen=bool(call))):
        return tracked
    if known and not known.dialog and _awaits_its_hook(tracked, known, signal):
        return tracked
    source = signal.source if dialog.is_startup else Source.TITLE if tracked.hinted_at else Source.REPORT
    request = TrackedRequest(
        id=new_id(tracked, signal),
        kind=dialog.kind,
        summary=truncate(dialog.summary),
        source=known.source if known else source,
        at=signal.at,
        key=known.key if known else None,
        outlasts_turn=bool(known and known.outlasts_turn),
        dialog=dialog.identity,
        session_scope=dialog.session_scope,
    )
    request = _from_call(request, call, dialog) if call else _from_screen(request, dialog, calls)
    request = _with_notes(request, dialog, calls, tracked)
    # The id changes if the dialog is a new one or has new details, so that old answers are refused.
    if known and (not known.dialog or (shown and (not shown.answerable or shown.has_same_content(request)))):
        request = request.replace(id=known.id, at=known.at)
    foreseen = tuple(each.replace(dialog=dialog.identity) if each is call else each for each in tracked.foreseen)
    return _put_first(tracked.replace(foreseen=foreseen), known, request)


def matching_requests(dialog: Dialog, tracked: TrackedStatus) -> list[TrackedRequest]:
    """Return the requests that this dialog could be for. Same-named files, for example, look alike."""
    exact = [
        each
        for each in tracked.requests
        if each.dialog == dialog.identity or dialog.matches_exactly(each.sign) or _shows_question(dialog, each)
    ]
    return exact if exact or dialog.is_bare else [each for each in tracked.requests if dialog.contains_lines(each.sign)]


def may_hide_a_request(tracked: TrackedStatus) -> bool:
    """Whether an unannounced dialog may be open. One subagent's can follow another's with no new report."""
    return bool(tracked.foreseen) and tracked.reports_a_dialog


def title_behind_dialog(tracked: TrackedStatus) -> StateReported | BackAtPrompt:
    """Return what the title would say without the open dialog. After the turn, that is a background subagent's."""
    return StateReported(State.WORKING) if tracked.activity.state is State.WORKING else BackAtPrompt()


def _awaits_its_hook(tracked: TrackedStatus, request: TrackedRequest, signal: Signal) -> bool:
    """Whether to wait for the hook, which has more detail but can come after the report and the dialog."""
    has_hooks = request.source is Source.REPORT and Source.HOOK in tracked.heard
    return has_hooks and not tracked.foreseen and signal.at - request.at < HOOK_WAIT


def _may_open_request(tracked: TrackedStatus, dialog: Dialog, *, is_foreseen: bool) -> bool:
    if may_hide_a_request(tracked) and is_foreseen:
        return True
    return not tracked.requests and bool(dialog.is_startup or tracked.hinted_at or may_hide_a_request(tracked))


def _matching_calls(dialog: Dialog, tracked: TrackedStatus) -> list[TrackedRequest]:
    """Return the expected calls that match. Prefer those not yet shown, since the others may have failed silently."""

    def fits(call: TrackedRequest) -> bool:
        # A transcript lacks the calls of subagents, and this may be one of those.
        if not call.answerable or (call.source is Source.TRANSCRIPT and tracked.subagents):
            return False
        if dialog.kind is RequestKind.QUESTION:
            return bool(dialog.subject) and _shows_question(dialog, call)
        if not (call.tool == dialog.tool if dialog.tool else dialog.matches_exactly(call.sign)):
            return False
        text = strip_layout(call.whole or call.detail) if dialog.excerpts else ""
        return call.too_long or all(each in text for each in dialog.excerpts)

    calls = list(filter(fits, tracked.foreseen))
    return [each for each in calls if each.dialog is None] or calls


def _shows_question(dialog: Dialog, request: TrackedRequest) -> bool:
    """Whether the dialog shows one of the request's questions, or their summary page."""
    if dialog.kind is not RequestKind.QUESTION:
        return False
    texts = [request.sign, *(each.text for each in request.questions)] if request.questions else []
    return any(not dialog.subject or is_same_wording(dialog.subject, text) for text in texts)


def _from_call(request: TrackedRequest, call: TrackedRequest, dialog: Dialog) -> TrackedRequest:
    fields = ("summary", "detail", "whole", "diff", "cut", "too_long", "folder", "questions", "fingerprint")
    return request.replace(
        **{name: getattr(call, name) for name in fields},
        answerable=dialog.allow is not None or bool(call.questions),
    )


def _from_screen(request: TrackedRequest, dialog: Dialog, calls: list[TrackedRequest]) -> TrackedRequest:
    is_clear = not (dialog.is_partial or dialog.lacks_details) and len({call.folder for call in calls}) < 2
    return request.detailed(dialog.subject if dialog.kind is not RequestKind.QUESTION else "").replace(
        folder=calls[0].folder if calls and is_clear else None,
        answerable=dialog.allow is not None and is_clear,
    )


def _with_notes(
    request: TrackedRequest, dialog: Dialog, calls: list[TrackedRequest], tracked: TrackedStatus
) -> TrackedRequest:
    """Add the notes of every possible call, including those that only a transcript gives."""
    additions = [each for each in tracked.foreseen if not each.answerable and dialog.matches_exactly(each.sign)]
    call_notes = [note for each in (*calls, *additions) for note in each.notes]
    too_long = request.too_long or any(each.too_long for each in additions)
    return request.replace(notes=tuple(dict.fromkeys((*call_notes, *map(truncate, dialog.notes)))), too_long=too_long)


def _put_first(tracked: TrackedStatus, old: TrackedRequest | None, new: TrackedRequest) -> TrackedStatus:
    return tracked.replace(requests=(new, *(each for each in tracked.requests if each is not old)))
