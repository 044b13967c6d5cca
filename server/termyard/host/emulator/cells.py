"""Split a row's packed cells into text and runs of one look.

A cell is a word of up to 64 bits, cut to 1, 2, 4 or 8 bytes by what its row needs. The two short forms are bare code
points. A loop over a million cells takes Python half a second, so a row is masked as one long integer instead.
"""

from functools import lru_cache
from itertools import groupby

from termyard.host.emulator.sequences import DEFAULT_STYLE, background_style
from termyard.host.emulator.state import Hyperlink, Page, Row

# In a row's text, these stand for a cell that holds nothing, and for one that a wide character covers or skipped.
BLANK, SPACER = "\0", "\1"

_IS_RGB, _IS_BACKGROUND = 1, 2
_CONTENT_SHIFT, _CONTENT = 2, 0xFFFFFF
_STYLE_SHIFT, _STYLE = 26, 0xFFFF
_WIDTH_SHIFT, _SPACER_SHIFT, _SKIPPED = 42, 43, 3
_LINK_SHIFT, _LINK = 48, 0xFFFF

# A look is a cell's word without its text: equal looks draw alike. Each comes with the number of cells that have it.
Runs = list[tuple[int, int]]


def split(row: Row) -> tuple[str, Runs]:
    """One character for each cell, and the runs that cover them."""
    size, length = row.cell_size, len(row.cells)
    if size <= 2:
        return row.cells.decode("latin-1" if size == 1 else "utf-16-le"), [(0, length // size)]

    ones, content_mask, look_mask = _masks(size, length // size)
    words = int.from_bytes(row.cells, "little")
    content, looks = words >> _CONTENT_SHIFT & content_mask, words & look_mask
    if backgrounds := words >> 1 & ones:  # Erased cells hold a colour in place of a character.
        content &= ~(backgrounds * _CONTENT)
        looks |= words & backgrounds * ((1 << _STYLE_SHIFT) - 1)
    if size == 8:
        content |= words >> _SPACER_SHIFT & ones

    text = content.to_bytes(length, "little").decode("utf-32-le", "replace")[:: size // 4]
    each_look = memoryview(looks.to_bytes(length, "little")).cast("I" if size == 4 else "Q")
    return text, [(look, len(list(run))) for look, run in groupby(each_look)]


def resolve(look: int, page: Page) -> tuple[bytes, Hyperlink | None]:
    """The style and the link that a look stands for."""
    if look & _IS_BACKGROUND:
        return background_style(look >> _CONTENT_SHIFT & _CONTENT, is_rgb=bool(look & _IS_RGB)), None
    return page.styles.get(look >> _STYLE_SHIFT & _STYLE, DEFAULT_STYLE), page.links.get(look >> _LINK_SHIFT)


def ends_before_wide_character(row: Row) -> bool:
    """Whether the last cell was left empty because a wide character did not fit in it."""
    return row.cell_size == 8 and int.from_bytes(row.cells[-8:], "little") >> _WIDTH_SHIFT & 3 == _SKIPPED


@lru_cache(maxsize=512)
def _masks(size: int, count: int) -> tuple[int, int, int]:
    ones = int.from_bytes((1).to_bytes(size, "little") * count, "little")
    look = (_STYLE << _STYLE_SHIFT | _LINK << _LINK_SHIFT) & (1 << 8 * size) - 1
    return ones, ones * _CONTENT, ones * look
