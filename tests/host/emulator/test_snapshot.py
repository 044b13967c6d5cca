"""What a snapshot restores, as xterm.js without our patches shows it."""

import pytest

from termyard.host.emulator import SCROLLBACK_LINES
from tests.host.emulator.oracle import RESET, differences, new_emulator, snapshot_after

SIZE = (20, 5)
PRIVATE_MODES = (1, 9, 12, 45, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004, 2026)
LINK, END_LINK = "\x1b]8;;https://example.com/\x1b\\", "\x1b]8;;\x1b\\"


@pytest.fixture
def join(stock_oracle):
    """Check that a viewer who joins between two outputs has all that a watcher has, and describe it."""

    def join(before, after=""):
        assert differences(stock_oracle, SIZE, [before.encode()], [after.encode()]) == {}
        return stock_oracle.describe(*snapshot_after(SIZE, [before.encode()]), after.encode())

    return join


def numbered_lines(count, width):
    return "".join(f"\x1b[3{n % 8}m{n:-<{width}}\x1b[m\r\n" for n in range(count)).encode()


def test_style_does_not_bleed_into_skipped_cells(join):
    assert join("\x1b[41;4ma\x1b[3Cb")["styles"][0] == "0:bg=1,underline=1/-1 1: 4:bg=1,underline=1/-1 5:"


def test_erased_cells_keep_their_background(join):
    assert join("a\x1b[44m\x1b[K\x1b[m")["styles"][0] == "1:bg=4"


def test_soft_wraps_stay_soft_and_full_lines_stay_apart(join):
    assert join("a" * 25 + "\r\n" + "b" * 20 + "\r\nc")["wraps"] == [False, True, False, False, False]


def test_soft_wrap_before_a_wide_character(join):
    assert join("a" * 19 + "漢")["wraps"][1]


def test_pending_wrap(join):
    assert join("a" * 20, "b")["text"][:2] == ["a" * 20, "b"]


def test_links(join):
    assert "https://example.com/" in join(f"{LINK}here{END_LINK} not")["styles"][0]


def test_link_that_is_still_open(join):
    assert "https://example.com/" in join(LINK, f"here{END_LINK}")["styles"][0]


@pytest.mark.parametrize("after", ["", "\x1bc"], ids=["plain", "after a full reset"])
def test_title(join, after):
    assert join(f"\x1b]0;first\x07\x1b]2;naïve 漢字\x1b\\{after}")["title"] == "naïve 漢字"


