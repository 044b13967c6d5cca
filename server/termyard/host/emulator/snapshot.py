"""Serializes a terminal's state as VT bytes for a fresh xterm.js, even in the middle of a sequence."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product

from pyghostty import GhosttyError

from termyard.host.emulator.ghostty import Ghostty
from termyard.host.emulator.paint import Glyph, glyph_ending_at, paint, pen
from termyard.host.emulator.sequences import (
    CSI,
    DEFAULT_STYLE,
    RESET_STYLE,
    move_to,
    open_link,
    osc,
    printable,
    select_charsets,
    select_style,
)
from termyard.host.emulator.state import Cursor, Screen, State, decode

logger = logging.getLogger(__name__)

_CANCEL = b"\x18"
# An unused OSC, which makes a terminal skip the rest of the current string.
_SKIP_STRING = b"\x1b]9999;"
# A snapshot must not write to the clipboard. xterm.js allows leading zeros and controls in OSC 52's number.
_CLIPBOARD = re.compile(rb"\x1b\][0\x00-\x1f]*5[\x00-\x1f]*2")

_ORIGIN_MODE = 6
# Once DECSCA has been used, erasing no longer spares the cells that SPA protected.
_IGNORE_PROTECTION = f'{CSI}1"q{CSI}0"q'

# See `Ghostty.mode`.
Modes = Callable[[str], bool]

# These are copied as they are: cursor keys, newline, reverse wrap, keypad, focus events, bracketed paste and
# synchronized output.
_PLAIN_MODES = ("?1", "20", "?45", "?66", "?1004", "?2004", "?2026")
_MOUSE_TRACKING = {1: "?9", 2: "?1000", 3: "?1002", 4: "?1003"}
_SGR_PIXELS = 4
# Maps Ghostty's cursor shapes to the steady variants of DECSCUSR.
_CURSOR_SHAPES = {0: 6, 1: 2, 2: 4, 3: 2}
_BLOCK = 1
_TAB_WIDTH = 8
# xterm.js keeps these through a reset: a hidden or blinking cursor, newline mode, and changed colours.
_RESET_LEFTOVERS = f"{CSI}?25h{CSI}?12l{CSI}20l" + "".join(f"\x1b]{number}\x1b\\" for number in (104, 110, 111, 112))
# xterm.js obeys C1 controls, even within a string, where Ghostty treats them as content. So snapshots omit them.
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")


def take_snapshot(ghostty: Ghostty, *, title: str, scrollback: int) -> bytes:
    try:
        encoded, unfinished = _encode(ghostty)
        if _CLIPBOARD.match(unfinished) or _C1_CONTROL.search(unfinished):
            unfinished = _SKIP_STRING
        return serialize(decode(encoded, scrollback), title, ghostty.mode) + unfinished
    except Exception:
        logger.exception("Could not take an exact snapshot; sending the screen as plain text.")
        return _plain_text(ghostty)


def _encode(ghostty: Ghostty) -> tuple[bytes, bytes]:
    """Return Ghostty's encoded state, and any unfinished sequence."""
    try:
        unfinished = ghostty.unfinished_sequence()
    except GhosttyError:  # The string is too long to keep.
        unfinished = _SKIP_STRING if ghostty.is_mid_sequence() else b""
    with suppress(GhosttyError):
        return ghostty.encode(), unfinished
    # Encoding fails within an over-long or malformed string, or on a damaged screen. So cancel, repair and resume.
    ghostty.write(_CANCEL)
    try:
        erase_cut_characters(ghostty)
        return ghostty.encode(), unfinished
    finally:
        ghostty.write(unfinished)


def _plain_text(ghostty: Ghostty) -> bytes:
    try:
        return "\r\n".join(printable(line) for line in ghostty.terminal.text().split("\n")).encode()
    except Exception:
        logger.exception("Could not read the screen.")
        return b""


def erase_cut_characters(ghostty: Ghostty) -> None:
    """Erase the halves of wide characters that narrowing leaves on the alternate screen, which is not reflowed."""
    cols, rows = ghostty.terminal.size
    cursor = ghostty.terminal.cursor
    if ghostty.is_on_alternate():
        halves = (cell for cell in product(range(cols), range(rows)) if ghostty.is_cut_in_half(*cell))
        # Delete and insert, since erasing spares a protected cell.
        erasures = "".join(f"{move_to(*cell)}{CSI}P{CSI}@" for cell in halves)
    else:
        # xterm.js keeps nothing on a hidden alternate screen either.
        erasures = f"{CSI}?47h{_IGNORE_PROTECTION}{CSI}2J{CSI}?47l"
    if erasures:
        with ghostty.temporary_mode(_ORIGIN_MODE, False):
            ghostty.write((erasures + move_to(*cursor)).encode())


