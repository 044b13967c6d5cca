"""Wraps Ghostty as one terminal's emulator, configured to match xterm.js."""

import unicodedata
from collections import deque
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from pyghostty._ffi import ffi, lib

from termyard.host.emulator.ghostty import CData, Color, Ghostty, copy
from termyard.host.emulator.marks import MarkScanner
from termyard.host.emulator.sequences import CSI
from termyard.host.emulator.snapshot import take_snapshot
from termyard.host.emulator.xterm_compat import PALETTE, CorrectingWriter, is_dark, translate_reply

SCROLLBACK_LINES = 10_000
# This fits any title or link. A viewer that attaches within a longer string, such as an image, skips it.
_LONGEST_UNFINISHED_SEQUENCE = 64 * 1024
_AUTOWRAP, _SYNCHRONIZED_OUTPUT = 7, 2026
# Cursor keys, the cursor, the keypad, the mouse, focus events, the alternate screen and bracketed paste.
_INPUT_MODES = (1, 25, 66, 9, 1000, 1002, 1003, 1006, 1016, 1004, 1049, 2004)
# Dim grey lies between the text colours of dark and light themes.
_GREY_SPREAD, _DIM_SHADES = 20, range(90, 181)

# Viewers differ in font and zoom, so sizes in pixels are nominal.
CELL_PIXELS = (8, 16)

_STATUS_PREFIX = b"7501;"
# OSC 7501 allows 4,096 bytes, including two that open the sequence and up to two that close it.
_LONGEST_STATUS = 4096 - 4


class Emulator:
    """Usable from any thread, but only one at a time. Callbacks run within `feed`, in stream order."""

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
        on_mark: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._marks, self._on_mark = MarkScanner(), on_mark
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
        self._callbacks = Callbacks(
            ghostty, dark=is_dark(background), on_reply=on_reply, on_report=on_report, on_title=on_title
        )
        self._writer = CorrectingWriter(ghostty, self._callbacks.reply)

    def feed(self, data: bytes) -> None:
        for part, mark in self._marks.split(data):
            self._writer.write(part)
            while self._callbacks.pending:
                self._callbacks.pending.popleft()()
            if mark:
                self._on_mark(mark)

    def resize(self, cols: int, rows: int) -> None:
        ghostty = self._ghostty
        # Reflow must fit under the limit at both widths.
        needed = _scrollback_bytes(cols, rows)
        ghostty.set_limit("SCROLLBACK_MAX_BYTES", max(needed, _scrollback_bytes(*ghostty.terminal.size)))
        # Unlike xterm.js, Ghostty reflows only with autowrap on, and ends synchronized output on a resize.
        with ghostty.temporary_mode(_AUTOWRAP, True), ghostty.temporary_mode(_SYNCHRONIZED_OUTPUT, False):
            ghostty.terminal.resize(cols, rows, *CELL_PIXELS)
        ghostty.set_limit("SCROLLBACK_MAX_BYTES", needed)

    def snapshot(self) -> bytes:
        """Return VT bytes that recreate this state in a fresh xterm.js, even in mid-sequence."""
        return take_snapshot(self._ghostty, title=self._callbacks.title, scrollback=SCROLLBACK_LINES)

    def text(self, *, scrollback: bool) -> str:
        """Return the visible rows or, with `scrollback`, all lines unwrapped."""
        terminal = self._ghostty.terminal
        return str(terminal.contents() if scrollback else terminal.text())

    def title(self) -> str:
        return self._callbacks.title

    def cursor(self) -> tuple[int, int]:
        """Return (column, row)."""
        x, y = self._ghostty.terminal.cursor
        return x, y

    def row_above(self) -> str:
        """Return the row above the cursor. A line that fills its last row can leave a blank one, which is skipped."""
        y = self.cursor()[1]
        rows = (self._ghostty.rest_of_row(0, row).rstrip() for row in (y - 1, y - 2) if row >= 0)
        return next(filter(None, rows), "")

    def hint(self) -> str:
        """Return the rest of the cursor's row if it is dim. The cursor's own cell is often inverted instead."""
        x, y = self.cursor()
        terminal, rest = self._ghostty.terminal, self._ghostty.rest_of_row(x, y)
        behind = x + (2 if rest and unicodedata.east_asian_width(rest[0]) in ("W", "F") else 1)
        return rest if behind < terminal.size[0] and _is_dim(terminal.style(behind, y)) else ""

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""
        return self._ghostty.mode(f"?{number}")

    def input_modes(self) -> list[int]:
        """Return the modes that a program sets once, and doesn't set again when it redraws."""
        return [number for number in _INPUT_MODES if self.mode(number)]

    def set_input_modes(self, modes: Collection[int]) -> None:
        # Resetting any mouse mode turns the mouse off, so the resets go first.
        changes = sorted((number in modes, number) for number in _INPUT_MODES if self.mode(number) != (number in modes))
        self.feed("".join(f"{CSI}?{number}{'h' if is_set else 'l'}" for is_set, number in changes).encode())

    def compress(self) -> bool:
        """Compress a little scrollback. Return True when all is done."""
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
    """Allow 8 bytes a cell, a quarter more for styles and links, and room for partly filled pages."""
    return (SCROLLBACK_LINES + rows) * (cols + 4) * 10 + 1_000_000


