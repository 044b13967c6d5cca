"""The three-way merge of two edits to a note."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termyard.features.canvas.editor import merge

texts = st.lists(st.sampled_from("abcdefgh"), max_size=8).map("\n".join)


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("A b c", "a b C", "A b C"),
        ("a b", "x a b c", "x a b"),
        ("a X c", "a Y c", "a X Y c"),
        ("a c", "a Y c", "a Y c"),
    ],
)
def test_both_edits_are_kept(first, second, merged):
    first, second = (text.replace(" ", "\n") for text in (first, second))
    assert merge("a\nb\nc", first, second).split("\n") == merged.split()


@given(texts, texts, texts)
def test_no_new_line_is_lost(base, first, second):
    assert {*first.split(), *second.split()} - {*base.split()} <= {*merge(base, first, second).split()}


@given(texts, texts)
def test_a_single_edit_or_the_same_edit_twice_gives_that_edit(base, edited):
    assert merge(base, edited, base) == merge(base, base, edited) == merge(base, edited, edited) == edited
