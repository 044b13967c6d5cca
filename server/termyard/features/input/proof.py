"""What a CLI has shown of one prompt's fate.

Our hooks are no proof. They run beside the user's own, which may yet block the prompt.
"""

import time
from collections.abc import Iterable

from termyard.agents.input_box import Input
from termyard.agents.signs import Meaning
from termyard.features.input.prompt import Prompt
from termyard.features.sessions.record import Record
from termyard.model.status import State
from termyard.status.tracked import cut

# For the transcript of a conversation that has had a turn. After that, the CLI keeps none where we look.
TRANSCRIPT_SECONDS = 3


class Proof:
    def __init__(self, record: Record, input: Input, reports: Iterable[Meaning], *, has_plug_in: bool) -> None:
        """Made before the prompt is given. `reports` fills from then on."""
        self._record = record
        self._input = input
        self._reports = reports
        self._has_plug_in = has_plug_in
        self._began = time.monotonic()
        self._prompted_at = record.tracked.prompted_at
        self._had_history = record.conversation.has_history
        self.was_working = record.status.state is State.WORKING

    def shows(self, prompt: Prompt) -> bool:
        taken = (each.prompt for each in self._reports if each.prompt is not None)
        return any(prompt.is_reported_as(text, self._input) for text in taken)

    @property
    def blocked(self) -> str | None:
        """The reason that a hook gave. In a turn, it could be about an earlier prompt from the CLI's queue."""
        reasons = (cut(each.blocked) for each in self._reports if each.blocked is not None)
        return None if self.was_working else next(reasons, None)

    @property
    def has_begun_turn(self) -> bool:
        is_prompted = self._record.tracked.prompted_at > self._prompted_at
        return not self.was_working and (is_prompted or self._record.status.state is State.WORKING)

    @property
    def can_come(self) -> bool:
        if self._input.has_mailbox:
            return self._has_plug_in
        is_overdue = self._had_history and time.monotonic() > self._began + TRANSCRIPT_SECONDS
        # We follow no transcript of an agent that was started by hand.
        return not self._record.takes_guests and (self._record.conversation.has_transcript or not is_overdue)
