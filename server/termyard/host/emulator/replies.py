"""Turn Ghostty's answers to queries into ones that are true of xterm.js, which is what the user sees and types into."""

import re

# Position, status, size in cells or pixels, colour scheme, settings (DECRQSS) and colours.
_TRUE_OF_BOTH = re.compile(rb"\x1b(?:\[(?:\d+;\d+R|0n|[468];\d+;\d+t|\?997;[12]n)|P[01]\$r|\](?:4|1[012]);)")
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


def as_xterm(reply: bytes) -> bytes | None:
    """None for an answer that would claim what xterm.js lacks, such as kitty's keyboard and graphics protocols."""
    if _TRUE_OF_BOTH.match(reply):
        return reply
    if report := _MODE_REPORT.fullmatch(reply):
        mode = report[1]
        return reply if mode in _SWITCHABLE_MODES else b"\x1b[%s;%d$y" % (mode, _FIXED_MODES.get(mode, _UNKNOWN))
    return next((identity for pattern, identity in _IDENTITIES.items() if pattern.match(reply)), None)
