"""Finds Kimi's input box on the screen."""

import re
from dataclasses import replace

from termyard.agents.forms import DOWN, ENTER
from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, rows_as_text

TOP, BOTTOM = re.compile(r" ?╭"), re.compile(r" ?╰")
MARKER = re.compile(r"([>!])(?: |$)")
RULE = re.compile(r"^ ?─{10,}$", re.MULTILINE)


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    # It draws a cursor of its own, and leaves the terminal's anywhere.
    if not (frame := replace(screen, cursor=None).frame(TOP, BOTTOM)):
        return OtherView()
    first, *rest = (row.strip(" │") for row in screen.rows[frame[0] + 1 : frame[1]])
    # A menu lies between two rules, and the frame above it is then that of the welcome.
    if RULE.search(screen.below(frame[1])) or not (marker := MARKER.match(first)):
        return OtherView()
    text = rows_as_text([first[marker.end() :], *rest])
    return BoxContent(f"!{text}", is_shell=True) if marker[1] == "!" else BoxContent(text)


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:paste|image)\s+#\d+[^]]*]"),
    # Enter in a dialog would approve. There these keys reject, and at the end of the box the arrows do nothing.
    queue_key=DOWN * 2 + ENTER,
    queue_heading=re.compile(r" {2,3}❯ "),
    lists_on_paste=False,
)
