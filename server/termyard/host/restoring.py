"""Rebuilds a terminal's screen from what was saved, and clears the way for its next program."""

import re

from termyard.host.emulator import Emulator
from termyard.host.emulator.sequences import CSI, printable
from termyard.host.protocol import Output
from termyard.host.screens import SavedScreen

CANCEL = "\x18"
# Cancels an unfinished sequence, turns off mouse reporting and synchronized output, and hides the cursor.
AFTER_EXIT = b"\x18\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?2026l\x1b[?25l"
GAP = f"{CANCEL}{CSI}!p\r\n{CSI}2m── Some output is missing here ──{CSI}0m\r\n".encode()
RESTARTED = f"{CSI}2m── Restarted ──{CSI}0m\r\n"
ALTERNATE_SCREENS = (1049, 1047, 47)
SCREEN_CHANGE = re.compile(rb"\x1b\[\?(1049|1047|47)[hl]")
# A full reset would erase the scrollback. So this is a soft one, and then the modes, colours and title that it leaves.
RESET = (
    f"{CSI}!p{CSI}20l{CSI}?5;9;12;1000;1002;1003;1005;1006;1015;1016;2031;2048l"
    "\x1b]104\x1b\\\x1b]110\x1b\\\x1b]111\x1b\\\x1b]112\x1b\\\x1b]2;\x1b\\"
)
TAB_WIDTH = 8


def replay(emulator: Emulator, saved: SavedScreen | None, unsaved: Output | None, cols: int, rows: int) -> None:
    """Bring a fresh emulator to the saved screen, and then through the output since. Blocking."""
    if saved:
        emulator.resize(saved.cols, saved.rows)
        emulator.feed(saved.snapshot)
    emulator.resize(cols, rows)
    if unsaved and (overlap := (saved.position if saved else 0) - unsaved.start) >= 0:
        emulator.feed(unsaved.data[overlap:])
    elif unsaved:
        on_main_screen = set(unsaved.modes).difference(ALTERNATE_SCREENS)
        emulator.feed(CANCEL.encode())
        emulator.set_input_modes(on_main_screen)
        emulator.feed(GAP)
        # Output that changes screens may have begun on the main one, and the other has no scrollback.
        emulator.set_input_modes(on_main_screen if SCREEN_CHANGE.search(unsaved.data) else unsaved.modes)
        emulator.feed(re.sub(rb"^[^\n\x1b]*", b"", unsaved.data))  # It may begin inside a sequence.


def make_room(emulator: Emulator, cols: int, rows: int, *, keep_in_view: bool) -> list[bytes]:
    """Reset all but the text, and move below that. Return what was fed to the emulator."""
    fed: list[bytes] = []

    def feed(text: str) -> None:
        emulator.feed(data := text.encode())
        fed.append(data)

    def screen_rows() -> list[str]:
        return emulator.text(scrollback=False).rstrip().splitlines()

    # A program's last picture would go with its alternate screen, so its text is copied.
    modes = [mode for mode in ALTERNATE_SCREENS if emulator.mode(mode)]
    picture = screen_rows() if modes else []
    feed(CANCEL + "".join(f"{CSI}?{mode}l" for mode in modes) + RESET)
    feed(f"{CSI}3g" + "".join(f"{CSI}{x + 1}G\x1bH" for x in range(TAB_WIDTH, cols, TAB_WIDTH)))
    used = len(screen_rows())
    feed(f"{CSI}{used}H\r\n" if used else f"{CSI}H")
    feed("".join(f"{printable(row)}\r\n" for row in picture) + RESTARTED)
    if not keep_in_view:
        feed(f"{CSI}{rows}H" + "\n" * emulator.cursor()[1] + f"{CSI}H")
    return fed
