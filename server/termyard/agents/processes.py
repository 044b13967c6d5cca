"""Tells which terminal a process runs in, for CLIs that note their conversation under their pid."""

import os
from contextlib import suppress


def is_led_by(pid: int | str, leader: int) -> bool:
    """Whether the process is a terminal's program, or a child that a wrapper has started in its place."""
    with suppress(OSError, ValueError, OverflowError):
        return int(pid) > 0 and os.getsid(int(pid)) == leader
    return False
