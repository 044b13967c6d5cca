"""Decodes a terminal's whole state from libghostty's binary snapshot.

libghostty's own VT formatter loses links, blank cells, saved cursors and the hidden screen; its binary snapshot holds
them all. The layout is version 1 of the format that Ghostty describes in src/terminal/snapshot/snapshot.ksy.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from struct import calcsize, unpack_from
from typing import Any, NamedTuple

MAGIC = b"GHOSTSNP\x01\x00"


class Record(IntEnum):
    TERMINAL = 1
    SCREEN = 2
    PAGE = 3
    HISTORY = 4


class Hyperlink(NamedTuple):
    id: bytes
    uri: bytes


@dataclass
class Page:
    """The styles and links that a block of rows refers to by number."""

    styles: dict[int, bytes]
    links: dict[int, Hyperlink | None]


@dataclass(slots=True)
class Row:
    page: Page
    cells: bytes  # Trailing blanks are left out.
    cell_size: int
    wraps: bool
    continues: bool
    marks: dict[int, str]  # Combining characters, by column.


@dataclass
class Cursor:
    x: int
    y: int
    style: bytes
    charsets: int
    pending_wrap: bool
    link: Hyperlink | None = None


@dataclass
class Screen:
    cursor: Cursor
    saved_cursor: Cursor | None
    cursor_shape: int
    rows: list[Row] = field(default_factory=list)  # Scrollback included, oldest first.


@dataclass
class State:
    cols: int
    rows: int
    scroll_region: tuple[int, int]
    on_alternate: bool
    has_default_cursor: bool
    mouse_tracking: int
    mouse_format: int
    tab_stops: list[int]
    special_colors: dict[int, bytes]  # Changed colours, by OSC number.
    palette: dict[int, bytes]  # Changed colours, by index.
    screens: dict[int, Screen] = field(default_factory=dict)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0

    def fields(self, layout: str) -> tuple[Any, ...]:
        values = unpack_from(f"<{layout}", self.data, self.offset)
        self.offset += calcsize(f"<{layout}")
        return values

    def number(self, layout: str) -> int:
        return int(self.fields(layout)[0])

    def take(self, length: int) -> bytes:
        self.offset += length
        return self.data[self.offset - length : self.offset]

    def string(self) -> bytes:
        return self.take(self.number("I"))

    def bit_set(self, size: int) -> list[int]:
        bits = int.from_bytes(self.take((size + 7) // 8), "little")
        return [index for index in range(size) if bits >> index & 1]


def decode(data: bytes, scrollback: int) -> State:
    """Read the state, with at most `scrollback` rows above each screen."""
    reader = Reader(data)
    if reader.take(len(MAGIC)) != MAGIC:
        raise ValueError("libghostty wrote a snapshot in an unknown format.")
    in_history = False
    while reader.offset < len(data):
        tag, length = reader.fields("HI4x")
        record = Reader(reader.take(length))
        match tag:
            case Record.TERMINAL:
                state = _terminal(record)
            case Record.SCREEN:
                key = record.number("H")
                screen = state.screens[key] = _screen(record)
            case Record.HISTORY:
                screen, in_history = state.screens[record.number("H")], True
            case Record.PAGE if not in_history:
                screen.rows += _page(record)
            case Record.PAGE if len(screen.rows) < state.rows + scrollback:
                screen.rows[:0] = _page(record)
    for screen in state.screens.values():
        del screen.rows[: -(state.rows + scrollback)]
    return state


def _terminal(reader: Reader) -> State:
    cols, rows, top, bottom, active_screen = reader.fields("HH8xHH5xH6x")
    has_default_cursor, mouse_tracking, mouse_format = reader.fields("?4xBB27x")
    colors = {number: reader.fields("4x?3s") for number in (11, 10, 12)}
    reader.take(16)  # Scrollback limits.
    tab_stops = reader.bit_set(cols)
    reader.take(256 * 3)  # The default palette.
    palette = {index: reader.take(3) for index in reader.bit_set(256)}
    return State(
        cols=cols,
        rows=rows,
        scroll_region=(top, bottom),
        on_alternate=active_screen == 1,
        has_default_cursor=has_default_cursor,
        mouse_tracking=mouse_tracking,
        mouse_format=mouse_format,
        tab_stops=tab_stops,
        special_colors={number: color for number, (changed, color) in colors.items() if changed},
        palette=palette,
    )


def _screen(reader: Reader) -> Screen:
    x, y, shape, flags, style, charsets, has_saved_cursor = reader.fields("10xHHBB16s4xH12x?")
    saved_cursor = _saved_cursor(reader) if has_saved_cursor else None
    return Screen(Cursor(x, y, style, charsets, bool(flags & 1), _link(reader)), saved_cursor, shape)


def _saved_cursor(reader: Reader) -> Cursor:
    x, y, style, flags, charsets = reader.fields("HH16sBH")
    return Cursor(x, y, style, charsets, pending_wrap=bool(flags & 2))


def _link(reader: Reader) -> Hyperlink | None:
    match reader.number("B"):
        case 1:  # The program gave no id, so Ghostty numbered the link.
            return Hyperlink(b"termyard-%d" % reader.number("I"), reader.string())
        case 2:
            return Hyperlink(reader.string(), reader.string())
    return None


def _page(reader: Reader) -> list[Row]:
    row_count, style_count, link_count = reader.fields("2xHHH12x")
    page = Page(
        styles=dict(reader.fields("H16s") for _ in range(style_count)),
        links={reader.number("H"): _link(reader) for _ in range(link_count)},
    )
    rows = []
    # This loop runs for every row of scrollback, so it bypasses the reader.
    data, end = reader.data, reader.offset
    for _ in range(row_count):
        flags, count = unpack_from("<BH", data, end)
        cell_size = 1 << (flags >> 4 & 3)
        start = end + 3
        end = start + count * cell_size
        rows.append(Row(page, data[start:end], cell_size, flags & 1 != 0, flags & 2 != 0, {}))
    reader.offset = end
    for _ in range(reader.number("I")):
        y, x, count = reader.fields("HHH")
        rows[y].marks[x] = reader.take(4 * count).decode("utf-32-le", "replace")
    return rows
