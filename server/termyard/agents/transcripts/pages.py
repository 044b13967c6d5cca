"""The interface for reading a transcript in pages, and a builder that fills a page newest first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from termyard.agents.transcripts.entries import EntryKind, ToolResult, TranscriptEntry

# A page ends once its entries hold this many characters.
MAX_PAGE_LENGTH = 500_000


@dataclass(frozen=True)
class PagePosition:
    """A position in a conversation. Its pager defines what `number` counts."""

    # A position is void once its file has been replaced.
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
    # True if it adjoins the requested position. Otherwise it is the newest page.
    continues: bool


class TranscriptPager:
    def find_folder(self, env: Mapping[str, str]) -> Path:
        """Find the CLI's data folder, for a backend without `accounts`."""
        raise NotImplementedError

    def read(self, folder: Path, conversation: str, query: PageQuery) -> Page | None:
        """Read a page, or return None if there is no transcript. Blocking; raises OSError."""
        raise NotImplementedError


@dataclass
class PageBuilder:
    start: int
    end: int
    # Newest first.
    entries: dict[str, TranscriptEntry] = field(default_factory=dict)
    # Results whose call has not been read yet.
    results: dict[str, ToolResult] = field(default_factory=dict)
    length: int = 0

    @property
    def in_order(self) -> list[TranscriptEntry]:
        return list(reversed(self.entries.values()))

    def add(self, item: TranscriptEntry | ToolResult) -> None:
        if isinstance(item, ToolResult):
            self.results[item.call] = item
            self.length += len(item.result)
        elif later := self.entries.pop(item.id, None):  # A rewritten entry keeps its first position and its last text.
            self.results.pop(item.call, None)
            self.entries[item.id] = later.replace(at=item.at)
        else:
            self.entries[item.id] = item.with_result(self.results.pop(item.call, None))
            self.length += item.length

    def has_room(self, items: list[TranscriptEntry | ToolResult], limit: int) -> bool:
        adds_entry = any(isinstance(each, TranscriptEntry) and each.id not in self.entries for each in items)
        return self.length < MAX_PAGE_LENGTH and not (adds_entry and len(self.entries) >= limit)
