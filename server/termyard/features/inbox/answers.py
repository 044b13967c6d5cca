"""Gives the user's answer to an agent: through the request's waiting hook, or else as keys in its dialog."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto

from termyard.agents.forms import ESC, Form
from termyard.agents.status_sources import ScreenSpec
from termyard.features.inbox.request_details import RequestDetails
from termyard.features.status.hooks import HeldHooks
from termyard.host import protocol
from termyard.model import clock
from termyard.model.dialog import Dialog
from termyard.model.errors import Conflict, Invalid
from termyard.model.signals import AnswerSent
from termyard.model.status import Answer, RequestKind, Source, State
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.screen import matching_requests
from termyard.status.tracked import TrackedRequest

STEP_SECONDS = 8
POLL_SECONDS = 0.05
# A CLI may draw a state before it listens for that state's keys, and take an Enter just after a paste for part of it.
KEY_DELAY_SECONDS = 0.15
INCOMPLETE = "The answer was not completed: {}. Finish it in the terminal."
NOT_SHOWN = (
    "Nothing was typed: the screen doesn't clearly show this dialog. "
    "Answer in the terminal, or enlarge it if the dialog doesn't fit."
)

# The first signal of a request often lacks its details. After this long, none will follow.
DETAILS_WITHIN = timedelta(seconds=5)
# On a busy machine, a dialog can appear this long after its request.
DRAWN_WITHIN = timedelta(seconds=15)
# How long to wait for a dialog to appear, and then for the agent to show that it has taken the answer.
DIALOG_SECONDS, EFFECT_SECONDS = 4, 1.5
# The second wait is longer for an answer with text, because that must not be left in doubt.
CONFIRM_SECONDS = 8
# Keys that reached the terminal this recently may be an answer that the screen doesn't show yet.
QUIET_SECONDS = 0.5


class DialogKeys:
    """Types one answer into a CLI's dialog, and stops as soon as the screen or the user does something unexpected.

    `require_open` raises once the request has closed.
    """

    def __init__(
        self, host: HostConnection, session: str, screens: ScreenSpec, form: Form, require_open: Callable[[], object]
    ) -> None:
        self._host = host
        self._session = session
        self._screens = screens
        self._require_open = require_open
        self._typed_at = host.typed_at(session)
        self.form = form

    async def press(self, keys: str, until: Callable[[Form], bool]) -> None:
        await self._write(keys)
        deadline = time.monotonic() + STEP_SECONDS
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            if (form := await self._read()) and until(form):
                await asyncio.sleep(KEY_DELAY_SECONDS)
                if (form := await self._read()) and until(form):
                    self.form = form
                    return
            self._require_open()
        raise Conflict(INCOMPLETE.format("the dialog did not respond as expected"), code="no_dialog")

    async def finish(self, keys: str) -> None:
        await self._write(keys)

    async def _read(self) -> Form | None:
        return self._screens.read_form((await self._host.read_screen(self._session)).text)

    async def _write(self, keys: str) -> None:
        self._require_open()
        if self._host.typed_at(self._session) != self._typed_at:
            raise Conflict(INCOMPLETE.format("someone is using the terminal"), code="no_dialog")
        await self._host.execute(protocol.Write(terminal=self._session, data=keys.encode()))
        self._typed_at = self._host.typed_at(self._session)


class AnswerMethod(Enum):
    """How an answer was given to the agent."""

    HOOK = auto()
    # A single key, which can't carry a reason.
    KEY = auto()
    FORM = auto()


@dataclass(eq=False)
class AnswerSender:
    _host: HostConnection
    _sessions: SessionStore
    _held_hooks: HeldHooks
    _details: RequestDetails

    async def submit(self, record: SessionRecord, id: str, answer: Answer) -> str | None:
        """Answer a request, under the session's lock. Return a denial's reason if the dialog had no field for it."""
        request = await _wait_for_details(record, id)
        _check(request, answer)
        if answer.allows:
            # This raises if the detail is lost, as the user can't have read it.
            await self._details.whole(record, request)
        deadline = time.monotonic() + DIALOG_SECONDS
        while not (method := self._answer_hook(record, id, answer) or await self._type(record, id, answer)):
            may_yet_be_drawn = not request.dialog and clock.elapsed(request.at) < DRAWN_WITHIN
            if time.monotonic() > deadline and not may_yet_be_drawn:
                raise Conflict(NOT_SHOWN, code="no_dialog")
            await asyncio.sleep(POLL_SECONDS)
        has_text = bool(answer.reason or answer.answers) and method is not AnswerMethod.HOOK
        await _wait_until(lambda: not record.tracked.request(id), CONFIRM_SECONDS if has_text else EFFECT_SECONDS)
        if still_open := record.tracked.request(id):
            is_still_shown = method is not AnswerMethod.HOOK and await self._is_shown(record, still_open)
            self._sessions.report(record, AnswerSent(id, is_still_shown), Source.USER)
            if is_still_shown and has_text:
                raise Conflict("The dialog has not taken the answer. Finish it in the terminal.", code="no_dialog")
        if not (answer.reason and method is AnswerMethod.KEY):
            return None
        # A prompt that is sent while the turn is ending could be dropped with it.
        await _wait_until(lambda: record.status.state is not State.WORKING, DIALOG_SECONDS)
        return answer.reason

    def _answer_hook(self, record: SessionRecord, id: str, answer: Answer) -> AnswerMethod | None:
        return AnswerMethod.HOOK if self._held_hooks.answer(record, open_request(record, id), answer) else None

    async def _type(self, record: SessionRecord, id: str, answer: Answer) -> AnswerMethod | None:
        request, screens, read_at = open_request(record, id), record.active_backend.screens, time.monotonic()
        if not screens or clock.elapsed(request.at).total_seconds() < screens.key_delay_seconds:
            return None
        screen = (await self._host.read_screen(record.id)).text
        request = open_request(record, id)
        dialog, form = _dialog_of(record, request, screens, screen), screens.read_form(screen)
        if not dialog or self._host.typed_at(record.id) > read_at - QUIET_SECONDS:
            return None
        keyboard = form and DialogKeys(self._host, record.id, screens, form, lambda: open_request(record, id))
        if answer.answers:
            if not (keyboard and screens.type_answers):
                return None
            await screens.type_answers(keyboard, request.questions, answer.answers)
            return AnswerMethod.FORM
        if answer.reason and len(answer.reason) <= dialog.reason_room and keyboard and screens.type_reason:
            await screens.type_reason(keyboard, answer.reason)
            return AnswerMethod.FORM
        # In a text field, the number of an option would be text.
        if not (key := _key_for(answer, request, dialog)) or (answer.allows and form and form.field is not None):
            return None
        await self._host.execute(protocol.Write(terminal=record.id, data=key.encode()))
        return AnswerMethod.KEY

    async def _is_shown(self, record: SessionRecord, request: TrackedRequest) -> bool:
        screens, screen = record.active_backend.screens, await self._host.read_screen(record.id)
        return bool(screens and _dialog_of(record, request, screens, screen.text))


def open_request(record: SessionRecord, id: str) -> TrackedRequest:
    if request := record.tracked.request(id):
        return request
    raise Conflict("That request is no longer open. Nothing was sent.", code="stale_request")


async def _wait_for_details(record: SessionRecord, id: str) -> TrackedRequest:
    """Wait for the request's details. If they show it to be another request, its id changes and this raises."""
    while not (request := open_request(record, id)).answerable:
        is_start_up = request.source is Source.SCREEN or request.kind is RequestKind.AUTH
        if is_start_up or clock.elapsed(request.at) > (DRAWN_WITHIN if request.edits else DETAILS_WITHIN):
            raise Conflict("This can only be answered in the terminal.", code="not_answerable")
        await asyncio.sleep(POLL_SECONDS)
    return request


