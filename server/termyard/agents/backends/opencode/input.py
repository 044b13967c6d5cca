"""Finds OpenCode's input box, which is used for commands and when our plug-in is not loaded."""

import re
from itertools import takewhile

from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, rows_as_text

UP = "\x1b[A"
BOTTOM = re.compile(r"( *)╹")
PLACEHOLDER = re.compile(r'(?:Ask anything|Run a command)… ".*')


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    """Read the box. From the bottom: a frame, the agent and model, a blank row, the text, and a blank row."""
    rows, cursor = screen.rows, screen.cursor
    ends = [(number, found) for number, row in enumerate(rows) if (found := BOTTOM.match(row))]
    if not ends:
        return OtherView("a subagent's conversation", close=UP) if "Parent up" in "".join(rows[-8:]) else OtherView()
    end, left = ends[-1][0], len(ends[-1][1][1])
    # A wide terminal has a sidebar to the right. A theme without a background draws no frame.
    right = left + 1 + width if (width := rows[end].count("▀")) else None
    bars = takewhile(lambda row: row[left : left + 1] == "┃" and row[left + 2 : left + 3] in " ", reversed(rows[:end]))
    inside = [row[left + 1 : right].strip() for row in bars][::-1]
    if len(inside) < 4 or (cursor and not (cursor.is_shown and end - len(inside) < cursor.row < end - 2)):
        return OtherView()
    text = rows_as_text(inside[1:-2])
    text = "" if PLACEHOLDER.fullmatch(" ".join(text.split())) else text
    return BoxContent(f"!{text}", is_shell=True) if inside[-1] == "Shell" else BoxContent(text)


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Pasted\s+~\d+\s+lines|Image\s+\d+|PDF\s+\d+|SVG:[^]]*)]"),
    command_marks="/",
    enter_shell_key="!",
    has_mailbox=True,
)
