"""What an emulator shows, as the protocol describes it."""

from contextlib import closing

from termyard.host.emulator import Emulator
from termyard.host.protocol import Cursor, Screen

CURSOR_SHOWN, BRACKETED_PASTE, SYNCHRONIZED_OUTPUT = 25, 2004, 2026


def describe(emulator: Emulator, text: str) -> Screen:
    column, row = emulator.cursor()
    return Screen(
        text=text,
        bracketed_paste=emulator.mode(BRACKETED_PASTE),
        cursor=Cursor(column=column, row=row, is_shown=emulator.mode(CURSOR_SHOWN), hint=emulator.hint()),
        title=emulator.title(),
        is_half_drawn=emulator.mode(SYNCHRONIZED_OUTPUT),
    )


def replay(snapshot: bytes, cols: int, rows: int) -> Screen:
    """It blocks."""
    emulator = Emulator(
        cols, rows, foreground=(255, 255, 255), background=(0, 0, 0), on_reply=_drop, on_report=_drop, on_title=_drop
    )
    with closing(emulator):
        emulator.feed(snapshot)
        return describe(emulator, emulator.text(scrollback=False))


def _drop(_: object) -> None:
    pass
