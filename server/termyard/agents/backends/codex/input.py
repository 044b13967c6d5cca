"""Finds Codex's input box, which has no frame, by the cursor."""

import re
import tomllib
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from statistics import mode

from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, encode_first_binding, rows_as_text

MARKER = re.compile(r"([›!])(?: |$)")
PLACEHOLDER = "Ask Codex to do anything"
DIVIDER = "│"
SIDE_CHAT = re.compile(r" *Side chat +×")
SWITCH_THREAD = "\x1f"  # Ctrl+/
THREAD_ID = re.compile(r"[\da-f-]{20,36}")


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    screen = _pane_in_focus(screen)
    rows, cursor = screen.rows, screen.cursor
    last = cursor.row if cursor else len(rows) - 1
    first = next((number for number in range(last, -1, -1) if rows[number][:2].strip()), 0)
    marker, under = MARKER.match(rows[first]), screen.below(first)
    if not marker or (cursor and not cursor.is_shown) or re.search(r"^  (reverse-i-search:|Browsing )", under, re.M):
        return OtherView()
    if SIDE_CHAT.match(rows[0]) or "Side from main thread" in under:
        return OtherView("a side chat", close=SWITCH_THREAD)
    end = last if cursor else first
    more = takewhile(bool, rows[end + 1 :])
    text = rows_as_text([rows[first][marker.end() :], *rows[first + 1 : end + 1], *more])
    if marker[1] == "!":
        return BoxContent(f"!{text}", is_shell=True)
    # Without its placeholder the box is not empty, even if only blank lines show.
    return BoxContent("" if (screen.hint and not text) or (text == PLACEHOLDER and not cursor) else text or " ")


def _pane_in_focus(screen: ScreenRows) -> ScreenRows:
    """Keep only the cursor's pane. A wide terminal is split for the agent list or a side chat."""
    divided = [row for row in screen.rows if DIVIDER in row]
    if not screen.cursor or len(divided) < len(screen.rows) - 2 or not divided:
        return screen
    pane = mode(row[: screen.cursor.column].count(DIVIDER) for row in divided)
    panes = (row.split(DIVIDER) for row in screen.rows)
    return replace(screen, rows=tuple("".join(each[pane : pane + 1]).rstrip() for each in panes))


def _find_submit_key(folder: Path) -> str | None:
    keymap = tomllib.loads((folder / "config.toml").read_text("utf-8-sig"))["tui"]["keymap"]
    keys = keymap.get("composer", {}).get("submit") or keymap["global"]["submit"]
    return encode_first_binding([keys] if isinstance(keys, str) else keys)


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Pasted\s+Content\s+\d+\s+chars|Image\s+#\d+)](?:\s+#\d+)?"),
    guard=lambda _: " ",  # It looks for a command first, and then trims the text.
    launch_marks="!",
    find_submit_key=_find_submit_key,
    queue_heading=re.compile(r"• (?:Messages to be submitted|Queued follow-up)"),
    shown_conversation=lambda title: found[0] if (found := THREAD_ID.match(title)) else None,
)