@pytest.mark.parametrize("number", range(1, 7))
def test_cursor_shape(join, number):
    shape = ["block", "underline", "bar"][(number - 1) // 2]
    assert join(f"\x1b[{number} q")["cursorShape"] == [shape, number % 2 == 1]


@pytest.mark.parametrize("shapes", [("", "\x1b[6 q"), ("\x1b[4 q", "\x1b[6 q"), ("\x1b[4 q", "\x1b[0 q")])
def test_each_screen_has_its_cursor_shape(oracle, shapes):
    assert differences(oracle, SIZE, ["\x1b[?1049h".join(shapes).encode()], [b"\x1b[?1049l"]) == {}


def test_saved_cursor(join):
    assert join("\x1b[2;3H\x1b[32m\x1b7\x1b[m\x1b[H", "\x1b8x")["styles"][1] == "2:fg=2 3:"


def test_margins_and_origin_mode(join):
    assert join("top\x1b[2;4r\x1b[?6h\x1b[2;2H", "a\n\nb")["text"] == ["top", " a", "", "  b", ""]


def test_tab_stops(join):
    assert join("\x1b[9G\x1b[g\x1b[4G\x1bH\r", "\ta\tb")["text"][0] == "   a            b"


def test_line_drawing_charset(join):
    assert join("\x1b(0l", "qk")["text"][0] == "┌─┐"


def test_changed_colours(join):
    assert len(join("\x1b]4;1;#010203\x07\x1b]11;#040506\x07")["colors"]) == 2


@pytest.mark.parametrize("mode", ["4h", "20h", "?7l", "?25l", *(f"?{mode}h" for mode in PRIVATE_MODES)])
def test_modes(join, mode):
    assert join(f"\x1b[{mode}") != join("")


@pytest.mark.parametrize("mode", [47, 1047, 1049])
def test_both_screens(join, mode):
    before = "".join(f"line {n}\r\n" for n in range(8)) + f"$ \x1b[?{mode}h\x1b[Heditor"
    shown = join(before)
    assert (shown["modes"]["screen"], shown["text"][0], shown["text"][-5]) == ("alternate", "line 0", "editor")
    assert join(before, f"\x1b[?{mode}l")["text"][-1] == "$"


@pytest.mark.parametrize("on_top", [b"", b"\x1b[?1049heditor"], ids=["shown", "under the alternate screen"])
def test_full_scrollback(stock_oracle, on_top):
    stream = numbered_lines(SCROLLBACK_LINES + 3000, 19) + on_top
    assert differences(stock_oracle, SIZE, [stream]) == {}


@pytest.mark.parametrize("cols", [40, 120, 400])
def test_scrollback_stays_full_through_compression_and_a_resize(cols):
    emulator = new_emulator(80, 24)
    emulator.feed(numbered_lines(3 * SCROLLBACK_LINES, 39))
    before = emulator.snapshot()
    while not emulator.compress():
        pass
    assert emulator.snapshot() == before
    emulator.resize(cols, 24)
    assert emulator.snapshot().count(b"\r\n") == SCROLLBACK_LINES + 23


def test_nothing_is_left_of_what_a_viewer_showed_before(stock_oracle):
    earlier = b"old\x1b[?1049h\x1b[?25l\x1b[?12h\x1b[20h\x1b[?1003h\x1b]4;1;#010203\x07\x1b[31m\x1b]2;unfinished"
    _, snapshot = snapshot_after(SIZE, [b"new"])
    assert stock_oracle.describe(SIZE, earlier, RESET, snapshot) == stock_oracle.describe(SIZE, b"new")


@pytest.mark.parametrize("start", [b"\x1b]52;c;aG", b"\x1b]052;c;aG"])
def test_joining_within_a_clipboard_write_does_not_write(stock_oracle, start):
    joined = stock_oracle.describe(*snapshot_after(SIZE, [start]), b"k=\x07ok")
    assert (joined["clipboard"], joined["text"][0]) == ([], "ok")


def test_joining_within_a_very_long_string_skips_the_rest(join):
    assert join("a\x1b]1337;" + "x" * 100_000, "xxx\x07b")["text"][0] == "ab"


@pytest.mark.parametrize("protection", ["", "\x1bV"], ids=["plain", "protected"])
@pytest.mark.parametrize("sizes", [[(5, 5)], [(5, 5), SIZE]], ids=["narrow", "wide again"])
def test_wide_character_cut_by_narrowing_the_alternate_screen(stock_oracle, sizes, protection):
    size, snapshot = snapshot_after(SIZE, [f"\x1b[?1049h{protection}\x1b[31mabcd漢".encode(), *sizes])
    joined = stock_oracle.describe(size, snapshot)
    assert (joined["text"][5], joined["styles"][5]) == ("abcd", "0:fg=1 4:")


@pytest.mark.parametrize("protection", ["", "\x1bV"], ids=["plain", "protected"])
def test_wide_character_cut_on_the_hidden_alternate_screen(stock_oracle, protection):
    size, snapshot = snapshot_after(SIZE, [f"\x1b[31m$\x1b[?1049h{protection}abc漢\x1b[?1049l".encode(), (5, 5)])
    assert stock_oracle.describe(size, snapshot)["styles"][0] == "0:fg=1 1:"


def test_a_failed_snapshot_degrades_to_plain_text(monkeypatch, caplog):
    monkeypatch.setattr("termyard.host.emulator.state.MAGIC", b"a later format")
    assert snapshot_after(SIZE, [b"\x1b[31mone\r\ntwo"])[1].rstrip() == b"one\r\ntwo"
    assert "plain text" in caplog.text
    caplog.clear()
