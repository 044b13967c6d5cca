"""The calling conventions of libghostty-vt, through pyghostty's raw C layer."""

from collections.abc import Callable
from typing import Any

from pyghostty._ffi import check, ffi, lib

# cffi's objects have no static types.
Handle = Any


def configure(terminal: Handle, option: str, value: Handle) -> None:
    check(lib.ghostty_terminal_set(terminal, getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}"), value), option)


def limit(terminal: Handle, option: str, size: int) -> None:
    configure(terminal, option, ffi.new("size_t*", size))


def read(terminal: Handle, key: str, c_type: str) -> Any:
    result = ffi.new(f"{c_type}*")
    check(lib.ghostty_terminal_get(terminal, getattr(lib, f"GHOSTTY_TERMINAL_DATA_{key}"), result), key)
    return result[0]


def copy(pointer: Handle, length: int) -> bytes:
    return bytes(ffi.buffer(pointer, length)) if length else b""


def collect(function: Callable[..., int], source: Handle) -> bytes:
    """Call one of the `*_alloc` functions, and free what it allocated."""
    pointer, length = ffi.new("uint8_t**"), ffi.new("size_t*")
    check(function(source, ffi.NULL, pointer, length), "alloc")
    try:
        return copy(pointer[0], length[0])
    finally:
        lib.ghostty_free(ffi.NULL, pointer[0], length[0])