async def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:  # noqa: ASYNC110 (brief, and once for each answer)
        await asyncio.sleep(POLL_SECONDS)


def _dialog_of(record: SessionRecord, request: TrackedRequest, screens: ScreenSpec, screen: str) -> Dialog | None:
    if not (dialog := screens.find_dialog(screen)) or dialog.is_startup:
        return None
    fitting = matching_requests(dialog, record.tracked)
    is_certain = all(each.has_same_content(request) for each in fitting)
    return dialog if is_certain and any(each.id == request.id for each in fitting) else None


def _key_for(answer: Answer, request: TrackedRequest, dialog: Dialog) -> str | None:
    if answer.for_session:
        return dialog.allow_for_session if dialog.session_scope == request.session_scope else None
    if answer.allows:
        return dialog.allow
    return (dialog.deny or ESC) if request.questions else dialog.deny


def _check(request: TrackedRequest, answer: Answer) -> None:
    if answer.allows and request.too_long:
        message = "This is too long to be shown whole, so it can be allowed only in the terminal. You can deny it here."
        raise Conflict(message, code="too_long")
    if answer.for_session and not request.session_scope:
        raise Invalid("This request can't be allowed for the session: it has no `session_scope`.")
    if answer.reason and request.questions:
        raise Invalid("A `reason` is only for a permission. For a question, put your text in `answers`.")
    expected = len(request.questions) if answer.allows else 0
    if len(answer.answers) != expected:
        raise Invalid(f"`answers` must have {expected} entries here, one for each question that it answers.")
    for question, chosen in zip(request.questions, answer.answers, strict=False):
        if len(chosen) > 1 and not question.multiple:
            raise Invalid(f"{question.text!r} takes one answer.")
        if not all(each.strip() for each in chosen):
            raise Invalid(f"The answer to {question.text!r} is blank.")
