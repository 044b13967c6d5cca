"""Builds the escape sequences that snapshots are written in."""

import re
from functools import lru_cache

from termyard.host.emulator.state import Hyperlink

CSI = "\x1b["
RESET_STYLE = f"{CSI}0m"
CLOSE_LINK = "\x1b]8;;\x1b\\"
DEFAULT_STYLE = bytes(16)

# In the order of a style's flag bits: bold, italic, faint, blink, inverse, invisible, struck through, overlined.
_ATTRIBUTES = ("1", "3", "2", "5", "7", "8", "9", "53")
_DECORATIONS = 0b11010000  # These show without text: inverse, struck through, overlined.
_PALETTE, _RGB = 1, 2
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def move_to(x: int, y: int) -> str:
    return f"{CSI}{y + 1};{x + 1}H"


def osc(number: int, body: str) -> str:
    return f"\x1b]{number};{body}\x1b\\"


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def open_link(link: Hyperlink) -> str:
    return osc(8, printable((b"id=%s;%s" % link).decode(errors="replace")))


@lru_cache(maxsize=1024)
def select_style(style: bytes) -> str:
    """Return the SGR for a Ghostty style: three 4-byte colours, a flag byte and the underline kind."""
    flags, underline = style[12:14]
    parameters = ["0", *(code for bit, code in enumerate(_ATTRIBUTES) if flags >> bit & 1)]
    if underline:
        parameters.append("4" if underline == 1 else f"4:{underline}")
    parameters += [*_color(30, style[0:4]), *_color(40, style[4:8]), *_color(50, style[8:12])]
    return f"{CSI}{';'.join(parameters)}m"


def is_decorated(style: bytes) -> bool:
    return bool(style[12] & _DECORATIONS or style[13])


def background_style(color: int, *, is_rgb: bool) -> bytes:
    return bytes(4) + bytes([_RGB if is_rgb else _PALETTE]) + color.to_bytes(3, "little") + bytes(8)


def _color(base: int, color: bytes) -> list[str]:
    kind, first, second, third = color
    if kind == _RGB:
        return [f"{base + 8};2;{first};{second};{third}"]
    if kind != _PALETTE:
        return []
    if first >= 16 or base == 50:  # The underline's colour has no short form.
        return [f"{base + 8};5;{first}"]
    return [str(base + first if first < 8 else base + 60 + first - 8)]


def select_charsets(charsets: int) -> str:
    """Designate G0 to G3, two bits each, and shift one of them in."""
    names = ("BBA0"[charsets >> 2 * slot & 3] for slot in range(4))
    designations = "".join(f"\x1b{slot}{name}" for slot, name in zip("()*+", names, strict=True))
    return designations + ("\x0f", "\x0e", "\x1bn", "\x1bo")[charsets >> 8 & 3]