class Callbacks:
    """Queues callbacks in `pending` until Ghostty returns, since it is not re-entrant."""

    def __init__(
        self,
        ghostty: Ghostty,
        *,
        dark: bool,
        on_reply: Callable[[bytes], None],
        on_report: Callable[[str], None],
        on_title: Callable[[str], None],
    ) -> None:
        self.pending: deque[Callable[[], None]] = deque()
        # Ghostty forgets its title in a full reset, and xterm.js doesn't.
        self.title = ""
        self._ghostty = ghostty
        self._dark = dark
        self._on_reply, self._on_report, self._on_title = on_reply, on_report, on_title
        ghostty.set_callback("WRITE_PTY", "GhosttyTerminalWritePtyFn", self._answered)
        ghostty.set_callback("TITLE_CHANGED", "GhosttyTerminalTitleChangedFn", self._title_changed)
        ghostty.set_callback("SIZE", "GhosttyTerminalSizeFn", self._report_size)
        ghostty.set_callback("COLOR_SCHEME", "GhosttyTerminalColorSchemeFn", self._report_color_scheme)
        ghostty.set_callback("UNKNOWN_SEQUENCE", "GhosttyTerminalUnknownSequenceFn", self._unknown_sequence)
        ghostty.set_limit("UNKNOWN_MAX_BYTES", _LONGEST_STATUS)

    def reply(self, reply: bytes) -> None:
        self.pending.append(partial(self._on_reply, reply))

    def _answered(self, _terminal: CData, _user_data: CData, data: CData, length: int) -> None:
        if reply := translate_reply(copy(data, length)):
            self.reply(reply)

    def _title_changed(self, _terminal: CData, _user_data: CData) -> None:
        self.title = self._ghostty.title()
        self.pending.append(partial(self._on_title, self.title))

    def _report_size(self, _terminal: CData, _user_data: CData, size: CData) -> bool:
        size.columns, size.rows = self._ghostty.terminal.size
        size.cell_width, size.cell_height = CELL_PIXELS
        return True

    def _report_color_scheme(self, _terminal: CData, _user_data: CData, scheme: CData) -> bool:
        scheme[0] = lib.GHOSTTY_COLOR_SCHEME_DARK if self._dark else lib.GHOSTTY_COLOR_SCHEME_LIGHT
        return True

    def _unknown_sequence(self, _terminal: CData, _user_data: CData, sequence: CData) -> None:
        if sequence.tag != lib.GHOSTTY_TERMINAL_UNKNOWN_SEQUENCE_OSC or sequence.value.osc.truncated:
            return
        content = copy(sequence.value.osc.content.ptr, sequence.value.osc.content.len)
        if content == _STATUS_PREFIX + b"?":
            self.reply(b"\x1b]%s\x1b\\" % content)
        elif content.startswith(_STATUS_PREFIX):
            self.pending.append(partial(self._on_report, content.removeprefix(_STATUS_PREFIX).decode(errors="replace")))
