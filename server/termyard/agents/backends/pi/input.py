"""Finds Pi's input box, which is used for commands and when our extension is not loaded."""

import re
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, encode_first_binding, rows_as_text

RULE = re.compile(r"──")


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    if not (frame := screen.frame(RULE, RULE)):
        return OtherView()
    first, *rest = screen.rows[frame[0] + 1 : frame[1]]
    # Its menus stand in the same frame, and begin with a blank row or a field to search in.
    if any(rest) and (not first or first == ">"):
        return OtherView()
    text = rows_as_text([first, *rest])
    return BoxContent(text, is_shell=text.startswith("!"))


def _find_submit_key(folder: Path) -> str | None:
    keys = jsonc.read(folder / "keybindings.json")["tui.input.submit"]
    return encode_first_binding([keys] if isinstance(keys, str) else keys)


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[paste\s+#\d+[^]]*]"),
    find_submit_key=_find_submit_key,
    queue_heading=re.compile(r" Steering: "),
    lists_on_paste=False,
    has_mailbox=True,
)
