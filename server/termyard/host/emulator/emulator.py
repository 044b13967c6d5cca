"""One terminal's emulator."""

from collections.abc import Callable

from pyghostty import Terminal
from pyghostty._ffi import ffi, lib

from termyard.host.emulator.ghostty import configure, copy, limit, read
from termyard.host.emulator.snapshot import snapshot

Color = tuple[int, int, int]


class Emulator:
    def __init__(
        self,
        cols: int,
        rows: int,
        *,
        foreground: Color,
        background: Color,
        on_reply: Callable[[bytes], None],
        on_report: Callable[[str], None],
        on_title: Callable[[str], None],
    ) -> None:
        self._terminal = Terminal(cols, rows, fg=foreground, bg=background)
        self._handle = self._terminal._t[0]
        configure(self._handle, "SCROLLBACK_MAX_LINES", ffi.NULL)
        limit(self._handle, "SCROLLBACK_MAX_BYTES", 10_000 * (cols + 12) * 9)

        def unknown(sequence) -> None:  # type: ignore[no-untyped-def]
            if sequence.content == b"7501;?":
                on_reply(b"\x1b]7501;?\x1b\\")
            elif sequence.content.startswith(b"7501;") and not sequence.truncated:
                on_report(sequence.content[5:].decode(errors="replace"))

        def title(*_: object) -> None:
            text = read(self._handle, "TITLE", "GhosttyString")
            on_title(copy(text.ptr, text.len).decode(errors="replace"))

        self._terminal.on_reply(on_reply)
        self._terminal.on_unknown_sequence(unknown)
        self._title = ffi.callback("GhosttyTerminalTitleChangedFn", title)
        configure(self._handle, "TITLE_CHANGED", self._title)

    def feed(self, data: bytes) -> None:
        self._terminal.feed(data)

    def resize(self, cols: int, rows: int) -> None:
        self._terminal.resize(cols, rows)

    def snapshot(self) -> bytes:
        return snapshot(self._handle)

    def text(self, *, scrollback: bool) -> str:
        return str(self._terminal.contents() if scrollback else self._terminal.text())

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    def compress(self) -> bool:
        result = ffi.new("GhosttyTerminalCompressionResult*")
        lib.ghostty_terminal_compress(self._handle, lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_INCREMENTAL, result)
        return bool(result[0] != lib.GHOSTTY_TERMINAL_COMPRESSION_RESULT_PENDING)

    def close(self) -> None:
        self._terminal.close()
