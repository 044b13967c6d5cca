"""Mend what makes Ghostty refuse to encode its own state."""

from itertools import product

from termyard.host.emulator.ghostty import Ghostty
from termyard.host.emulator.sequences import CSI, move_to

_ORIGIN_MODE = 6
# Once DECSCA has been used, erasing no longer spares the cells that SPA protected.
_IGNORE_PROTECTION = f'{CSI}1"q{CSI}0"q'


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
