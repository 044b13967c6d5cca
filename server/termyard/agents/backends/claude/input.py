"""Finds Claude Code's input box on the screen, and its submit key."""

import re
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, encode_first_binding, rows_as_text

# The upper rule can carry the conversation's name, and the lower one a count of hidden rows.
RULE = re.compile(r"─{3,}")
# A name that is nearly as wide as the terminal leaves little of the rule.
TOP = re.compile(r"─{3,}|─* \S.* ─+$")
# The agents view has the same box with a plain space, and typing there starts a new session.
MARKER = re.compile(r"([❯>!])\xa0")
SCROLLED = re.compile(r"↑ \d+ more")
PLACEHOLDER = re.compile(r'Try ".*|Press up to edit queued messages')
WATCHES_SUBAGENT = re.compile(r"^[❯ ] ◯ main\b", re.MULTILINE)
BRAILLE_BLANK = "\u2800"
SUBMIT_BINDINGS = {"enter": "chat:submit", "ctrl+x enter": "chat:queueSubmit"}


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    if screen.hint.startswith("Message @") or WATCHES_SUBAGENT.search("\n".join(screen.rows)):
        return OtherView("a subagent's conversation", close=None)  # Esc would stop that subagent.
    if not (frame := screen.frame(TOP, RULE) or _frame_without_bottom(screen)):
        return OtherView()
    first, *rest = screen.rows[frame[0] + 1 : frame[1]]
    if not (marker := MARKER.match(first)):
        return BoxContent(rows_as_text([first, *rest])) if SCROLLED.search(screen.rows[frame[0]]) else OtherView()
    text = rows_as_text([first[marker.end() :], *rest])
    if marker[1] == "!":
        return BoxContent(f"!{text}", is_shell=True)
    return BoxContent("" if not screen.cursor and PLACEHOLDER.fullmatch(text) else text)


def _frame_without_bottom(screen: ScreenRows) -> tuple[int, int] | None:
    """Find a box whose end a tall text has pushed off the screen."""
    tops = [number for number, row in enumerate(screen.rows) if TOP.match(row)]
    return (tops[-1], len(screen.rows)) if tops and screen.cursor and screen.cursor.row > tops[-1] else None


def _guard(text: str) -> str:
    """Choose a guard. Claude Code strips zero-width characters, and finds commands behind spaces."""
    return BRAILLE_BLANK if re.match(r"\s+/", text) else " "


def _find_submit_key(folder: Path) -> str | None:
    bindings: dict[str, str | None] = dict(SUBMIT_BINDINGS)
    for group in jsonc.read(folder / "keybindings.json")["bindings"]:
        if group["context"] == "Chat":
            bindings |= {key.lower().replace("return", "enter"): action for key, action in group["bindings"].items()}
    return encode_first_binding(
        key for wanted in SUBMIT_BINDINGS.values() for key in bindings if bindings[key] == wanted
    )


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Pasted\s+text|Image|\.\.\.Truncated\s+text)\s+#\d+[^]]*]"),
    guard=_guard,
    launch_marks="/",  # Behind a space, its commands still run, and any other `/word` is text.
    find_submit_key=_find_submit_key,
    resubmit_notice=re.compile(r"Removed \d+ invisible"),
    restores_blocked_prompt=True,
)