def serialize(state: State, title: str, is_set: Modes) -> bytes:
    parts = [_RESET_LEFTOVERS, osc(2, printable(title)) if title else ""]
    for write in (_appearance, _screens, _modes, _cursor):
        parts += write(state, is_set)
    return _C1_CONTROL.sub(b" ", "".join(parts).encode()).replace(b"\x7f", b" ")


def _active(state: State) -> Screen:
    return state.screens[state.on_alternate]


def _appearance(state: State, is_set: Modes) -> Iterator[str]:
    for index, color in state.palette.items():
        yield osc(4, f"{index};#{color.hex()}")
    for number, color in state.special_colors.items():
        yield osc(number, f"#{color.hex()}")
    if state.has_default_cursor and is_set("?12"):
        yield f"{CSI}?12h"


def _screens(state: State, is_set: Modes) -> Iterator[str]:
    yield from _screen(state, state.screens[0], is_set)
    if state.on_alternate:
        # Mode 1049 saves the cursor again, so it is set while the saved one is still in place.
        mode = next((mode for mode in ("?1049", "?1047") if is_set(mode)), "?47")
        yield f"{CSI}{mode}h{RESET_STYLE}{select_charsets(0)}{CSI}2J{CSI}H"
        yield from _screen(state, state.screens[1], is_set)
    yield RESET_STYLE + select_charsets(0)


def _screen(state: State, screen: Screen, is_set: Modes) -> Iterator[str]:
    if not state.has_default_cursor or screen.cursor_shape != _BLOCK:
        yield f"{CSI}{_CURSOR_SHAPES[screen.cursor_shape] - is_set('?12')} q"
    elif screen is not state.screens[0]:
        yield f"{CSI}0 q"
    if state.tab_stops != list(range(_TAB_WIDTH, state.cols - 1, _TAB_WIDTH)):
        yield f"{CSI}3g" + "".join(f"{CSI}{x + 1}G\x1bH" for x in state.tab_stops) + "\r"
    yield paint(screen.rows, state.cols)
    if saved := screen.saved_cursor:
        yield f"{_place(state, screen, saved)}{select_style(saved.style)}{select_charsets(saved.charsets)}\x1b7"


def _modes(state: State, is_set: Modes) -> Iterator[str]:
    top, bottom = state.scroll_region
    if (top, bottom) != (0, state.rows - 1):
        yield f"{CSI}{top + 1};{bottom + 1}r"
    yield from (f"{CSI}{mode}h" for mode in ("?6", *_PLAIN_MODES) if is_set(mode))
    if not is_set("?25"):
        yield f"{CSI}?25l"
    if state.mouse_tracking:
        yield f"{CSI}{_MOUSE_TRACKING[state.mouse_tracking]}h"
    if state.mouse_format == _SGR_PIXELS:
        yield f"{CSI}?1016h"
    elif state.mouse_format and is_set("?1006"):
        yield f"{CSI}?1006h"


def _cursor(state: State, is_set: Modes) -> Iterator[str]:
    """Restore the cursor's position and style, and the modes that affect printing."""
    screen = _active(state)
    cursor = screen.cursor
    origin = state.scroll_region[0] if is_set("?6") else 0
    glyph = _glyph_before(state, screen, cursor)

    yield _place(state, screen, cursor, origin) + select_style(cursor.style) + select_charsets(cursor.charsets)
    if cursor.link:
        yield open_link(cursor.link)
    if not is_set("?7"):
        yield f"{CSI}?7l"

    if is_set("4"):
        yield f"{CSI}4h"
    elif glyph and (glyph.style, glyph.link) == (cursor.style, cursor.link):
        # REP may come next, and xterm.js repeats a character only right after printing it.
        is_translated = glyph.text[0].isascii() and cursor.charsets >> 2 * (cursor.charsets >> 8 & 3) & 2
        if not is_translated:
            yield move_to(glyph.x, cursor.y - origin) + glyph.text


def _place(state: State, screen: Screen, cursor: Cursor, origin: int = 0) -> str:
    if not cursor.pending_wrap or cursor.x < state.cols - 1:
        return move_to(cursor.x, cursor.y - origin)
    # Only printing leaves a wrap pending, so the last cell is printed again.
    glyph = _glyph_before(state, screen, cursor) or Glyph(cursor.x, " ", DEFAULT_STYLE, None)
    before, after = pen(glyph.style, glyph.link)
    return move_to(glyph.x, cursor.y - origin) + before + glyph.text + after


def _glyph_before(state: State, screen: Screen, cursor: Cursor) -> Glyph | None:
    x = cursor.x if cursor.pending_wrap and cursor.x == state.cols - 1 else cursor.x - 1
    return glyph_ending_at(screen.rows[cursor.y - state.rows], x) if x >= 0 and cursor.y < state.rows else None
