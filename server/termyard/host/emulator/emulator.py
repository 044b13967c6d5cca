"""One terminal's emulator."""

import unicodedata
from collections.abc import Callable
from typing import Any

from pyghostty._ffi import ffi

from termyard.host.emulator.callbacks import CELL_PIXELS, Callbacks
from termyard.host.emulator.ghostty import Color, Ghostty
from termyard.host.emulator.snapshot import take_snapshot
from termyard.host.emulator.xterm_compat import PALETTE, CorrectingWriter, is_dark

SCROLLBACK_LINES = 10_000
# Longer than any title or link. A longer string, such as an image, is skipped by a viewer who joins within it.
_LONGEST_UNFINISHED_SEQUENCE = 64 * 1024
_AUTOWRAP, _SYNCHRONIZED_OUTPUT = 7, 2026
# A grey that is neither a dark theme's text nor a light one's.
_GREY_SPREAD, _DIM_SHADES = 20, range(90, 181)


class Emulator:
    """Any thread may use an emulator, but only one at a time. The callbacks run within `feed`, in stream order."""

    def __init__(
        self,
        cols: int,
        rows: int,
        *,
        foreground: Color,
        background: Color,
        on_reply: Callable[[bytes], None],
        on_report: Callable[[str], None],
        on_title: Callable[[str], None],
    ) -> None:
        self._ghostty = ghostty = Ghostty(cols, rows)
        ghostty.set_colors("COLOR_FOREGROUND", [foreground])
        ghostty.set_colors("COLOR_BACKGROUND", [background])
        ghostty.set_colors("COLOR_PALETTE", PALETTE)
        # A limit in lines makes scrolling eight times slower than one in bytes.
        ghostty.set("SCROLLBACK_MAX_LINES")
        ghostty.set_limit("SCROLLBACK_MAX_BYTES", _scrollback_bytes(cols, rows))
        ghostty.set_limit("CONTINUATION_MAX_BYTES", _LONGEST_UNFINISHED_SEQUENCE)
        # Viewers can show no images or custom glyphs, and handle the clipboard themselves.
        ghostty.set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))
        ghostty.set("GLYPH_PROTOCOL", ffi.new("bool*", False))
        ghostty.set_limit("APC_MAX_BYTES", 0)
        ghostty.set_limit("CLIPBOARD_WRITE_MAX_BYTES", 0)
        self._effects = Callbacks(
            ghostty, dark=is_dark(background), on_reply=on_reply, on_report=on_report, on_title=on_title
        )
        self._writer = CorrectingWriter(ghostty, self._effects.reply)

    def feed(self, data: bytes) -> None:
        self._writer.write(data)
        while self._effects.pending:
            self._effects.pending.popleft()()

    def resize(self, cols: int, rows: int) -> None:
        ghostty = self._ghostty
        # Reflow must fit under the limit at both widths.
        needed = _scrollback_bytes(cols, rows)
        ghostty.set_limit("SCROLLBACK_MAX_BYTES", max(needed, _scrollback_bytes(*ghostty.terminal.size)))
        # Unlike xterm.js, Ghostty reflows only with autowrap on, and takes a resize to end synchronized output.
        with ghostty.temporary_mode(_AUTOWRAP, True), ghostty.temporary_mode(_SYNCHRONIZED_OUTPUT, False):
            ghostty.terminal.resize(cols, rows, *CELL_PIXELS)
        ghostty.set_limit("SCROLLBACK_MAX_BYTES", needed)

    def snapshot(self) -> bytes:
        """VT bytes that bring a fresh xterm.js of this size to this state. The live stream may follow from any byte."""
        return take_snapshot(self._ghostty, title=self._effects.title, scrollback=SCROLLBACK_LINES)

    def text(self, *, scrollback: bool) -> str:
        """The screen's rows as shown; or, with scrollback, all lines with soft wraps undone."""
        terminal = self._ghostty.terminal
        return str(terminal.contents() if scrollback else terminal.text())

    def title(self) -> str:
        return self._effects.title

    def cursor(self) -> tuple[int, int]:
        """Its column and its row."""
        x, y = self._ghostty.terminal.cursor
        return x, y

    def hint(self) -> str:
        """The rest of the cursor's row if that is dim. The cursor's own cell is often drawn inverted instead."""
        x, y = self.cursor()
        terminal, rest = self._ghostty.terminal, self._ghostty.rest_of_row(x, y)
        behind = x + (2 if rest and unicodedata.east_asian_width(rest[0]) in ("W", "F") else 1)
        return rest if behind < terminal.size[0] and _is_dim(terminal.style(behind, y)) else ""

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""
        return self._ghostty.mode(f"?{number}")

    def compress(self) -> bool:
        """Take one short step of compressing scrollback. True when nothing is left to do."""
        return self._ghostty.compress()

    def close(self) -> None:
        self._ghostty.close()


def _is_dim(style: dict[str, Any]) -> bool:
    match style:
        case {"faint": True} | {"fg": ("palette", 8)}:  # Bright black is the grey of a theme with 16 colours.
            return True
        case {"fg": ("palette", int(number))} if number >= 16:
            return _is_grey(PALETTE[number])
        case {"fg": ("rgb", shades)}:
            return _is_grey(shades)
    return False


def _is_grey(color: Color) -> bool:
    return max(color) - min(color) <= _GREY_SPREAD and max(color) in _DIM_SHADES


def _scrollback_bytes(cols: int, rows: int) -> int:
    """Eight bytes a cell, a quarter more for styles and links, and room for the pages that are partly filled."""
    return (SCROLLBACK_LINES + rows) * (cols + 4) * 10 + 1_000_000
