"""Makes Ghostty behave like xterm.js, which the user sees: in sequences, query replies and colours."""

import re
from collections.abc import Callable
from itertools import product

from termyard.host.emulator.ghostty import Color, Ghostty

# Modes that xterm.js lacks and that would move text: 132 columns, side margins, wider reverse wrap, grapheme widths.
_UNSUPPORTED_MODES = (40, 69, 1045, 2027)
_SEQUENCES = re.compile(
    rb"\x1b\[(?:(?P<soft_reset>!p)|(?P<clear_tab>g)"
    rb"|\?(?:(?P<position>6n)|(?P<alternate>1049h)|(?:\d{0,4};){0,8}(?:%s)(?:;\d{0,4}){0,8}h))"
    % b"|".join(b"%d" % mode for mode in _UNSUPPORTED_MODES)
)
_LONGEST_SEQUENCE = 96

# Ghostty ignores DECSTR. This is xterm.js's effect, except for restoring the cursor.
_SOFT_RESET = (
    b"\x1b[4l\x1b[?1;6;45;66;1004;2004;2026l\x1b[?7;25h\x1b[r\x1b[0m\x1b]8;;\x1b\\\x1b[0 q"
    b"\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b7"
)

# Both give the same position, status, size, colour scheme, settings (DECRQSS) and colours.
_SHARED_REPLIES = re.compile(rb"\x1b(?:\[(?:\d+;\d+R|0n|[468];\d+;\d+t|\?997;[12]n)|P[01]\$r|\](?:4|1[012]);)")
_IDENTITIES = {
    re.compile(rb"\x1b\[\?[\d;]+c"): b"\x1b[?1;2c",
    re.compile(rb"\x1b\[>[\d;]+c"): b"\x1b[>0;276;0c",
    re.compile(rb"\x1bP>\|"): b"\x1bP>|xterm.js(6.0.0)\x1b\\",
}

_MODE_REPORT = re.compile(rb"\x1b\[(\??\d+);\d\$y")
_SWITCHABLE_MODES = {b"4", b"20"} | {
    b"?%d" % number
    for number in (1, 6, 7, 9, 12, 25, 45, 47, 66, 1000, 1002, 1003, 1004, 1006, 1016, 1047, 1049, 2004, 2026)
}
_UNKNOWN, _SET, _ALWAYS_SET, _NEVER_SET = 0, 1, 3, 4
_FIXED_MODES = {
    b"2": _NEVER_SET,
    b"12": _ALWAYS_SET,
    b"?8": _ALWAYS_SET,
    b"?67": _NEVER_SET,
    b"?1005": _NEVER_SET,
    b"?1015": _NEVER_SET,
    b"?1048": _SET,
}

_NORMAL = (0x2E3436, 0xCC0000, 0x4E9A06, 0xC4A000, 0x3465A4, 0x75507B, 0x06989A, 0xD3D7CF)
_BRIGHT = (0x555753, 0xEF2929, 0x8AE234, 0xFCE94F, 0x729FCF, 0xAD7FA8, 0x34E2E2, 0xEEEEEC)
_LEVELS = (0, 95, 135, 175, 215, 255)

_ANSI = tuple((color >> 16, color >> 8 & 255, color & 255) for color in _NORMAL + _BRIGHT)
_CUBE = tuple(product(_LEVELS, _LEVELS, _LEVELS))
_GREYS = tuple((level, level, level) for level in range(8, 239, 10))

PALETTE = (*_ANSI, *_CUBE, *_GREYS)


class CorrectingWriter:
    """Writes to Ghostty, and corrects the sequences that xterm.js handles differently."""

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
            for mode in _UNSUPPORTED_MODES:
                self._ghostty.set_mode(mode, False)


def translate_reply(reply: bytes) -> bytes | None:
    """Return xterm.js's version of a reply, or None for a feature that it lacks, such as kitty's protocols."""
    if _SHARED_REPLIES.match(reply):
        return reply
    if report := _MODE_REPORT.fullmatch(reply):
        mode = report[1]
        return reply if mode in _SWITCHABLE_MODES else b"\x1b[%s;%d$y" % (mode, _FIXED_MODES.get(mode, _UNKNOWN))
    return next((identity for pattern, identity in _IDENTITIES.items() if pattern.match(reply)), None)


def is_dark(color: Color) -> bool:
    red, green, blue = color
    return 0.299 * red + 0.587 * green + 0.114 * blue < 128
