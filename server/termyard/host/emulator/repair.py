"""Mend what makes Ghostty refuse to encode its own state."""

from termyard.host.emulator.ghostty import Ghostty
from termyard.host.emulator.sequences import CSI, move_to

_ORIGIN_MODE = 6


def erase_cut_characters(ghostty: Ghostty) -> None:
    """The alternate screen is not reflowed, so narrowing it can leave half a wide character in its last column."""
    cols, rows = ghostty.terminal.size
    cursor = ghostty.terminal.cursor
    if ghostty.is_on_alternate():
        erasures = "".join(f"{move_to(cols - 1, y)}{CSI}X" for y in range(rows) if ghostty.is_wide(cols - 1, y))
    else:
        erasures = f"{CSI}?47h{CSI}2J{CSI}?47l"  # xterm.js keeps nothing on a hidden alternate screen either.
    if erasures:
        with ghostty.temporary_mode(_ORIGIN_MODE, False):
            ghostty.write((erasures + move_to(*cursor)).encode())
