"""Turns rows of cells into VT text that draws them on an empty xterm.js screen."""

import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from termyard.host.emulator.sequences import (
    CLOSE_LINK,
    CSI,
    DEFAULT_STYLE,
    RESET_STYLE,
    background_style,
    is_decorated,
    open_link,
    select_style,
)
from termyard.host.emulator.state import Hyperlink, Page, Row

# In a row's text, these mark an empty cell, and one that a wide character covers or skipped.
BLANK, SPACER = "\0", "\1"

_IS_RGB, _IS_BACKGROUND = 1, 2
_CONTENT_SHIFT, _CONTENT = 2, 0xFFFFFF
_STYLE_SHIFT, _STYLE = 26, 0xFFFF
_WIDTH_SHIFT, _SPACER_SHIFT, _SKIPPED = 42, 43, 3
_LINK_SHIFT, _LINK = 48, 0xFFFF

# Each run is a look and a cell count. A look is a cell's bits without its text: its style and link.
Runs = list[tuple[int, int]]

_BLANKS = re.compile(f"{BLANK}+")
_WIDE_SPACE = "\u3000"
_OVERFLOW = f" \r{CSI}X"


def split_row(row: Row) -> tuple[str, Runs]:
    """Return one character for each cell, and the row's runs."""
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


def resolve_look(look: int, page: Page) -> tuple[bytes, Hyperlink | None]:
    """Return the style and link of a look."""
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


class Glyph(NamedTuple):
    """A character on the screen, and the column where it starts."""

    x: int
    text: str
    style: bytes
    link: Hyperlink | None


class Pens(dict[int, tuple[str, str]]):
    """Caches the sequences to write before and after the text of each look."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def __missing__(self, look: int) -> tuple[str, str]:
        self[look] = pen(*resolve_look(look, self.page))
        return self[look]


def pen(style: bytes, link: Hyperlink | None) -> tuple[str, str]:
    return (select_style(style) + open_link(link), CLOSE_LINK) if link else (select_style(style), "")


def paint(rows: list[Row], cols: int) -> str:
    output: list[str] = []
    pens = Pens(rows[0].page)
    for row, below in zip(rows, [*rows[1:], None], strict=True):
        if row.page is not pens.page:
            pens = Pens(row.page)
        text, runs = split_row(row)
        wraps = below is not None and below.continues
        if not wraps and ends_before_wide_character(row):
            text = text[:-1] + BLANK
        x = 0
        for look, count in runs:
            run = text[x : x + count]
            if row.marks:
                run = "".join(cell + row.marks.get(column, "") for column, cell in enumerate(run, x))
            if BLANK in run:
                run = _draw_blanks(run, look, row.page)
            if look or x:
                before, after = pens[look]
                output += before, run, after
            else:
                output.append(run)
            x += count
        last_look = runs[-1][0]
        if last_look:
            output.append(RESET_STYLE)
        if wraps:
            output.append(_soft_wrap(row, text, last_look, cols))
        elif below:
            output.append("\r\n")
    return "".join(output).replace(SPACER, "")


def glyph_ending_at(row: Row, x: int) -> Glyph | None:
    text, runs = split_row(row)
    if ends_before_wide_character(row):
        text = text[:-1]
    if text[x + 1 : x + 2] == SPACER:
        return None
    if x > 0 and text[x : x + 1] == SPACER:
        x -= 1
    if x >= len(text) or text[x] in (BLANK, SPACER):
        return None
    looks = [look for look, count in runs for _ in range(count)]
    return Glyph(x, text[x] + row.marks.get(x, ""), *resolve_look(looks[x], row.page))


def _soft_wrap(row: Row, text: str, last_look: int, cols: int) -> str:
    """Move to the next row by overflowing this one, the only way to mark it as wrapped."""
    reaches_edge = len(text) == cols
    style, link = resolve_look(last_look if reaches_edge else 0, row.page)
    before, after = pen(style, link)
    to_edge = f"{CSI}{cols}G"
    if ends_before_wide_character(row):
        return f"{to_edge}{before}{_WIDE_SPACE}{after}{RESET_STYLE}\r{CSI}{cols}X"
    if reaches_edge and (text[-1] != BLANK or _shows_on_blanks(style, link)):
        return _OVERFLOW
    # Fill the blank last cell, then push the filler off the row. Erasing it would end the wrap.
    return f"{to_edge} {_OVERFLOW}{CSI}A{to_edge}{before}{CSI}@{RESET_STYLE}\r{CSI}B"


def _draw_blanks(run: str, look: int, page: Page) -> str:
    if not look:
        return _BLANKS.sub(_skip, run)
    # Erasing gives a cell a background and nothing more.
    return run.replace(BLANK, " ") if _shows_on_blanks(*resolve_look(look, page)) else _BLANKS.sub(_erase, run)


def _shows_on_blanks(style: bytes, link: Hyperlink | None) -> bool:
    return link is not None or is_decorated(style)


def _skip(blanks: re.Match[str]) -> str:
    return f"{CSI}{len(blanks[0])}C"


def _erase(blanks: re.Match[str]) -> str:
    return f"{CSI}{len(blanks[0])}X{_skip(blanks)}"
