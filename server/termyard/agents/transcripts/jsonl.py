"""Reads pages from a JSONL transcript, backwards from its end, so that its size doesn't matter."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO

from termyard.agents.status_sources import TranscriptSpec
from termyard.agents.transcripts.entries import HistoryRewrite, ParsedItem, ToolResult, TranscriptEntry
from termyard.agents.transcripts.pages import Page, PageBuilder, PagePosition, PageQuery, TranscriptPager
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS, find_transcript
from termyard.model.base import Json

BLOCK_BYTES = 64 * 1024
MAX_SEARCH_BYTES = 16 * 1024 * 1024

MAX_LINES = 20_000
# How far beyond a page to look for the other half of a tool call.
MAX_LOOKAHEAD_LINES = 500
MAX_FILES = 32

RecordParser = Callable[[Json], Iterable[ParsedItem]]


@dataclass(frozen=True)
class Line:
    start: int
    end: int
    content: bytes  # Empty if the line is too long.


class Lines:
    """Reads the first bytes of several files as one. An unfinished last line is ignored."""

    def __init__(self, pieces: list[tuple[BinaryIO, int]]) -> None:
        self._pieces = pieces
        self.size = sum(size for _, size in pieces)

    def before(self, end: int, floor: int = 0) -> Iterator[Line]:
        """Yield lines backwards to `floor`, after an empty one that marks the end of the last whole line."""
        horizon = end - MAX_SEARCH_BYTES
        # A line that reaches this far is too long anyway, so nothing is lost by cutting it there.
        floor = max(floor, horizon - MAX_RECORD_BYTES)
        breaks = chain(self._breaks_before(end, floor), [floor])
        yield Line(last := next(breaks), last, b"")
        for stop, start in pairwise(chain([last], breaks)):
            if stop <= horizon:
                return
            yield self._line(start, stop)

    def after(self, start: int) -> Iterator[Line]:
        breaks = self._breaks_after(start, min(self.size, start + MAX_SEARCH_BYTES))
        return (self._line(*span) for span in pairwise(chain([start], breaks)))

    def _breaks_before(self, end: int, floor: int) -> Iterator[int]:
        for stop in range(end, floor, -BLOCK_BYTES):
            start = max(floor, stop - BLOCK_BYTES)
            block, index = self._bytes(start, stop), BLOCK_BYTES
            while (index := block.rfind(b"\n", 0, index)) >= 0:
                yield start + index + 1

    def _breaks_after(self, first: int, end: int) -> Iterator[int]:
        for start in range(first, end, BLOCK_BYTES):
            block, index = self._bytes(start, start + BLOCK_BYTES), 0
            while index := block.find(b"\n", index) + 1:
                yield start + index

    def _line(self, start: int, end: int) -> Line:
        return Line(start, end, self._bytes(start, end) if end - start <= MAX_RECORD_BYTES else b"")

    def _bytes(self, start: int, end: int) -> bytes:
        parts = []
        for file, size in self._pieces:
            if (count := min(end, size) - max(start, 0)) > 0:
                parts.append(os.pread(file.fileno(), count, max(start, 0)))
            start, end = start - size, end - size
        return b"".join(parts)


@dataclass(frozen=True)
class JsonlPager(TranscriptPager):
    transcripts: TranscriptSpec
    # Parses one record on its own. It may raise on an unexpected shape.
    parse_record: RecordParser
    # Reads the parent's id and inherited byte count from the first record of a fork that copies nothing.
    find_base: Callable[[Json], tuple[str, int]] | None = None

    def read(self, folder: Path, conversation: str, query: PageQuery) -> Page | None:
        if not (path := find_transcript(self.transcripts, folder, conversation)):
            return None
        with ExitStack() as files:
            found = os.fstat((file := files.enter_context(path.open("rb"))).fileno())
            pieces: list[tuple[BinaryIO, int]] = [(file, found.st_size)]
            while len(pieces) < MAX_FILES and (base := self._base_of(pieces[0][0], folder)):
                pieces.insert(0, (files.enter_context(base[0].open("rb")), base[1]))
            return PageReader(Lines(pieces), found.st_ino, self.parse_record, query).page()

    def _base_of(self, file: BinaryIO, folder: Path) -> tuple[Path, int] | None:
        with suppress(*PARSE_ERRORS):
            if self.find_base:
                id, size = self.find_base(json.loads(file.readline(MAX_RECORD_BYTES)))
                path = find_transcript(self.transcripts, folder, id)
                return (path, size) if path and 0 < size <= path.stat().st_size else None
        return None


@dataclass(frozen=True)
class PageReader:
    lines: Lines
    file_id: int
    parse_record: RecordParser
    query: PageQuery

    def page(self) -> Page:
        if (before := self._offset(self.query.before)) is not None:
            builder = self._fill(before)
            self._find_results(builder)
            return Page(builder.in_order, self._earlier(builder), None, continues=True)
        after = self._offset(self.query.after)
        if after is not None and (builder := self._fill(self.lines.size, after)).start == after:
            self._find_calls(builder)
            return Page(builder.in_order, None, PagePosition(self.file_id, builder.end), continues=True)
        builder = self._fill(self.lines.size)
        return Page(builder.in_order, self._earlier(builder), PagePosition(self.file_id, builder.end), continues=False)

    def _fill(self, end: int, floor: int = 0) -> PageBuilder:
        lines = self.lines.before(end, floor)
        builder = PageBuilder(last := next(lines).end, last)
        for line, items in self._read(islice(lines, MAX_LINES)):
            if not builder.has_room(items, self.query.limit):
                break
            builder.start = line.start
            for item in reversed(items):
                builder.add(item)
        return builder

    def _find_results(self, builder: PageBuilder) -> None:
        """Add the results of calls that ended after the page."""
        pending = {each.call: each for each in builder.in_order if each.is_pending}
        for item in self._search(self.lines.after(builder.end), pending):
            known = pending.pop(item.call)
            if isinstance(item, ToolResult):
                builder.entries[known.id] = known.with_result(item)
            elif item.id == known.id and item.is_pending:
                pending[item.call] = known
            elif item.id == known.id:
                builder.entries[known.id] = item

    def _find_calls(self, builder: PageBuilder) -> None:
        """Repeat the calls that began before the page and ended in it."""
        for item in self._search(self.lines.before(builder.start), builder.results):
            builder.add(item)

    def _search(self, lines: Iterator[Line], calls: Collection[str]) -> Iterator[TranscriptEntry | ToolResult]:
        """Yield the items for `calls`, until the caller has emptied it."""
        nearest = self._read(islice(lines, MAX_LOOKAHEAD_LINES))
        while calls and (found := next(nearest, None)):
            yield from (item for item in found[1] if item.call in calls)

    def _read(self, lines: Iterable[Line]) -> Iterator[tuple[Line, list[TranscriptEntry | ToolResult]]]:
        rewrite: HistoryRewrite | None = None
        for line in lines:
            items: list[TranscriptEntry | ToolResult] = []
            with suppress(*PARSE_ERRORS):
                for item in self.parse_record(json.loads(line.content)):
                    if isinstance(item, HistoryRewrite):
                        rewrite = item
                    elif self.query.kind in (None, item.kind) and not (rewrite and rewrite.covers(item)):
                        items.append(item)
            yield line, items

    def _offset(self, position: PagePosition | None) -> int | None:
        is_valid = position and position.file_id == self.file_id and position.number <= self.lines.size
        return position.number if position and is_valid else None

    def _earlier(self, builder: PageBuilder) -> PagePosition | None:
        return PagePosition(self.file_id, builder.start) if builder.start else None
