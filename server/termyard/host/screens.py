"""Reads an emulator's screen, and saves screens on disk for after a reboot."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from termyard.host.emulator import Emulator
from termyard.host.protocol import MAX_CELLS, Cursor, Screen

CURSOR_SHOWN, BRACKETED_PASTE, SYNCHRONIZED_OUTPUT = 25, 2004, 2026


def describe_screen(emulator: Emulator, text: str) -> Screen:
    column, row = emulator.cursor()
    return Screen(
        text=text,
        bracketed_paste=emulator.mode(BRACKETED_PASTE),
        cursor=Cursor(column=column, row=row, is_shown=emulator.mode(CURSOR_SHOWN), hint=emulator.hint()),
        title=emulator.title(),
        is_half_drawn=emulator.mode(SYNCHRONIZED_OUTPUT),
    )


def make_emulator(cols: int, rows: int) -> Emulator:
    """Make an emulator that belongs to no program."""
    return Emulator(
        cols,
        rows,
        foreground=(255, 255, 255),
        background=(0, 0, 0),
        on_reply=_ignore,
        on_report=_ignore,
        on_title=_ignore,
    )


def render_snapshot(snapshot: bytes, cols: int, rows: int) -> Screen:
    """Feed a snapshot to a temporary emulator, and return its screen. Blocking."""
    with closing(make_emulator(cols, rows)) as emulator:
        emulator.feed(snapshot)
        return describe_screen(emulator, emulator.text(scrollback=False))


def _ignore(_: object) -> None:
    pass


class SavedScreen(NamedTuple):
    cols: int
    rows: int
    snapshot: bytes
    # How much output the snapshot covers. See `UnsavedOutput`.
    position: int = 0


class ScreenFiles:
    """Blocking file storage. A file is `COLS ROWS [POSITION]`, a newline and VT bytes, so any version can read it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.enabled = True

    def save(self, terminal: str, screen: SavedScreen) -> None:
        if not self.enabled:
            return
        self._folder.mkdir(mode=0o700, exist_ok=True)
        draft = self._folder / f"{terminal}.draft"
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(b"%d %d %d\n%s" % (screen.cols, screen.rows, screen.position, screen.snapshot))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / terminal)
        finally:
            draft.unlink(missing_ok=True)

    def load(self, terminal: str) -> SavedScreen | None:
        try:
            size, _, snapshot = (self._folder / terminal).read_bytes().partition(b"\n")
            cols, rows, *position = map(int, size.split())
        except (OSError, ValueError):
            return None
        is_valid = 0 < min(cols, rows) <= max(cols, rows) <= MAX_CELLS
        return SavedScreen(cols, rows, snapshot, *position[:1]) if is_valid else None

    def delete(self, terminal: str) -> None:
        (self._folder / terminal).unlink(missing_ok=True)

    def delete_all(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
