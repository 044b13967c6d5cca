"""Binds the parts of libghostty-vt that we use, through pyghostty's raw C layer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyghostty import Terminal
from pyghostty._ffi import check, ffi, lib
from pyghostty.core import init_sized

Color = tuple[int, int, int]
# cffi's objects have no static types.
CData = Any


class Ghostty:
    def __init__(self, cols: int, rows: int) -> None:
        self.terminal = Terminal(cols, rows)
        self._handle = self.terminal._t[0]
        self._callbacks: list[CData] = []

    def close(self) -> None:
        # libghostty rejects a null handle, but a freed one would crash the host.
        self._handle = ffi.NULL
        self._callbacks.clear()
        self.terminal.close()

    def write(self, data: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._handle, data, len(data))

    def set(self, option: str, value: CData = ffi.NULL) -> None:
        check(lib.ghostty_terminal_set(self._handle, getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}"), value), option)

    def set_limit(self, option: str, size: int) -> None:
        self.set(option, ffi.new("size_t*", size))

    def set_colors(self, option: str, colors: Sequence[Color]) -> None:
        self.set(option, ffi.new("GhosttyColorRgb[]", colors))

    def set_callback(self, option: str, c_type: str, function: Callable[..., object]) -> None:
        self._callbacks.append(ffi.callback(c_type, function))
        self.set(option, self._callbacks[-1])

    def set_mode(self, number: int, value: bool) -> None:
        self.set("MODE", ffi.new("GhosttyTerminalModeConfig*", (number, value)))

    @contextmanager
    def temporary_mode(self, number: int, value: bool) -> Iterator[None]:
        before = self.mode(f"?{number}")
        self.set_mode(number, value)
        try:
            yield
        finally:
            self.set_mode(number, before)

    def mode(self, name: str) -> bool:
        """Whether a mode is set. "4" names an ANSI mode, and "?4" a DEC private one."""
        is_ansi = not name.startswith("?")
        query = ffi.new("GhosttyTerminalModeConfig*", (int(name.lstrip("?")) & 0x7FFF | is_ansi << 15, False))
        lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_MODE, query)
        return bool(query.value)

    def title(self) -> str:
        title = self.terminal.get("title", "GhosttyString")
        return copy(title.ptr, title.len).decode(errors="replace")

    def rest_of_row(self, x: int, y: int) -> str:
        selection = init_sized("GhosttySelection")
        selection.start, selection.end = self.terminal.ref(x, y)[0], self.terminal.ref(self.terminal.size[0] - 1, y)[0]
        return str(self.terminal._format_sel(selection))

    def is_on_alternate(self) -> bool:
        return bool(self.terminal.get("active_screen", "int") == lib.GHOSTTY_TERMINAL_SCREEN_ALTERNATE)

    def is_cut_in_half(self, x: int, y: int) -> bool:
        """Whether a cell holds a wide character that lacks its second cell."""
        if self._width(x, y) != lib.GHOSTTY_CELL_WIDE_WIDE:
            return False
        return bool(x + 1 == self.terminal.size[0] or self._width(x + 1, y) != lib.GHOSTTY_CELL_WIDE_SPACER_TAIL)

    def _width(self, x: int, y: int) -> int:
        cell, width = ffi.new("GhosttyCell*"), ffi.new("GhosttyCellWide*")
        check(lib.ghostty_grid_ref_cell(self.terminal.ref(x, y), cell), "cell")
        check(lib.ghostty_cell_get(cell[0], lib.GHOSTTY_CELL_DATA_WIDE, width), "width")
        return int(width[0])

    def is_mid_sequence(self) -> bool:
        return not self.terminal.get("vt_ground", "bool")

    def unfinished_sequence(self) -> bytes:
        return self._collect(lib.ghostty_terminal_continuation_alloc)

    def encode(self) -> bytes:
        return self._collect(lib.ghostty_snapshot_encode_alloc)

    def compress(self) -> bool:
        result = ffi.new("GhosttyTerminalCompressionResult*")
        lib.ghostty_terminal_compress(self._handle, lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_INCREMENTAL, result)
        return bool(result[0] != lib.GHOSTTY_TERMINAL_COMPRESSION_RESULT_PENDING)

    def _collect(self, allocating_function: Callable[..., int]) -> bytes:
        pointer, length = ffi.new("uint8_t**"), ffi.new("size_t*")
        check(allocating_function(self._handle, ffi.NULL, pointer, length), "encode")
        try:
            return copy(pointer[0], length[0])
        finally:
            lib.ghostty_free(ffi.NULL, pointer[0], length[0])


def copy(pointer: CData, length: int) -> bytes:
    return bytes(ffi.buffer(pointer, length)) if length else b""
