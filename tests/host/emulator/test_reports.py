"""Status reports (OSC 7501) and titles reach the host whole, once and in order."""

import pytest

from termyard.host.emulator import Emulator
from tests.host.emulator.oracle import Received, new_emulator


def receive(*reads):
    received = Received()
    emulator = new_emulator(received=received)
    for read in reads:
        emulator.feed(read)
        emulator.snapshot()
    return received


@pytest.mark.parametrize("end", ["\x07", "\x1b\\"])
def test_split_across_reads(end):
    stream = f"a\x1b]7501;state=working{end}b\x1b]0;naïve 漢{end}\x1b]7501;state=done{end}".encode()
    expected = Received(reports=["state=working", "state=done"], titles=["naïve 漢"])
    for cut in range(len(stream) + 1):
        assert receive(stream[:cut], stream[cut:]) == expected, cut
    assert receive(*(bytes([byte]) for byte in stream)) == expected


def test_reports_titles_and_replies_keep_their_order():
    events = []
    listeners = dict.fromkeys(["on_reply", "on_report", "on_title"], events.append)
    emulator = Emulator(80, 24, foreground=(255, 255, 255), background=(0, 0, 0), **listeners)
    emulator.feed(b"\x1b]7501;state=idle\x07\x1b]2;one\x07\x1b[5n\x1b]2;two\x07\x1b]7501;state=done\x07")
    assert events == ["state=idle", "one", b"\x1b[0n", "two", "state=done"]


def test_a_report_that_is_too_long_is_dropped_whole():
    assert receive(b"\x1b]7501;msg=" + b"x" * 5000 + b"\x07\x1b]7501;state=idle\x07").reports == ["state=idle"]


def test_other_sequences_are_not_reports():
    assert receive(b"\x1b]75010;state=idle\x07\x1b]7501;?\x07\x1b_7501;state=idle\x1b\\").reports == []


def test_a_snapshot_repeats_no_report():
    emulator = new_emulator()
    emulator.feed(b"\x1b]7501;state=working\x07")
    assert receive(emulator.snapshot()).reports == []
