"""Reads the file that Claude Code keeps for each of its processes, also when its hooks are off."""

from pathlib import Path

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.processes import is_led_by
from termyard.agents.status_sources import AgentEvent
from termyard.model.choices import is_name


def read_process(folder: Path, leader: int) -> AgentEvent | None:
    """Return the conversation and folder of a terminal's Claude Code. Its `cwd` follows a worktree, but not a `cd`."""
    own = folder / "sessions" / f"{leader}.json"
    # A wrapper may have started it as a child.
    paths = [own] if own.exists() else [each for each in own.parent.glob("*.json") if is_led_by(each.stem, leader)]
    found = [parse_settings(read_settings(path)) or {} for path in paths]
    match [each for each in found if each.get("kind") == "interactive" and "status" in each]:
        case [{"sessionId": str(id), "cwd": str(cwd)}] if is_name(id):
            return AgentEvent(conversation_id=id, folder=cwd)
    return None
