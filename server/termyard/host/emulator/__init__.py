"""A headless terminal emulator that keeps the screen, answers queries and takes snapshots."""

from termyard.host.emulator.emulator import SCROLLBACK_LINES, Emulator

__all__ = ["SCROLLBACK_LINES", "Emulator"]
