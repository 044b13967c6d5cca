"""Finds Copilot's input box on the screen."""

import re
from dataclasses import replace
from itertools import takewhile

from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, rows_as_text

# Its sidebar may stand to the left.
TOP, BOTTOM = re.compile(r"(?:.*│)?╻▄"), re.compile(r"(?:.*│)?╹▀")
# It shows a hint of the arguments after a command.
HINTED_COMMAND = re.compile(r"(/[\w:-]+) [\[<]")
SHELL_PLACEHOLDER = "Execute shell command"


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    # Its cursor is hidden, and may be anywhere, while the terminal lacks the focus.
    is_hidden = screen.cursor and not screen.cursor.is_shown
    if not (frame := (replace(screen, cursor=None) if is_hidden else screen).frame(TOP, BOTTOM)):
        return _read_clipped(screen)
    footer = screen.below(frame[1])
    if "any key close help" in footer:
        return OtherView("its help")
    text = rows_as_text([row.partition("┃")[2] for row in screen.rows[frame[0] + 1 : frame[1]]])
    if is_hidden and (command := HINTED_COMMAND.match(text)):
        text = command[1]
    if SHELL_PLACEHOLDER in (screen.hint, text) or re.search(r"(?:^|[│·]) Shell ·", footer):
        return BoxContent(f"!{text.removeprefix(SHELL_PLACEHOLDER)}", is_shell=True)
    return BoxContent(text)


def _read_clipped(screen: ScreenRows) -> BoxContent | OtherView:
    """Read a box whose end and cursor a tall text has pushed off the screen."""
    rows = list(takewhile(lambda row: row.startswith("┃"), reversed(screen.rows)))[::-1]
    is_box = 0 < len(rows) < len(screen.rows) and TOP.match(screen.rows[-len(rows) - 1])
    text = rows_as_text([row[1:] for row in rows])
    return BoxContent(text) if is_box and text.strip() else OtherView()


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Paste\s+#\d+|📷|📄)[^]]*]"),
    max_paste_length=5000,  # Its limit is 20 KiB.
    command_marks="/!&",  # `&` hands the task to GitHub, which opens a pull request.
    launch_marks="!&",
    queue_key="\x11",  # Ctrl+Q
    queue_heading=re.compile(r"(?:.*│)?Queued \(\d+\)"),
)
