"""Finds sessions by the text in their terminals."""

import asyncio
import bisect
import itertools
import re
import time
import unicodedata
from typing import Annotated, NamedTuple

from pydantic import StringConstraints

from termyard.core.module import Module
from termyard.core.routing import AllMachines
from termyard.model.base import Input, Output
from termyard.model.errors import Invalid, NotFound
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.store import SessionStore

MAX_HITS = 30
# The screens get this much time, and their scrollback gets as much again.
BUDGET_SECONDS = 0.5
SCROLLBACK_CHARACTERS = 200_000
# Reading scrollback briefly pauses a terminal, so one reading is reused while a query is being typed.
CACHE_SECONDS = 10
BEFORE, AFTER = 30, 130

ACCENTS = re.compile("[\u0300-\u036f]")
BLANKS = re.compile(r"[ \t]{2,}|\t")

module = Module()


class SearchRequest(Input):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    """It is matched literally, but ignoring case, accents and repeated spaces."""


class SearchHit(Output):
    session: str
    line: str
    """The last matching line, cut to the text around the match."""
    in_scrollback: bool


class SearchHits(Output):
    hits: list[SearchHit]
    is_complete: bool
    """False if there were too many hits, or too much text to search in time."""


def fold(text: str) -> str:
    return ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


class SearchableText(NamedTuple):
    text: str
    folded: str

    @classmethod
    def of(cls, text: str) -> "SearchableText":
        text = BLANKS.sub(" ", text[-SCROLLBACK_CHARACTERS:].replace("\xa0", " "))
        return cls(text, fold(text))

    def line_with(self, needle: str) -> str | None:
        if (found := self.folded.rfind(needle)) < 0:
            return None
        line = self.text.split("\n")[self.folded.count("\n", 0, found)]
        column = found - self.folded.rfind("\n", 0, found) - 1
        if not line.isascii():  # Folding changes lengths.
            column = bisect.bisect_right(list(itertools.accumulate(len(fold(each)) for each in line)), column)
        start, end = max(0, column - BEFORE), column + len(needle) + AFTER
        return f"{'…' * (start > 0)}{line[start:end].strip()}{'…' * (end < len(line))}"


class ScreenSearch:
    def __init__(self, sessions: SessionStore, host: HostConnection) -> None:
        self._sessions = sessions
        self._host = host
        self._scrollback: dict[str, SearchableText] = {}

    async def find(self, needle: str) -> SearchHits:
        sessions = sorted(self._sessions.shown.values(), key=lambda session: session.status.since, reverse=True)
        hits: dict[str, SearchHit] = {}
        is_complete = True
        for in_scrollback in (False, True):
            deadline = time.monotonic() + BUDGET_SECONDS
            for id in [session.id for session in sessions if session.id not in hits]:
                if len(hits) == MAX_HITS or time.monotonic() > deadline:
                    is_complete = False
                    break
                if line := await asyncio.to_thread((await self._read(id, in_scrollback)).line_with, needle):
                    hits[id] = SearchHit(session=id, line=line, in_scrollback=in_scrollback)
        return SearchHits(hits=list(hits.values()), is_complete=is_complete)

    async def _read(self, id: str, scrollback: bool) -> SearchableText:
        if scrollback and id in self._scrollback:
            return self._scrollback[id]
        try:
            screen = await self._host.read_screen(id, scrollback=scrollback)
        except NotFound:  # It has just been closed.
            return SearchableText("", "")
        text = await asyncio.to_thread(SearchableText.of, screen.text)
        if scrollback:
            self._scrollback[id] = text
            asyncio.get_running_loop().call_later(CACHE_SECONDS, self._scrollback.pop, id, None)
        return text


# This is not a GET, because the text may be a secret and a proxy logs addresses.
@module.operation(
    "session.search",
    route="POST /api/search",
    for_agents=False,
    machine=AllMachines(seconds=3, if_missing=lambda *_: SearchHits(hits=[], is_complete=False)),
)
async def search_sessions(search: ScreenSearch, request: SearchRequest) -> SearchHits:
    """Find the sessions whose screen or recent scrollback has some text."""
    if not (needle := " ".join(fold(request.text).split())):
        raise Invalid("The text has only accents, which the search ignores.")
    return await search.find(needle)
