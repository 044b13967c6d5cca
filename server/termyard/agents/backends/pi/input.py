"""Pi's input box, for commands and where our extension is not loaded."""

import re
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.input_box import Box, Input, Screen, View, rows_as_text
from termyard.agents.key_bindings import first_typable

RULE = re.compile(r"──")


def _read(screen: Screen) -> Box | View:
    if not (frame := screen.frame(RULE, RULE)):
        return View()
    first, *rest = screen.rows[frame[0] + 1 : frame[1]]
    # Its menus stand in the same frame, and begin with a blank row or a field to search in.
    if any(rest) and (not first or first == ">"):
        return View()
    text = rows_as_text([first, *rest])
    return Box(text, is_shell=text.startswith("!"))


def _find_submit_key(folder: Path) -> str | None:
    keys = jsonc.read(folder / "keybindings.json")["tui.input.submit"]
    return first_typable([keys] if isinstance(keys, str) else keys)


INPUT = Input(
    read=_read,
    placeholder=re.compile(r"\[paste\s+#\d+[^]]*]"),
    find_submit_key=_find_submit_key,
    queue_heading=re.compile(r" Steering: "),
    lists_on_paste=False,
    has_mailbox=True,
)
