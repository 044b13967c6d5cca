"""Canvas layout, in pixels at 100% zoom: finds free space for a box, and arranges boxes in a grid."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

GAP = 40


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
        return self._replace(x=x, y=y)

    def grown(self, margin: float) -> Self:
        return type(self)(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def contains_point(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def contains(self, other: Self) -> bool:
        return self.contains_point(other.x, other.y) and self.contains_point(other.right, other.bottom)

    def avoids(self, others: Iterable[Self]) -> bool:
        left, top, right, bottom = self.x, self.y, self.right, self.bottom
        return not any(x < right and y < bottom and left < x + w and top < y + h for x, y, w, h in others)


def space_in_view(box: Box, taken: Sequence[Box], view: Box) -> Box:
    """Find free space for a box: wholly in view if possible, else with its header in view, else nearby."""

    def rank(place: Box) -> tuple[int, float, float]:
        if view.contains_point(place.x, place.y):
            return 0 if view.contains(place) else 1, place.y, place.x
        return 2, _is_left_or_above(place, view), math.dist(place.centre, view.centre)

    in_line = [box.at(each.right + GAP, view.y) for each in taken]
    in_line += [box.at(view.x, each.bottom + GAP) for each in taken]
    # A node that would only peek over the view's edge is better placed in line with the others.
    places = {box.at(view.x, view.y), *(each for each in in_line if view.contains(each)), *_beside_each(box, taken)}
    return _first_free(sorted(places, key=rank), taken)


def space_near(box: Box, taken: Sequence[Box]) -> Box:
    """Keep the box's place if that is free. Otherwise find the nearest free space, preferably right or below."""
    if box.avoids(taken):
        return box

    def rank(place: Box) -> tuple[float, bool, float]:
        steps = math.hypot((place.x - box.x) / (box.width + GAP), (place.y - box.y) / (box.height + GAP))
        return round(steps, 1), _is_left_or_above(place, box), place.y

    return _first_free(sorted(set(_beside_each(box, taken)), key=rank), taken)


def grid_layout(boxes: Sequence[Box], aspect: float) -> list[Box]:
    """Arrange boxes in the grid that best fills a screen of this shape. Keep their corner and reading order."""
    order, origin = _reading_order(boxes), Box.around(boxes)

    def lay_out(columns: int) -> list[Box]:
        widths = [max(boxes[index].width for index in order[column::columns]) for column in range(columns)]
        placed, y = list(boxes), origin.y
        for start in range(0, len(order), columns):
            row, x = order[start : start + columns], origin.x
            for index, width in zip(row, widths, strict=False):
                placed[index], x = boxes[index].at(x, y), x + width + GAP
            y += max(boxes[index].height for index in row) + GAP
        return placed

    def span(grid: list[Box]) -> float:
        whole = Box.around(grid)
        return max(whole.width, whole.height * aspect)

    most_columns = min(len(boxes), 2 * math.isqrt(len(boxes)) + 2)
    return min(map(lay_out, range(most_columns, 0, -1)), key=span)


def _reading_order(boxes: Sequence[Box]) -> list[int]:
    """Sort boxes by row, then from the left. A box joins the row of the highest box whose middle is below its top."""
    rows, middle = {}, -math.inf
    for index in sorted(range(len(boxes)), key=lambda index: boxes[index].y):
        if boxes[index].y > middle:
            middle = boxes[index].centre[1]
        rows[index] = middle
    return sorted(rows, key=lambda index: (rows[index], boxes[index].x))


def _beside_each(box: Box, taken: Sequence[Box]) -> Iterator[Box]:
    for each in taken:
        yield box.at(each.right + GAP, each.y)
        yield box.at(each.x, each.bottom + GAP)
        yield box.at(each.x - GAP - box.width, each.y)
        yield box.at(each.x, each.y - GAP - box.height)


def _is_left_or_above(place: Box, other: Box) -> bool:
    return place.right <= other.x or place.bottom <= other.y


def _first_free(places: Iterable[Box], taken: Sequence[Box]) -> Box:
    """Return the first free place. One always exists, to the right of the rightmost box."""
    return next(place for place in places if place.grown(GAP / 2).avoids(taken))
