"""Write the emulator's character widths as a table for the page."""

import json
from itertools import groupby
from pathlib import Path

from pyghostty import lib

TABLE = Path(__file__).parent.parent / "web/terminal/patches/widths.json"
CODE_POINTS = 0x110000


def width_runs() -> list[list[int]]:
    """Every code point's width, in order, as pairs of width and run length."""
    widths = map(lib.ghostty_unicode_codepoint_width, range(CODE_POINTS))
    return [[width, sum(1 for _ in run)] for width, run in groupby(widths)]


def table() -> str:
    # One string, so that no formatter spreads the table over a thousand lines.
    return json.dumps(" ".join(f"{width}x{length}" for width, length in width_runs())) + "\n"


if __name__ == "__main__":
    TABLE.write_text(table())
