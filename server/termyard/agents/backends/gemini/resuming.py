"""What Gemini needs to go on with a conversation. It looks for one only in the current folder's own store."""

import itertools
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.discovery import json_lines
from termyard.agents.resuming import ResumeSpec

# This file names the folder that a store belongs to. Gemini adopts a store by it.
MARKER = ".project_root"


def _companions(id: str) -> tuple[str, ...]:
    """Return the globs, within a store, of a conversation's subagents, long tool results, plans and tasks."""
    return (f"chats/{id}", f"tool-outputs/session-{id}", id)


def _move_transcript(path: Path, cwd: Path) -> None:
    old = path.parents[1]
    if _owner(old) == str(cwd) or (new := _store_for(old.parent, cwd)) == old:
        return
    start = path.stem.rpartition("-")[2]
    patterns = (*_companions(f"{start}-*"), f"chats/session-*-{start}.jsonl")
    for source in [each for pattern in patterns for each in old.glob(pattern)]:
        target = new / source.relative_to(old)
        target.parent.mkdir(mode=0o700, exist_ok=True)
        source.replace(target)


def _store_for(stores: Path, cwd: Path) -> Path:
    """Find the folder's store, or create it under the name that Gemini would give it."""
    known = parse_settings(read_settings(stores.parent / "projects.json")) or {}
    registry: dict[str, str] = known.get("projects", {})
    slug = re.sub(r"[^a-z0-9]+", "-", cwd.name.lower()).strip("-") or "project"
    names = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(1)))
    candidates = itertools.chain(
        [registry[str(cwd)]] if str(cwd) in registry else [],
        (each.name for each in stores.iterdir() if _owner(each) == str(cwd)),
        (name for name in names if name not in registry.values()),
    )
    # Gemini keeps a second marker for each store, and refuses a store if either names another folder.
    parents = (stores, stores.parent / "history")
    name = next(name for name in candidates if all(_owner(each / name) in ("", str(cwd)) for each in parents))
    (store := stores / name).mkdir(mode=0o700, exist_ok=True)
    with suppress(FileExistsError), (store / MARKER).open("x") as marker:
        marker.write(str(cwd))
    return store


def _owner(store: Path) -> str:
    return read_settings(store / MARKER).strip()


def _renew_transcript(path: Path) -> None:
    """Its clean-up goes by the last time that a transcript records, and would race another Gemini's resume."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    with path.open("a+b") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() == b"\n":
            file.write(json_lines({"$set": {"lastUpdated": now}}))


RESUMING = ResumeSpec(
    renew_transcript=_renew_transcript,
    move_transcript=_move_transcript,
    expiring_files=lambda id: tuple(f".gemini/tmp/*/{pattern}" for pattern in _companions(id)),
)
