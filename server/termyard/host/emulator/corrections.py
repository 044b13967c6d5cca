"""Follow up the few sequences that Ghostty and xterm.js take differently, so that the two stay in step."""

import re
from collections.abc import Callable

from termyard.host.emulator.ghostty import Ghostty

# Modes that xterm.js lacks and that would move text: 132 columns, side margins, wider reverse wrap, grapheme widths.
_FOREIGN_MODES = (40, 69, 1045, 2027)
_SEQUENCES = re.compile(
    rb"\x1b\[(?:(?P<soft_reset>!p)|(?P<clear_tab>g)"
    rb"|\?(?:(?P<position>6n)|(?P<alternate>1049h)|(?:\d{0,4};){0,8}(?:%s)(?:;\d{0,4}){0,8}h))"
    % b"|".join(b"%d" % mode for mode in _FOREIGN_MODES)
)
_LONGEST_SEQUENCE = 96

# Ghostty ignores DECSTR. This is what xterm.js does for it, but for putting the cursor back.
_SOFT_RESET = (
    b"\x1b[4l\x1b[?1;6;45;66;1004;2004;2026l\x1b[?7;25h\x1b[r\x1b[0m\x1b]8;;\x1b\\\x1b[0 q"
    b"\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b7"
)


class CorrectingWriter:
    def __init__(self, ghostty: Ghostty, reply: Callable[[bytes], None]) -> None:
        self._ghostty = ghostty
        self._reply = reply
        self._tail = b""  # A sequence may begin in one read and end in the next.

    def write(self, data: bytes) -> None:
        window = self._tail + data
        self._tail = window[-_LONGEST_SEQUENCE:]
        # These searches are faster than the pattern, and most bulk output has none of the three.
        if b"?" not in window and b"!" not in window and b"\x1b[g" not in window:
            self._ghostty.write(data)
            return
        written = len(window) - len(data)
        for sequence in _SEQUENCES.finditer(window):
            if sequence.end() > written:
                self._ghostty.write(window[written : sequence.end()])
                written = sequence.end()
                self._correct(sequence)
        self._ghostty.write(window[written:])

    def _correct(self, sequence: re.Match[bytes]) -> None:
        x, y = self._ghostty.terminal.cursor
        if sequence["position"]:
            self._reply(b"\x1b[?%d;%dR" % (y + 1, x + 1))
        elif sequence["soft_reset"]:
            self._ghostty.write(_SOFT_RESET + b"\x1b[%d;%dH" % (y + 1, x + 1))
        elif sequence["clear_tab"]:
            self._ghostty.write(b"\x1b[0g")  # Ghostty ignores TBC without its parameter.
        elif sequence["alternate"]:
            self._ghostty.write(b"\x1b[2J")  # xterm.js fills the new screen with the current background.
        else:
            for mode in _FOREIGN_MODES:
                self._ghostty.set_mode(mode, False)
