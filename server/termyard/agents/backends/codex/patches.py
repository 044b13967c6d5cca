"""The patches of Codex's `apply_patch` tool."""

import os
import re
from pathlib import PurePath

from termyard.model.edits import Delete, Edit, Patch, Write

FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
NAMED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")


def files_of(patch: str) -> list[str]:
    """With those that it moves a file to."""
    return list(dict.fromkeys(path.strip() for path in NAMED_FILE.findall(patch)))


def edits_of(patch: str, folder: str) -> tuple[Edit, ...]:
    """None at all unless every line is accounted for, since Codex may read a stray one as another file."""
    start, *parts = FILE.split(patch.strip().removesuffix("*** End Patch"))
    edits: list[Edit] = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = _full(folder, name), body.removesuffix("\n").split("\n") if body else []
        if action == "Add" and all(line.startswith("+") for line in lines):
            edits.append(Write(path, "".join(f"{line[1:]}\n" for line in lines)))
        elif action == "Delete" and not body.strip():
            edits.append(Delete(path))
        elif action == "Update" and not re.search(r"^\s+\*\*\* \w+ File:", body, re.MULTILINE):
            move = MOVE.match(body)
            hunks = [line for line in lines[bool(move) :] if line != "*** End of File"]
            edits.append(Patch(path, "\n".join(hunks), _full(folder, move[1]) if move else None))
        else:
            return ()
    return tuple(edits) if start.strip() in ("", "*** Begin Patch") else ()


def _full(folder: str, name: str) -> str:
    return os.path.normpath(PurePath(folder, name.strip()))
