"""Finds Gemini's input box on the screen, and its submit key."""

import json
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, encode_first_binding, rows_as_text

# The box has a background colour, or else a line or a frame.
TOP, BOTTOM = re.compile(r" ?(?:▄{3}|╭?─{3})"), re.compile(r" ?(?:▀{3}|╰?─{3})")
# `*` stands for its YOLO mode.
MARKER = re.compile(r"([>*!])(?: |$)")
INSIDE = re.compile(r" [>*! ](?: |$)|$")
REPLY = re.compile(r"^✦ ", re.MULTILINE)
PLACEHOLDER = re.compile(r"Type your (?:message or @path.*|shell command)|Press '(?:Esc|i)' for \w+ mode\.")
DEFAULT_KEYS = {"input.submit": ("enter",), "input.newline": ("ctrl+enter", "alt+enter", "shift+enter", "ctrl+j")}


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    if not screen.frame(TOP, BOTTOM):  # Its cursor leaves the box while the terminal lacks the focus.
        screen = replace(screen, cursor=None)
    if not (frame := screen.frame(TOP, BOTTOM) or _frame_without_top(screen)):
        return OtherView()
    if REPLY.search(screen.below(frame[1])):  # An earlier prompt has the same frame, and the box is being redrawn.
        return OtherView()
    first, *rest = (row.strip(" │") for row in screen.rows[frame[0] + 1 : frame[1]])
    if not (marker := MARKER.match(first)):
        return BoxContent(rows_as_text([first, *rest])) if frame[0] < 0 and first else OtherView()
    # A placeholder is recognised by its words, since themes such as Ayu draw a draft in grey too.
    text = rows_as_text([first[marker.end() :] or screen.hint.strip(" │"), *rest])
    text = "" if PLACEHOLDER.fullmatch(" ".join(text.split())) else text
    return BoxContent(f"!{text}", is_shell=True) if marker[1] == "!" else BoxContent(text)


def _frame_without_top(screen: ScreenRows) -> tuple[int, int] | None:
    """Find a box whose start a tall text has pushed off the screen."""
    end = len(list(takewhile(INSIDE.match, screen.rows)))
    is_box = end > 0 and screen.below(end - 1).lstrip(" ").startswith("▀▀▀")
    return (-1, end) if is_box else None


def _find_submit_key(folder: Path) -> str | None:
    """Apply the user's bindings to the defaults. A `-` removes keys, and a newline binding wins."""
    bound = {command: list(keys) for command, keys in DEFAULT_KEYS.items()}
    for binding in json.loads(jsonc.text_of(folder / ".gemini" / "keybindings.json")):
        command, keys = binding["command"], [key.lower() for key in binding.get("keys") or [binding["key"]]]
        others = [key for key in bound.get(command.removeprefix("-"), ()) if key not in keys]
        bound[command.removeprefix("-")] = others if command.startswith("-") else others + keys
    return encode_first_binding(key for key in bound["input.submit"] if key not in bound["input.newline"])


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Pasted\s+Text:|Image\s)[^]]*]"),
    command_marks="/",
    find_submit_key=_find_submit_key,
    queue_key="\t",
    max_inline_paste=re.compile(r"(?:[^\n]{0,100}\n?){1,4}"),  # It folds more than 5 lines or 500 characters.
    queue_heading=re.compile(r" *Queued \(press"),
    enter_shell_key="!",
    leave_shell_key="!",
)
