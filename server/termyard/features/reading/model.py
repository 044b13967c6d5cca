"""A page of a conversation, as clients ask for it and see it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from termyard.agents.transcripts.entries import EntryKind, TranscriptEntry
from termyard.features.sessions.operations import SessionRequest
from termyard.model.base import Output

MAX_LIMIT = 500

Cursor = Annotated[str, Field(pattern=r"^[0-9a-f]{8}-[0-9]{1,20}-[0-9]{1,18}$")]


class TranscriptRequest(SessionRequest):
    limit: int = Field(50, ge=1, le=MAX_LIMIT)
    """Entries that were saved together stay together, so a page can have a few more."""
    kind: EntryKind | None = None
    """Only these. `message`, with a limit of 1, gives the agent's last reply."""
    before: Cursor | None = None
    """A page's `earlier`, for the page before it."""
    after: Cursor | None = None
    """A page's `newer`, for what has been added or has changed since. An entry replaces any with its id."""

    @model_validator(mode="after")
    def _go_one_way(self) -> Self:
        if self.before and self.after:
            raise ValueError("Give `before` or `after`, not both")
        return self


class NoTranscript(Output):
    reason: Literal["unsupported", "not_started", "not_found", "unreadable"]
    message: str


class Transcript(Output):
    entries: list[TranscriptEntry] = []
    """Oldest first."""
    continues: bool = False
    """It joins on at the cursor. Otherwise it is the newest page: the conversation is another, or too much is new."""
    earlier: str | None = None
    """Null at the start of the conversation, and in a page that continues `after`."""
    newer: str | None = None
    """Null in a page that continues `before`."""
    missing: NoTranscript | None = None
    """Why there is nothing to read."""
