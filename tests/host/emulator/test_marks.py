"""A shell's marks (OSC 133) reach the host whole, once and in order."""

import pytest

from termyard.host.emulator import Emulator


def receive(*reads):
    events = []
    listeners = dict.fromkeys(["on_reply", "on_report", "on_title", "on_mark"], events.append)
    emulator = Emulator(80, 24, foreground=(255, 255, 255), background=(0, 0, 0), **listeners)
    for read in reads:
        emulator.feed(read)
    return events, emulator.text(scrollback=False)


@pytest.mark.parametrize("end", ["\x07", "\x1b\\"])
def test_split_across_reads(end):
    stream = f"a\x1b]133;C;cmdline_url=漢{end}b\x1b]7501;state=done{end}\x1b]133;D;2{end}c".encode()
    expected = ["C;cmdline_url=漢", "state=done", "D;2"], "abc"
    for cut in range(len(stream) + 1):
        assert receive(stream[:cut], stream[cut:]) == expected, cut
    assert receive(*(bytes([byte]) for byte in stream)) == expected


def test_a_mark_that_never_ends_hides_no_later_one():
    assert receive(b"\x1b]133;C;", *[b"x" * 4000] * 10, b"\x07\x1b]133;D\x1b[m\x1b]13", b"3;D;0\x07")[0] == ["D;0"]
