"""Confirms that a CLI has taken a prompt, or that a hook has blocked it.

Our hooks can't confirm that. They run beside the user's own, which may still block the prompt.
"""

from collections.abc import Iterable
from datetime import timedelta

from termyard.agents.input_box import InputSpec
from termyard.agents.status_sources import AgentEvent
from termyard.features.input.prompt import Prompt
from termyard.model import clock
from termyard.model.status import State
from termyard.sessions.record import SessionRecord
from termyard.status.tracked import truncate

# If a turn is missing from the transcript for this long, the CLI is not writing one where we look.
TRANSCRIPT_DELAY = timedelta(seconds=3)


class Confirmation:
    def __init__(
        self, record: SessionRecord, input: InputSpec, reports: Iterable[AgentEvent], *, has_plug_in: bool
    ) -> None:
        """Create this before sending the prompt. `reports` fills from then on."""
        self._record = record
        self._input = input
        self._reports = reports
        self._has_plug_in = has_plug_in
        self._began = clock.now()
        self._prompted_at = record.tracked.prompted_at
        self._lacked_transcript = record.conversation.has_history and not record.conversation.has_transcript
        self.was_working = record.status.state is State.WORKING

    def is_confirmed(self, prompt: Prompt) -> bool:
        return any(each.blocked is None and self._is_about(each, prompt) for each in self._reports)

    def why_blocked(self, prompt: Prompt) -> str | None:
        """Return the blocking hook's reason, which may be empty. Return None if no block is known."""
        blocks = (each for each in self._reports if self._is_about(each, prompt))
        return next((truncate(each.blocked) for each in blocks if each.blocked is not None), None)

    @property
    def has_begun_turn(self) -> bool:
        is_prompted = self._record.tracked.prompted_at > self._prompted_at
        return not self.was_working and (is_prompted or self._record.status.state is State.WORKING)

    @property
    def may_still_arrive(self) -> bool:
        record, status = self._record, self._record.status
        if self._input.has_mailbox:
            return self._has_plug_in
        if record.can_host_agents:  # We follow no transcript of an agent that was started by hand.
            return False
        if self._lacked_transcript and not record.conversation.has_transcript:
            return clock.elapsed(self._began) <= TRANSCRIPT_DELAY
        turn_is_over = self.has_begun_turn and status.state is State.DONE and self._began < status.since
        return not (turn_is_over and clock.elapsed(status.since) > TRANSCRIPT_DELAY)

    def _is_about(self, report: AgentEvent, prompt: Prompt) -> bool:
        """Whether a report is about this prompt. During a turn, one without text could be about a queued prompt."""
        return not self.was_working if report.prompt is None else prompt.is_reported_as(report.prompt, self._input)
