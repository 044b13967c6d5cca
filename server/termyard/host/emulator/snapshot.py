"""A terminal's state as VT bytes."""

from pyghostty._ffi import ffi, lib
from pyghostty.core import init_sized

from termyard.host.emulator.ghostty import Handle, collect


def snapshot(terminal: Handle) -> bytes:
    options = init_sized("GhosttyFormatterTerminalOptions")
    options.emit, options.unwrap = lib.GHOSTTY_FORMATTER_FORMAT_VT, True
    options.extra.modes = options.extra.screen.cursor = options.extra.screen.style = True
    formatter = ffi.new("GhosttyFormatter*")
    lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, terminal, options[0])
    try:
        return collect(lib.ghostty_formatter_format_alloc, formatter[0])
    finally:
        lib.ghostty_formatter_free(formatter[0])
