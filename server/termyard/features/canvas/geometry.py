"""Canvas layout, in pixels at 100% zoom: finds free space for a box, and arranges boxes in a grid."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple, Self

GAP = 40
# The side of a cell of `BoxIndex`, which is about that of a terminal.
CELL = 1000
# A box can be a million pixels wide. One that covers more cells than this is not filed under each.
MAX_CELLS = 64

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, boxes: Iterable[Self]) -> Self:
        lefts, tops, rights, bottoms = zip(*((box.x, box.y, box.right, box.bottom) for box in boxes), strict=True)
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def at(self, x: float, y: float) -> Self:
        return type(self)(x, y, self.width, self.height)

    def grown(self, margin: float) -> Self:
        return type(self)(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def contains_point(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def contains(self, other: Self) -> bool:
        return self.contains_point(other.x, other.y) and self.contains_point(other.right, other.bottom)

    def avoids(self, others: Iterable[Self]) -> bool:
        left, top, right, bottom = self.x, self.y, self.right, self.bottom
        return not any(x < right and y < bottom and left < x + w and top < y + h for x, y, w, h in others)


class BoxIndex:
    """Finds the boxes in an area without looking at all the others."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._count = len(boxes)
        self._by_cell: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        self._huge: list[int] = []
        for index, box in enumerate(boxes):
            if (cells := _cells_under(box)) is None:
                self._huge.append(index)
            for cell in cells or ():
                self._by_cell[cell].append(index)

    def near(self, area: Box) -> Iterator[int]:
        """Yield the index of each box that touches the area, and of some that don't. It may repeat one."""
        if (cells := _cells_under(area)) is None:
            yield from range(self._count)
            return
        yield from self._huge
        for cell in cells:
            yield from self._by_cell.get(cell, ())


def space_in_view(box: Box, taken: Sequence[Box], view: Box) -> Box:
    """Find free space for a box: wholly in view if possible, else with its header in view, else nearby."""

    def rank(place: Box) -> tuple[int, float, float]:
        if view.contains_point(place.x, place.y):
            return 0 if view.contains(place) else 1, place.y, place.x
        return 2, _is_left_or_above(place, view), math.dist(place.centre, view.centre)

    in_line = {(x + width + GAP, view.y) for x, _, width, _ in taken}
    in_line |= {(view.x, y + height + GAP) for _, y, _, height in taken}
    # A node that would only peek over the view's edge is better placed in line with the others.
    corners = {(view.x, view.y), *(each for each in in_line if view.contains(box.at(*each)))}
    return _best_free(box, corners | _beside_each(box, taken), taken, rank)


def space_near(box: Box, taken: Sequence[Box]) -> Box:
    """Keep the box's place if that is free. Otherwise find the nearest free space, preferably right or below."""
    if box.avoids(taken):
        return box

    def rank(place: Box) -> tuple[float, bool, float]:
        steps = math.hypot((place.x - box.x) / (box.width + GAP), (place.y - box.y) / (box.height + GAP))
        return round(steps, 1), _is_left_or_above(place, box), place.y

    return _best_free(box, _beside_each(box, taken), taken, rank)


def space_beside(box: Box, taken: Sequence[Box], rank: Callable[[Box], tuple[float, ...]]) -> Box:
    """Find the free space of the lowest rank next to one of the taken boxes."""
    return _best_free(box, _beside_each(box, taken), taken, rank)


def grid_layout(boxes: Sequence[Box], aspect: float) -> list[Box]:
    """Arrange boxes in the grid that best fills a screen of this shape. Keep their corner and reading order."""
    order, origin = _reading_order(boxes), Box.around(boxes)

    widths, heights = [boxes[index].width for index in order], [boxes[index].height for index in order]

    def edges(columns: int) -> tuple[list[float], list[float]]:
        """Return where each column and each row starts, and where one more would."""
        across = (max(widths[column::columns]) + GAP for column in range(columns))
        down = (max(heights[start : start + columns]) + GAP for start in range(0, len(order), columns))
        return list(accumulate(across, initial=origin.x)), list(accumulate(down, initial=origin.y))

    def span(columns: int) -> float:
        lefts, tops = edges(columns)
        return max(lefts[-1] - GAP - origin.x, (tops[-1] - GAP - origin.y) * aspect)

    most_columns = min(len(boxes), 2 * math.isqrt(len(boxes)) + 2)
    columns = min(range(most_columns, 0, -1), key=span)
    (lefts, tops), placed = edges(columns), list(boxes)
    for position, index in enumerate(order):
        placed[index] = boxes[index].at(lefts[position % columns], tops[position // columns])
    return placed


def _reading_order(boxes: Sequence[Box]) -> list[int]:
    """Sort boxes by row, then from the left. A box joins the row of the highest box whose middle is below its top."""
    rows, middle = {}, -math.inf
    for index in sorted(range(len(boxes)), key=lambda index: boxes[index].y):
        if boxes[index].y > middle:
            middle = boxes[index].centre[1]
        rows[index] = middle
    return sorted(rows, key=lambda index: (rows[index], boxes[index].x))


def _beside_each(box: Box, taken: Sequence[Box]) -> set[Point]:
    """Return the top left corners that would put the box next to another."""
    corners: set[Point] = set()
    for x, y, width, height in taken:
        corners.update(
            ((x + width + GAP, y), (x, y + height + GAP), (x - GAP - box.width, y), (x, y - GAP - box.height))
        )
    return corners


def _is_left_or_above(place: Box, other: Box) -> bool:
    return place.right <= other.x or place.bottom <= other.y


def _best_free(box: Box, corners: set[Point], taken: Sequence[Box], rank: Callable[[Box], tuple[float, ...]]) -> Box:
    """Return the free place of the lowest rank. One always exists, to the right of the rightmost box."""
    # Where boxes stand in rows, most places are at the corner of another box.
    corners = corners - {each[:2] for each in taken}
    places = iter(sorted((box.at(x, y) for x, y in corners), key=lambda place: (rank(place), place)))
    if (best := next(places)).grown(GAP / 2).avoids(taken):
        return best
    index = BoxIndex(taken)
    return next(each for each in places if (area := each.grown(GAP / 2)).avoids(taken[i] for i in index.near(area)))


def _cells_under(box: Box) -> Iterable[tuple[int, int]] | None:
    """Return None if they are too many."""
    x, y, width, height = box
    columns = range(int(x // CELL), int((x + width) // CELL) + 1)
    rows = range(int(y // CELL), int((y + height) // CELL) + 1)
    return product(columns, rows) if len(columns) * len(rows) <= MAX_CELLS else None
