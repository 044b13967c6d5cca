"""A viewer who joins at a random byte has what a watcher has, both then and at the end of the stream."""

from contextlib import closing

import pytest

from tests.host.emulator.judge import Judge, differences
from tests.host.emulator.measure import score
from tests.host.emulator.streams import KINDS, RECORDINGS

with_and_without_resize = pytest.mark.parametrize("resized", [False, True], ids=["one size", "resized"])


@pytest.mark.slow
@with_and_without_resize
@pytest.mark.parametrize("kind", KINDS)
def test_generated_streams(judge, kind, resized):
    result = score(judge, kind, 100, resized=resized, redraw=resized)
    assert result.essentials == result.cuts, result.misses
    assert result.everything >= 0.98 * result.cuts, result.misses


@with_and_without_resize
@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings(judge, name, resized):
    assert score(judge, name, 10, resized=resized, redraw=resized).misses == {}


def test_text_cursor_and_modes_of_recordings_need_no_patches():
    with closing(Judge("widths")) as judge:
        for name in RECORDINGS:
            result = score(judge, name, 5)
            assert result.essentials == result.cuts, (name, result.misses)


def test_every_byte_of_each_kind_of_sequence(judge):
    stream = "a…漢🙂e\u0301\x1b[1;38;2;1;2;3mb\x1b]2;é\x1b\\\x1b]8;;http://a/\x07c\x1b]8;;\x07\x1b(0q\x1b(B\x1bP$qm\x1b\\d\x1b[3b"
    data = stream.encode()
    for cut in range(len(data) + 1):
        assert differences(judge, (20, 3), [data[:cut]], [data[cut:]]) == {}, data[:cut]


def test_the_judge_notices_a_missing_snapshot(judge, monkeypatch):
    monkeypatch.setattr("termyard.host.emulator.Emulator.snapshot", lambda self: b"")
    found = differences(judge, (5, 3), [b"\x1b]2;title\x07\x1b[?1h\x1b[31mwrapped"])
    assert found.keys() == {"text", "cursor", "modes", "styles", "wraps", "pen", "title"}
