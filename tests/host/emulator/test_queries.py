"""The emulator answers each query once, as xterm.js would, and a snapshot asks nothing."""

import pytest

from tests.host.emulator.oracle import Received, new_emulator, snapshot_after

SIZE = (80, 24)
# xterm.js answers these without a display, so it can be asked what is right.
LIKE_XTERM = [
    *(b"\x1b[" + query for query in (b"c", b"0c", b">c", b"5n", b"6n", b"?6n", b"4$p")),
    *(b"\x1b[?%d$p" % mode for mode in (1, 7, 25, 69, 1005, 1049, 2004, 2026, 2027, 2031, 9999)),
    b"\x1bP$qr\x1b\\",
    b"\x1bP$qm\x1b\\",
]
OTHERS = {
    b"\x1b[>q": b"\x1bP>|xterm.js(6.0.0)\x1b\\",
    b"\x1b[18t": b"\x1b[8;24;80t",
    b"\x1b[?996n": b"\x1b[?997;1n",
    b"\x1b]10;?\x07": b"\x1b]10;rgb:dddd/eeee/ffff\x07",
    b"\x1b]11;?\x1b\\": b"\x1b]11;rgb:1010/2020/3030\x1b\\",
    b"\x1b]12;?\x07": b"\x1b]12;rgb:dddd/eeee/ffff\x07",
    b"\x1b]4;1;?\x07": b"\x1b]4;1;rgb:cccc/0000/0000\x07",
    b"\x1b]7501;?\x1b\\": b"\x1b]7501;?\x1b\\",
}
UNANSWERED = {
    "kitty keyboard": b"\x1b[?u",
    "kitty graphics": b"\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\",
    "clipboard": b"\x1b]52;c;?\x07",
    "title": b"\x1b]2;title\x07\x1b[21t",
}


def replies_to(*reads, **colors):
    received = Received()
    emulator = new_emulator(*SIZE, received, **colors)
    for read in reads:
        emulator.feed(read)
        emulator.snapshot()
    return received.replies


@pytest.mark.parametrize("query", LIKE_XTERM)
def test_answers_as_xterm_does(stock_oracle, query):
    stream = b"ab\r\nc" + query
    assert replies_to(stream) == [stock_oracle.describe(SIZE, stream)["sent"].encode()]


@pytest.mark.parametrize(("query", "reply"), OTHERS.items())
def test_answers_about_the_display(query, reply):
    assert replies_to(query) == [reply]


@pytest.mark.parametrize("query", [*LIKE_XTERM, *OTHERS])
def test_one_reply_wherever_a_read_ends_and_a_snapshot_is_taken(query):
    for cut in range(len(query) + 1):
        assert len(replies_to(query[:cut], query[cut:], b"more")) == 1, cut


def test_replies_come_in_order():
    assert replies_to(b"\x1b[6nab\x1b[?6nc\x1b[5n") == [b"\x1b[1;1R", b"\x1b[?1;3R", b"\x1b[0n"]


def test_a_light_theme_is_reported_as_light():
    assert replies_to(b"\x1b[?996n", background=(250, 250, 250)) == [b"\x1b[?997;2n"]


@pytest.mark.parametrize("name", UNANSWERED)
def test_no_reply(name):
    assert replies_to(UNANSWERED[name]) == []


def test_a_snapshot_causes_no_reply(stock_oracle):
    size, snapshot = snapshot_after(SIZE, [*LIKE_XTERM, *OTHERS, *UNANSWERED.values()])
    assert stock_oracle.describe(size, snapshot)["sent"] == ""
    assert replies_to(snapshot) == []
