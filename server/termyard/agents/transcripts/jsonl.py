"""The lines of a transcript that may be huge, and may be growing."""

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
# How far one search goes, whatever it has found.
MAX_SEARCH_BYTES = 16 * 1024 * 1024

MAX_LINES = 20_000
# How many lines beyond a page the other half of a tool call is looked for.
MAX_LOOKAHEAD_LINES = 500
MAX_FILES = 32

RecordParser = Callable[[Json], Iterable[ParsedItem]]


@dataclass(frozen=True)
class Line:
    start: int
    end: int
    content: bytes  # Empty for one that is too long.


class Lines:
    """Of the first bytes of several files, as if those were one. What follows the last newline is unfinished."""

    def __init__(self, pieces: list[tuple[BinaryIO, int]]) -> None:
        self._pieces = pieces
        self.size = sum(size for _, size in pieces)

    def before(self, end: int, floor: int = 0) -> Iterator[Line]:
        """The last first, down to `floor`. They begin with one of no width, where the last whole one ends."""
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
    # From one record, with no knowledge of the others. It may raise on a shape that it doesn't expect.
    tell: RecordParser
    # From the first record of a branch that copies nothing: its parent's id, and how many bytes of that it inherits.
    find_base: Callable[[Json], tuple[str, int]] | None = None

    def read(self, folder: Path, conversation: str, query: PageQuery) -> Page | None:
        if not (path := find_transcript(self.transcripts, folder, conversation)):
            return None
        with ExitStack() as files:
            found = os.fstat((file := files.enter_context(path.open("rb"))).fileno())
            pieces: list[tuple[BinaryIO, int]] = [(file, found.st_size)]
            while len(pieces) < MAX_FILES and (base := self._base_of(pieces[0][0], folder)):
                pieces.insert(0, (files.enter_context(base[0].open("rb")), base[1]))
            return PageReader(Lines(pieces), found.st_ino, self.tell, query).page()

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
    tell: RecordParser
    query: PageQuery

    def page(self) -> Page:
        if (before := self._offset(self.query.before)) is not None:
            sheet = self._fill(before)
            self._find_outcomes(sheet)
            return Page(sheet.in_order, self._earlier(sheet), None, continues=True)
        after = self._offset(self.query.after)
        if after is not None and (sheet := self._fill(self.lines.size, after)).start == after:
            self._find_calls(sheet)
            return Page(sheet.in_order, None, PagePosition(self.file_id, sheet.end), continues=True)
        sheet = self._fill(self.lines.size)
        return Page(sheet.in_order, self._earlier(sheet), PagePosition(self.file_id, sheet.end), continues=False)

    def _fill(self, end: int, floor: int = 0) -> PageBuilder:
        lines = self.lines.before(end, floor)
        sheet = PageBuilder(last := next(lines).end, last)
        for line, news in self._read(islice(lines, MAX_LINES)):
            if not sheet.has_room(news, self.query.limit):
                break
            sheet.start = line.start
            for told in reversed(news):
                sheet.add(told)
        return sheet

    def _find_outcomes(self, sheet: PageBuilder) -> None:
        """Of calls that ended after the page did."""
        pending = {each.call: each for each in sheet.in_order if each.is_pending}
        for told in self._search(self.lines.after(sheet.end), pending):
            known = pending.pop(told.call)
            if isinstance(told, ToolResult):
                sheet.entries[known.id] = known.settled(told)
            elif told.id == known.id and told.is_pending:
                pending[told.call] = known
            elif told.id == known.id:
                sheet.entries[known.id] = told

    def _find_calls(self, sheet: PageBuilder) -> None:
        """Those that began before the page and ended in it are told again, whole."""
        for told in self._search(self.lines.before(sheet.start), sheet.outcomes):
            sheet.add(told)

    def _search(self, lines: Iterator[Line], calls: Collection[str]) -> Iterator[TranscriptEntry | ToolResult]:
        """Ends as soon as the caller has emptied `calls`."""
        nearest = self._read(islice(lines, MAX_LOOKAHEAD_LINES))
        while calls and (found := next(nearest, None)):
            yield from (told for told in found[1] if told.call in calls)

    def _read(self, lines: Iterable[Line]) -> Iterator[tuple[Line, list[TranscriptEntry | ToolResult]]]:
        echo: HistoryRewrite | None = None
        for line in lines:
            news: list[TranscriptEntry | ToolResult] = []
            with suppress(*PARSE_ERRORS):
                for told in self.tell(json.loads(line.content)):
                    if isinstance(told, HistoryRewrite):
                        echo = told
                    elif self.query.kind in (None, told.kind) and not (echo and echo.covers(told)):
                        news.append(told)
            yield line, news

    def _offset(self, place: PagePosition | None) -> int | None:
        return place.number if place and place.file_id == self.file_id and place.number <= self.lines.size else None

    def _earlier(self, sheet: PageBuilder) -> PagePosition | None:
        return PagePosition(self.file_id, sheet.start) if sheet.start else None
