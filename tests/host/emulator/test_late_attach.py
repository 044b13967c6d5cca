"""A viewer that attaches at a random byte matches one that saw the whole stream."""

from contextlib import closing

import pytest

from tests.host.emulator.measure import score
from tests.host.emulator.oracle import Oracle, differences
from tests.host.emulator.streams import KINDS, RECORDINGS

with_and_without_resize = pytest.mark.parametrize("resized", [False, True], ids=["one size", "resized"])


@pytest.mark.slow
@with_and_without_resize
@pytest.mark.parametrize("kind", KINDS)
def test_generated_streams(oracle, kind, resized):
    result = score(oracle, kind, 100, resized=resized, redraw=resized)
    assert result.essentials == result.cuts, result.misses
    assert result.everything >= 0.98 * result.cuts, result.misses


@with_and_without_resize
@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings(oracle, name, resized):
    assert score(oracle, name, 10, resized=resized, redraw=resized).misses == {}


def test_text_cursor_and_modes_of_recordings_need_no_patches():
    with closing(Oracle("widths")) as oracle:
        for name in RECORDINGS:
            result = score(oracle, name, 5)
            assert result.essentials == result.cuts, (name, result.misses)


def test_every_byte_of_each_kind_of_sequence(oracle):
    stream = "a…漢🙂e\u0301\x1b[1;38;2;1;2;3mb\x1b]2;é\x1b\\\x1b]8;;http://a/\x07c\x1b]8;;\x07\x1b(0q\x1b(B\x1bP$qm\x1b\\d\x1b[3b"
    data = stream.encode()
    for cut in range(len(data) + 1):
        assert differences(oracle, (20, 3), [data[:cut]], [data[cut:]]) == {}, data[:cut]


def test_the_oracle_notices_a_missing_snapshot(oracle, monkeypatch):
    monkeypatch.setattr("termyard.host.emulator.Emulator.snapshot", lambda self: b"")
    found = differences(oracle, (5, 3), [b"\x1b]2;title\x07\x1b[?1h\x1b[31mwrapped"])
    assert found.keys() == {"text", "cursor", "modes", "styles", "wraps", "pen", "title"}
