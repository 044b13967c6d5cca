"""Finding a comment's lines again in a file that has changed."""

import heapq
from collections import Counter
from collections.abc import Sequence

from termyard.store.database import Row

CONTEXT = 3
PERFECT = 2 * CONTEXT
# Of the places that have the same lines, only the nearest are weighed.
MAX_PLACES = 500


class Anchor(Row):
    """Lines count from 1, and are compared without the space around them, so that indenting loses none."""

    start: int
    lines: list[str]
    # None beyond the file's ends.
    around: list[str | None] = []
    # How many lines around must agree. Where the file had the same lines twice, more than did at the other place:
    # otherwise a comment on a `return` that has gone would move to the next one.
    needed: int = 0

    @classmethod
    def at(cls, file: Sequence[str], start: int, lines: list[str]) -> "Anchor":
        """On the nearest place that has `lines`, since the file may have moved on while its reader wrote."""
        anchor = cls(start=start, lines=lines)
        if (found := anchor.find(file)) is None:
            return anchor
        anchor.start, anchor.around = found, anchor._around(file, found)
        rivals = (anchor._agreement(file, place) for place in anchor._places(file) if place != found)
        anchor.needed = min(max(rivals, default=-1) + 1, PERFECT)
        return anchor

    def find(self, file: Sequence[str]) -> int | None:
        scored = ((self._agreement(file, place), -abs(place - self.start), place) for place in self._places(file))
        agreement, _, place = max(scored, default=(-1, 0, 0))
        return place if agreement >= self.needed else None

    def _places(self, file: Sequence[str]) -> list[int]:
        wanted, bare = [line.strip() for line in self.lines], [line.strip() for line in file]
        starts = (index for index, line in enumerate(bare) if line == wanted[0])
        places = (index + 1 for index in starts if bare[index : index + len(wanted)] == wanted)
        return heapq.nsmallest(MAX_PLACES, places, key=lambda place: abs(place - self.start))

    def _around(self, file: Sequence[str], place: int) -> list[str | None]:
        first, end = place - 1, place - 1 + len(self.lines)
        indexes = (*range(first - CONTEXT, first), *range(end, end + CONTEXT))
        return [file[index].strip() if 0 <= index < len(file) else None for index in indexes]

    def _agreement(self, file: Sequence[str], place: int) -> int:
        """Each side counts the lines that it has kept, in any order, so that one new line spoils only one."""
        now = self._around(file, place)
        sides = (slice(CONTEXT), slice(CONTEXT, None))
        return sum((Counter(self.around[side]) & Counter(now[side])).total() for side in sides)
