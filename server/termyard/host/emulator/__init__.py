"""A terminal with no display: it keeps the screen, answers queries, and can redraw itself in a viewer."""

from termyard.host.emulator.emulator import SCROLLBACK_LINES, Emulator

__all__ = ["SCROLLBACK_LINES", "Emulator"]
