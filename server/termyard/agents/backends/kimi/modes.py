"""Reads and enforces Kimi's permission mode and plan mode, both kept per conversation. Its flags only loosen them."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from termyard.agents.arguments import Attachment
from termyard.agents.backends.kimi.transcript import ASKS, SET_MODE, TRANSCRIPTS, find_folder, mode_in_force
from termyard.agents.modes import ModeContext, ModeSpec
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES, PARSE_ERRORS, find_transcript
from termyard.model.choices import Mode, ModeInForce
from termyard.model.errors import Invalid

# The names mislead: --yolo still asks about risky actions, and --auto never asks.
PERMISSION_ARGS = {Mode.MANUAL: (), Mode.AUTO: ("--yolo",), Mode.PLAN: ("--plan",), Mode.BYPASS: ("--auto",)}
LABELS = {"yolo": "Ask When Needed", "auto": "Never Ask"}
POLICIES = {label: policy for policy, label in LABELS.items()}
# The line below the input box begins with the modes that are on.
FOOTER = re.compile(rf"^ ?╰─+╯ *\n ?({'|'.join(POLICIES)})? ?(plan(?=  |$))?.*\n.*\Z", re.MULTILINE)


def _read_screen(screen: str) -> ModeInForce | None:
    found = FOOTER.search(screen.rstrip())
    return mode_in_force(POLICIES.get(found[1], ASKS), is_planning=bool(found[2])) if found else None


def _enforce(context: ModeContext) -> Attachment:
    """Refuse a mode that should ask, if Kimi would not. No flag or variable makes it."""
    if {"--yolo", "--auto"}.intersection(context.args):
        return Attachment()
    folder = find_folder(context.env)
    if context.conversation and (label := LABELS.get(_saved_policy(folder, context.conversation))):
        raise Invalid(
            f"This conversation is in Kimi's {label} mode, and no flag takes it out of that. "
            "Type /permission in its terminal, and choose Always Ask.",
            code="bad_choice",
        )
    if not context.conversation and (label := LABELS.get(_default_policy(folder))):
        raise Invalid(
            f"Kimi's default_permission_mode starts it in {label} mode, and no flag makes it stricter. "
            "Choose Default and type /permission there, or remove that setting.",
            code="bad_choice",
        )
    return Attachment()


def _saved_policy(folder: Path, conversation: str) -> str:
    policy = ASKS
    if path := find_transcript(TRANSCRIPTS, folder, conversation):
        with suppress(OSError), path.open("rb") as file:
            while line := file.readline(MAX_RECORD_BYTES):
                with suppress(*PARSE_ERRORS):
                    if SET_MODE.encode() in line and (record := json.loads(line))["type"] == SET_MODE:
                        policy = str(record["mode"])
    return policy


def _default_policy(folder: Path) -> str:
    with suppress(OSError, ValueError):
        config = tomllib.loads((folder / "config.toml").read_text())
        return str(config.get("default_permission_mode") or ("yolo" if config.get("default_yolo") else ASKS))
    return ASKS


MODES = ModeSpec(
    read_screen=_read_screen,
    is_in_transcript=True,  # The user can remove the modes from the footer.
    enforce=_enforce,
    config_dependent=frozenset({None}),
)
