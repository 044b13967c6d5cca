"""Take a snapshot at any byte of a stream, even in the middle of a sequence."""

import logging
import re
from contextlib import suppress
from itertools import product

from pyghostty import GhosttyError

from termyard.host.emulator.ghostty import Ghostty
from termyard.host.emulator.sequences import CSI, move_to, printable
from termyard.host.emulator.serialize import serialize
from termyard.host.emulator.state import decode

logger = logging.getLogger(__name__)

_CANCEL = b"\x18"
# An OSC that means nothing, so that a terminal skips the rest of the string that is under way.
_SKIP_STRING = b"\x1b]9999;"
# Only a watcher may act on the clipboard. xterm.js reads the number with leading zeros, and skips controls in it.
_CLIPBOARD = re.compile(rb"\x1b\][0\x00-\x1f]*5[\x00-\x1f]*2")
# xterm.js obeys C1 controls in UTF-8, even within a string, where Ghostty takes them for its content.
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")

_ORIGIN_MODE = 6
# Once DECSCA has been used, erasing no longer spares the cells that SPA protected.
_IGNORE_PROTECTION = f'{CSI}1"q{CSI}0"q'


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
    """Ghostty's state, and the start of the sequence that it is in the middle of."""
    try:
        unfinished = ghostty.unfinished_sequence()
    except GhosttyError:  # A string too long to remember.
        unfinished = _SKIP_STRING if ghostty.is_mid_sequence() else b""
    with suppress(GhosttyError):
        return ghostty.encode(), unfinished
    # Ghostty refuses within an over-long or malformed string, or with a damaged screen. Step out, mend, and step back.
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
    """The alternate screen is not reflowed, so narrowing it can leave half a wide character behind."""
    cols, rows = ghostty.terminal.size
    cursor = ghostty.terminal.cursor
    if ghostty.is_on_alternate():
        halves = (cell for cell in product(range(cols), range(rows)) if ghostty.is_cut_in_half(*cell))
        # Deleted and put back, since erasing spares a protected cell.
        erasures = "".join(f"{move_to(*cell)}{CSI}P{CSI}@" for cell in halves)
    else:
        # xterm.js keeps nothing on a hidden alternate screen either.
        erasures = f"{CSI}?47h{_IGNORE_PROTECTION}{CSI}2J{CSI}?47l"
    if erasures:
        with ghostty.temporary_mode(_ORIGIN_MODE, False):
            ghostty.write((erasures + move_to(*cursor)).encode())
