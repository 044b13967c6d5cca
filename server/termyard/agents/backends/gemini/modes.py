"""Reads Gemini's approval mode above its prompt, since no hook or transcript names it."""

import re

from termyard.agents.modes import SHIFT_TAB, ModeSpec
from termyard.model.choices import Mode, ModeInForce

CTRL_Y = b"\x19"
# The user can bind other keys, and the hint then names those.
INDICATORS = {
    r"auto-accept edits\b": Mode.ACCEPT_EDITS,
    r"plan\b": Mode.PLAN,
    r"YOLO\b": Mode.BYPASS,
    r"\S+ to accept edits\b": Mode.MANUAL,
}
# The conversation is indented or framed, so it holds no rule that begins at the edge.
BELOW_A_RULE = re.compile(r"^─{10,} *\n (\S.*)", re.MULTILINE)


def _read_screen(screen: str) -> ModeInForce | None:
    lines = reversed(BELOW_A_RULE.findall(screen))
    modes = (mode for line in lines for pattern, mode in INDICATORS.items() if re.match(pattern, line))
    return next((ModeInForce(mode=mode) for mode in modes), None)


MODES = ModeSpec(read_screen=_read_screen, keys=(SHIFT_TAB, CTRL_Y))
