"""Finding free space on the canvas, and laying boxes out in a grid."""

import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termyard.features.canvas.geometry import GAP, Box, BoxIndex, grid_layout, space_in_view, space_near

boxes = st.builds(Box, st.integers(-2000, 2000), st.integers(-2000, 2000), st.integers(40, 900), st.integers(40, 900))
huge_boxes = st.builds(Box, *[st.integers(-20_000, 2000)] * 2, *[st.integers(40, 1_000_000)] * 2)


@given(boxes, st.lists(boxes, max_size=20), boxes)
def test_the_space_that_is_found_is_free_and_of_the_right_size(box, taken, view):
    for room in (space_in_view(box, taken, view), space_near(box, taken)):
        assert room.avoids(taken)
        assert room[2:] == box[2:]


@given(st.lists(boxes | huge_boxes, max_size=20), boxes | huge_boxes)
def test_the_index_misses_no_box_that_touches_an_area(taken, area):
    touching = {index for index, box in enumerate(taken) if not area.grown(0.5).avoids([box])}
    assert touching <= set(BoxIndex(taken).near(area))


@pytest.mark.parametrize("seed", range(5))
def test_a_crowded_canvas_gets_the_places_that_trying_each_against_all_would_give(seed):
    def free_places(box):
        corners = [((x + w + GAP, y), (x, y + h + GAP)) for x, y, w, h in taken]
        corners += [((x - GAP - box.width, y), (x, y - GAP - box.height)) for x, y, _, _ in taken]
        places = (box.at(*corner) for pair in corners for corner in pair)
        return [place for place in places if place.grown(GAP / 2).avoids(taken)]

    def steps(place):
        return round(math.hypot(place.x / (place.width + GAP), place.y / (place.height + GAP)), 1)

    chance, view = random.Random(seed), Box(0, 0, 2600, 1e6)
    taken = [Box(0, 0, 360, 280), Box(-50_000, 3000, 51_000, 9000)]
    for _ in range(40):
        box = Box(0, 0, *chance.choice([(360, 280), (820, 592), (chance.uniform(40, 1500), chance.uniform(40, 900))]))
        free = free_places(box)
        near, in_view = space_near(box, taken), space_in_view(box, taken, view)
        assert near in free
        assert steps(near) == min(map(steps, free))
        assert view.contains(in_view)
        assert in_view.grown(GAP / 2).avoids(taken)
        assert all((in_view.y, in_view.x) <= (each.y, each.x) for each in free if view.contains(each))
        taken.append(chance.choice([near, in_view]))


def test_the_work_of_placing_a_box_is_in_proportion_to_the_boxes_that_are_there(monkeypatch):
    def comparisons(count):
        # No two line up, so each place has to be tried.
        taken = [Box(i % 6 * 400 + i / 1000, i // 6 * 320 + i / 1000, 360, 280) for i in range(count)]
        compared.clear()
        space_in_view(Box(0, 0, 360, 280), taken, Box(0, 0, 2600, 1e6))
        return len(compared)

    compared, avoids = [], Box.avoids
    monkeypatch.setattr(Box, "avoids", lambda box, others: avoids(box, (compared.append(o) or o for o in others)))
    assert 0 < comparisons(1000) < 15 * comparisons(100)


def test_space_in_view_is_used_before_space_outside_it():
    view, size = Box(1000, 1000, 1200, 800), Box(0, 0, 400, 300)
    taken = [Box(0, 900, 1500, 600)]
    for _ in range(2):
        taken.append(room := space_in_view(size, taken, view))
        assert view.contains(room)


@given(st.lists(boxes, min_size=1, max_size=20))
def test_a_grid_has_no_overlap_and_starts_where_the_boxes_did(loose):
    grid = grid_layout(loose, 1.5)
    assert all(one.avoids([other]) for one, other in itertools.combinations(grid, 2))
    assert [box[2:] for box in grid] == [box[2:] for box in loose]
    assert Box.around(grid)[:2] == Box.around(loose)[:2]


def test_a_grid_keeps_the_reading_order_of_uneven_rows():
    loose = [Box(x, y, 300, 200) for x, y in [(900, 0), (0, 50), (700, 900), (20, 880)]]
    assert [box[:2] for box in grid_layout(loose, 1.5)] == [(340, 0), (0, 0), (340, 240), (0, 240)]
