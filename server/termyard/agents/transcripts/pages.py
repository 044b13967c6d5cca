"""Where a CLI keeps its conversations, and how a page of one is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from termyard.agents.transcripts.entries import EntryKind, ToolResult, TranscriptEntry

# A page ends once its entries hold this many characters.
MAX_PAGE_LENGTH = 500_000


@dataclass(frozen=True)
class PagePosition:
    """A point in a conversation. Only its archive knows what the number counts."""

    # Of the file. A place in another, or in one that has since been written anew, means nothing.
    file_id: int
    number: int


@dataclass(frozen=True)
class PageQuery:
    limit: int
    kind: EntryKind | None = None
    before: PagePosition | None = None
    after: PagePosition | None = None


@dataclass(frozen=True)
class Page:
    entries: list[TranscriptEntry]
    earlier: PagePosition | None
    newer: PagePosition | None
    # It joins on at the place that was asked for. Otherwise it is the newest page.
    continues: bool


class TranscriptPager:
    def find_folder(self, env: Mapping[str, str]) -> Path:
        """For a backend without `accounts`, which would say where that is."""
        raise NotImplementedError

    def read(self, folder: Path, conversation: str, query: PageQuery) -> Page | None:
        """None if it isn't there. Blocks on the disk, and raises OSError."""
        raise NotImplementedError


@dataclass
class PageBuilder:
    start: int
    end: int
    # The last first.
    entries: dict[str, TranscriptEntry] = field(default_factory=dict)
    # Those whose call has not been met yet.
    outcomes: dict[str, ToolResult] = field(default_factory=dict)
    length: int = 0

    @property
    def in_order(self) -> list[TranscriptEntry]:
        return list(reversed(self.entries.values()))

    def add(self, told: TranscriptEntry | ToolResult) -> None:
        if isinstance(told, ToolResult):
            self.outcomes[told.call] = told
            self.length += len(told.result)
        elif later := self.entries.pop(told.id, None):  # It was written again: the first place, and the last words.
            self.outcomes.pop(told.call, None)
            self.entries[told.id] = later.model_copy(update={"at": told.at})
        else:
            self.entries[told.id] = told.settled(self.outcomes.pop(told.call, None))
            self.length += told.length

    def has_room(self, news: list[TranscriptEntry | ToolResult], limit: int) -> bool:
        adds_entry = any(isinstance(each, TranscriptEntry) and each.id not in self.entries for each in news)
        return self.length < MAX_PAGE_LENGTH and not (adds_entry and len(self.entries) >= limit)
