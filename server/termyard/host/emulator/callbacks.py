"""What a stream asks of the world beyond the screen: answers to queries, status reports and titles."""

from collections import deque
from collections.abc import Callable
from functools import partial

from pyghostty._ffi import lib

from termyard.host.emulator.ghostty import CData, Ghostty, copy
from termyard.host.emulator.xterm_compat import translate_reply

# Viewers differ in font and zoom, so sizes in pixels are nominal.
CELL_PIXELS = (8, 16)

_STATUS_PREFIX = b"7501;"
# The status protocol allows a sequence 4,096 bytes, of which two open it and up to two close it.
_LONGEST_STATUS = 4096 - 4


class Callbacks:
    """Listens to Ghostty. Effects wait in `pending` until it has returned, since it must not be re-entered."""

    def __init__(
        self,
        ghostty: Ghostty,
        *,
        dark: bool,
        on_reply: Callable[[bytes], None],
        on_report: Callable[[str], None],
        on_title: Callable[[str], None],
    ) -> None:
        self.pending: deque[Callable[[], None]] = deque()
        # Ghostty forgets its title in a full reset, and xterm.js doesn't.
        self.title = ""
        self._ghostty = ghostty
        self._dark = dark
        self._on_reply, self._on_report, self._on_title = on_reply, on_report, on_title
        ghostty.set_callback("WRITE_PTY", "GhosttyTerminalWritePtyFn", self._answered)
        ghostty.set_callback("TITLE_CHANGED", "GhosttyTerminalTitleChangedFn", self._title_changed)
        ghostty.set_callback("SIZE", "GhosttyTerminalSizeFn", self._tell_size)
        ghostty.set_callback("COLOR_SCHEME", "GhosttyTerminalColorSchemeFn", self._tell_color_scheme)
        ghostty.set_callback("UNKNOWN_SEQUENCE", "GhosttyTerminalUnknownSequenceFn", self._unknown_sequence)
        ghostty.set_limit("UNKNOWN_MAX_BYTES", _LONGEST_STATUS)

    def reply(self, reply: bytes) -> None:
        self.pending.append(partial(self._on_reply, reply))

    def _answered(self, _terminal: CData, _user_data: CData, data: CData, length: int) -> None:
        if reply := translate_reply(copy(data, length)):
            self.reply(reply)

    def _title_changed(self, _terminal: CData, _user_data: CData) -> None:
        self.title = self._ghostty.title()
        self.pending.append(partial(self._on_title, self.title))

    def _tell_size(self, _terminal: CData, _user_data: CData, size: CData) -> bool:
        size.columns, size.rows = self._ghostty.terminal.size
        size.cell_width, size.cell_height = CELL_PIXELS
        return True

    def _tell_color_scheme(self, _terminal: CData, _user_data: CData, scheme: CData) -> bool:
        scheme[0] = lib.GHOSTTY_COLOR_SCHEME_DARK if self._dark else lib.GHOSTTY_COLOR_SCHEME_LIGHT
        return True

    def _unknown_sequence(self, _terminal: CData, _user_data: CData, sequence: CData) -> None:
        if sequence.tag != lib.GHOSTTY_TERMINAL_UNKNOWN_SEQUENCE_OSC or sequence.value.osc.truncated:
            return
        content = copy(sequence.value.osc.content.ptr, sequence.value.osc.content.len)
        if content == _STATUS_PREFIX + b"?":
            self.reply(b"\x1b]%s\x1b\\" % content)
        elif content.startswith(_STATUS_PREFIX):
            self.pending.append(partial(self._on_report, content.removeprefix(_STATUS_PREFIX).decode(errors="replace")))
