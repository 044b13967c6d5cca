"""Finding free space on the canvas, and laying boxes out in a grid."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from termyard.features.canvas.geometry import Box, grid_layout, space_in_view, space_near

boxes = st.builds(Box, st.integers(-2000, 2000), st.integers(-2000, 2000), st.integers(40, 900), st.integers(40, 900))


@given(boxes, st.lists(boxes, max_size=20), boxes)
def test_the_space_that_is_found_is_free_and_of_the_right_size(box, taken, view):
    for room in (space_in_view(box, taken, view), space_near(box, taken)):
        assert room.avoids(taken)
        assert room[2:] == box[2:]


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
