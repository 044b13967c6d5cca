"""Reads the screen of an agent that is starting or showing a dialog. This is the least trusted source of status."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from termyard.core.events import on
from termyard.features.status.transcripts import TranscriptWatch
from termyard.model import clock
from termyard.model.errors import Problem
from termyard.model.signals import Asked, DialogShown, Ready
from termyard.model.status import RequestKind, Source, State
from termyard.sessions.host_connection import HostConnection, TerminalInput
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.status.screen import matching_requests, may_hide_a_request, title_behind_dialog
from termyard.status.tracked import NEVER

POLL_SECONDS = 0.2
# Polling slows down for an older dialog. It is seldom replaced, and answering it reads the screen again.
FRESH, LATER_POLL_SECONDS = timedelta(seconds=10), 0.6
# How long a start-up dialog may still appear: without any status, after the launch, and after a first `idle`.
SILENT_START, START, FIRST_IDLE = timedelta(minutes=2), timedelta(seconds=15), timedelta(seconds=5)
# The title and the screen may disagree for this long. After that, a hint counts as a dialog that we can't read.
UNEXPLAINED = timedelta(seconds=0.7)
# A prompt can lead to a dialog before its turn begins.
AFTER_INPUT_SECONDS = 3


class ScreenWatch(Poller):
    def __init__(self, sessions: SessionStore, host: HostConnection, transcripts: TranscriptWatch) -> None:
        super().__init__(sessions)
        self._host = host
        self._transcripts = transcripts
        # For each session, the time of a hint that its screen doesn't explain, and when we first noticed that.
        self._unexplained: dict[str, tuple[datetime, datetime]] = {}

    @on(TerminalInput)
    def wake_on_enter(self, event: TerminalInput) -> None:
        if event.data.endswith(b"\r") and (record := self._sessions.find(event.terminal)):
            self.wake(record)

    def should_poll(self, record: SessionRecord) -> bool:
        if not ((screens := record.active_backend.screens) and record.is_running and record.pid):
            return False
        is_typed_in = time.monotonic() < self._host.typed_at(record.id) + AFTER_INPUT_SECONDS
        may_stop = screens.has_silent_dialogs and (record.status.state is State.WORKING or is_typed_in)
        may_ask = bool(record.tracked.requests or record.tracked.hinted_at) or may_hide_a_request(record.tracked)
        return may_ask or may_stop or _is_starting(record)

    async def poll(self, record: SessionRecord) -> float:
        before = record.tracked
        with suppress(Problem):
            text = (await self._host.read_screen(record.id)).text
            screens = record.active_backend.screens
            dialog = screens.find_dialog(text) if screens else None
            if dialog and (before.hinted_at or may_hide_a_request(before)) and not matching_requests(dialog, before):
                # The transcript has the whole call, and the screen only a part.
                await self._transcripts.catch_up(record)
            # If another signal has arrived meanwhile, this screen is already out of date.
            if record.tracked is before and screens:
                self._sessions.report(record, DialogShown(dialog), Source.SCREEN)
                has_seen_one = any(each.dialog for each in record.tracked.requests)
                if has_seen_one and not dialog and screens.has_left_dialog and screens.has_left_dialog(text):
                    self._sessions.report(record, title_behind_dialog(record.tracked), Source.TITLE)
                if not dialog and record.status.state is State.UNKNOWN and screens.is_ready(text):
                    self._sessions.report(record, Ready(), Source.SCREEN)
                if not before.hinted_at or dialog or before.requests or screens.is_busy(text):
                    self.forget(record.id)
                elif self._unexplained_for(record.id, before.hinted_at) < UNEXPLAINED:
                    return POLL_SECONDS / 2
                else:
                    self._sessions.report(record, Asked(RequestKind.PERMISSION), Source.TITLE)
        return POLL_SECONDS if clock.now() - record.status.since < FRESH else LATER_POLL_SECONDS

    def forget(self, session: str) -> None:
        self._unexplained.pop(session, None)

    def _unexplained_for(self, session: str, hinted_at: datetime) -> timedelta:
        """Return the time since we noticed the mismatch. The hint can be far older, if a quiet command has ended."""
        known = self._unexplained.get(session)
        if not known or known[0] != hinted_at:
            known = self._unexplained[session] = (hinted_at, clock.now())
        return clock.now() - known[1]


def _is_starting(record: SessionRecord) -> bool:
    tracked, state = record.tracked, record.status.state
    timeout = {State.UNKNOWN: SILENT_START, State.IDLE: FIRST_IDLE}.get(state) if tracked.told_at == NEVER else None
    return clock.elapsed(tracked.started_at) < START or (
        timeout is not None and clock.elapsed(record.status.since) < timeout
    )
