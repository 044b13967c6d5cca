"""Draw rows of cells on an empty xterm.js screen, from the top down."""

import re
from typing import NamedTuple

from termyard.host.emulator.cells import BLANK, SPACER, ends_before_wide_character, resolve, split
from termyard.host.emulator.sequences import CLOSE_LINK, CSI, RESET_STYLE, is_decorated, open_link, select_style
from termyard.host.emulator.state import Hyperlink, Page, Row

_BLANKS = re.compile(f"{BLANK}+")
_WIDE_SPACE = "\u3000"
_OVERFLOW = f" \r{CSI}X"


class Glyph(NamedTuple):
    """A character on the screen, and the column where it starts."""

    x: int
    text: str
    style: bytes
    link: Hyperlink | None


class Pens(dict[int, tuple[str, str]]):
    """For each look on a page, what to write before and after its text."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def __missing__(self, look: int) -> tuple[str, str]:
        self[look] = pen(*resolve(look, self.page))
        return self[look]


def pen(style: bytes, link: Hyperlink | None) -> tuple[str, str]:
    return (select_style(style) + open_link(link), CLOSE_LINK) if link else (select_style(style), "")


def paint(rows: list[Row], cols: int) -> str:
    output: list[str] = []
    pens = Pens(rows[0].page)
    for row, below in zip(rows, [*rows[1:], None], strict=True):
        if row.page is not pens.page:
            pens = Pens(row.page)
        text, runs = split(row)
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
    text, runs = split(row)
    if ends_before_wide_character(row):
        text = text[:-1]
    if text[x + 1 : x + 2] == SPACER:
        return None
    if x > 0 and text[x : x + 1] == SPACER:
        x -= 1
    if x >= len(text) or text[x] in (BLANK, SPACER):
        return None
    looks = [look for look, count in runs for _ in range(count)]
    return Glyph(x, text[x] + row.marks.get(x, ""), *resolve(looks[x], row.page))


def _soft_wrap(row: Row, text: str, last_look: int, cols: int) -> str:
    """Go on to the next row by overflowing this one, which is the only way to mark a row as wrapped."""
    reaches_edge = len(text) == cols
    style, link = resolve(last_look if reaches_edge else 0, row.page)
    before, after = pen(style, link)
    to_edge = f"{CSI}{cols}G"
    if ends_before_wide_character(row):
        return f"{to_edge}{before}{_WIDE_SPACE}{after}{RESET_STYLE}\r{CSI}{cols}X"
    if reaches_edge and (text[-1] != BLANK or _shows_on_blanks(style, link)):
        return _OVERFLOW
    # Fill the blank last cell, and come back to empty it. Erasing would end the wrap, so it is pushed off the row.
    return f"{to_edge} {_OVERFLOW}{CSI}A{to_edge}{before}{CSI}@{RESET_STYLE}\r{CSI}B"


def _draw_blanks(run: str, look: int, page: Page) -> str:
    if not look:
        return _BLANKS.sub(_skip, run)
    # Erasing gives a cell a background and nothing more.
    return run.replace(BLANK, " ") if _shows_on_blanks(*resolve(look, page)) else _BLANKS.sub(_erase, run)


def _shows_on_blanks(style: bytes, link: Hyperlink | None) -> bool:
    return link is not None or is_decorated(style)


def _skip(blanks: re.Match[str]) -> str:
    return f"{CSI}{len(blanks[0])}C"


def _erase(blanks: re.Match[str]) -> str:
    return f"{CSI}{len(blanks[0])}X{_skip(blanks)}"
