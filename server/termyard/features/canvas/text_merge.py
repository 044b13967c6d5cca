"""Merges two edits of a note's text, line by line, and loses neither."""

from difflib import SequenceMatcher
from typing import NamedTuple


class Edit(NamedTuple):
    """Replaces the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(base: str, first: str, second: str) -> str:
    """Merge two edits of `base`. Where both changed the same lines, keep both versions, one below the other."""
    lines = base.split("\n")
    merged: list[str] = []
    position = 0
    for edit in sorted(dict.fromkeys(_edits(lines, first) + _edits(lines, second)), key=lambda edit: edit.start):
        merged += [*lines[position : edit.start], *edit.lines]
        position = max(position, edit.end)
    return "\n".join(merged + lines[position:])


def _edits(base: list[str], text: str) -> list[Edit]:
    lines = text.split("\n")
    steps = SequenceMatcher(None, base, lines).get_opcodes()
    return [Edit(start, end, tuple(lines[low:high])) for kind, start, end, low, high in steps if kind != "equal"]
