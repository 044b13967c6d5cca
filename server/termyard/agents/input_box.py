"""Describes a CLI's input box: how to find it on the screen, its keys, and its `!command` syntax."""

import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from termyard.host import protocol

ENTER, ESC, BACKSPACE = "\r", "\x1b", "\x7f"
# This is invisible, and unlike a space it is not trimmed.
WORD_JOINER = "\u2060"

KEY_CODES = {"enter": 13, "return": 13, "tab": 9}
SHIFT, ALT, CTRL = 1, 2, 4
MODIFIERS = {"shift": SHIFT, "alt": ALT, "meta": ALT, "opt": ALT, "option": ALT, "ctrl": CTRL, "control": CTRL}

SHELL_COMMAND = re.compile(r"! *(?P<program>[\w./~$(][^\s;|&]*)")
# An assignment, a variable, a subshell or a path.
SHELL_SYNTAX = re.compile(r"\w+=|[$(]|~?[\w.-]*/")
SHELL_WORDS = frozenset(
    (".", "alias", "cd", "command", "eval", "export", "for", "if", "set", "source", "type", "while")
)


@dataclass(frozen=True)
class BoxContent:
    """The content of an input box that has the focus."""

    # The visible rows, without frame and hints. In shell mode they begin with `!`.
    text: str = ""
    is_shell: bool = False


@dataclass(frozen=True)
class OtherView:
    """Something other than the input box has the focus."""

    name: str = "a menu or another view"
    # The keys that close it harmlessly. None if only the user should.
    close: str | None = ESC


@dataclass(frozen=True)
class ScreenRows:
    rows: tuple[str, ...]
    # None from the PTY host of release 0.1.0.
    cursor: protocol.Cursor | None = None
    title: str = ""

    @classmethod
    def of(cls, screen: protocol.Screen) -> "ScreenRows":
        """Split a screen into rows, without the dim placeholder or suggestion after the cursor."""
        rows, cursor = [row.rstrip(" ") for row in screen.text.split("\n")], screen.cursor
        if cursor:
            rows += [""] * (cursor.row + 1 - len(rows))
            rows[cursor.row] = rows[cursor.row].removesuffix(cursor.hint.rstrip(" ")).rstrip(" ")
        return cls(tuple(rows), cursor, screen.title)

    @property
    def hint(self) -> str:
        return self.cursor.hint.strip() if self.cursor else ""

    def frame(self, top: re.Pattern[str], bottom: re.Pattern[str]) -> tuple[int, int] | None:
        """Return the numbers of the border rows around the cursor, or without a cursor the lowest two."""
        tops = [number for number, row in enumerate(self.rows) if top.match(row)]
        bottoms = [number for number, row in enumerate(self.rows) if bottom.match(row)]
        inside = self.cursor.row if self.cursor else max(bottoms, default=0) - 1
        above = max((number for number in (*tops, *bottoms) if number <= inside), default=None)
        below = min((number for number in (*tops, *bottoms) if number >= inside), default=None)
        return (above, below) if above in tops and below in bottoms and above != inside else None

    def below(self, row: int) -> str:
        return "\n".join(self.rows[row + 1 :])


@dataclass(frozen=True, kw_only=True)
class InputSpec:
    """Lets Termyard type a prompt only into an empty box, and verify that the CLI took it."""

    read: Callable[[ScreenRows], BoxContent | OtherView]
    # What the box shows in place of a long paste or an attached image.
    placeholder: re.Pattern[str]
    # The limit in characters, for a CLI that turns a longer paste into a file.
    max_paste_length: int | None = None
    # Returns a prefix for ordinary text that starts like a command.
    guard: Callable[[str], str] = lambda _: WORD_JOINER
    command_marks: str = "/!"
    # The marks that it also obeys in a launch prompt.
    launch_marks: str = ""

    # Reads the submit key from the key bindings in the CLI's folder. Blocking.
    find_submit_key: Callable[[Path], str | None] = lambda _: ENTER
    # Submits during a turn, for a CLI in which a late Enter would approve a dialog that has just appeared.
    queue_key: str | None = None
    # The most that shows without a placeholder, for a CLI whose `queue_key` would send the placeholder.
    max_inline_paste: re.Pattern[str] | None = None
    # Shown when the CLI has changed the text, and wants the submit key again.
    resubmit_notice: re.Pattern[str] | None = None
    # The heading of its list of queued prompts, which no hook or transcript shows yet.
    queue_heading: re.Pattern[str] | None = None
    # Whether a prompt that a hook blocks returns to the box. In a turn, nothing else shows the block.
    restores_blocked_prompt: bool = False

    # Whether a pasted `/name` brings up its list of commands. If not, a typed letter does.
    lists_on_paste: bool = True
    # Needed if the CLI treats a pasted `!` as text.
    enter_shell_key: str | None = None
    leave_shell_key: str = BACKSPACE

    # Reads the start of the visible conversation's id from the title, if that can be a subagent's.
    shown_conversation: Callable[[str], str | None] = lambda _: None
    # Whether our plug-in takes prompts from the session's mailbox.
    has_mailbox: bool = False


def rows_as_text(rows: list[str] | tuple[str, ...]) -> str:
    """Join the rows. One blank row is an empty box, but several are a draft."""
    return "\n".join(row.strip() for row in rows)


def encode_first_binding(names: Iterable[str]) -> str | None:
    """Encode the first key binding that a terminal can send. Spaces separate the keys of a chord."""
    for name in names:
        keys = [_encode_key(each) for each in name.lower().split()]
        if keys and all(keys):
            return "".join(filter(None, keys))
    return None


def _encode_key(name: str) -> str | None:
    *modifiers, key = re.split(r"[+-](?=.)", name)
    if not MODIFIERS.keys() >= set(modifiers):
        return None
    mask = sum({MODIFIERS[each] for each in modifiers})
    if key in KEY_CODES:
        return f"\x1b[{KEY_CODES[key]};{mask + 1}u" if mask else chr(KEY_CODES[key])
    if not re.fullmatch("[a-z]", key) or not mask & (CTRL | ALT):
        return None
    return {CTRL: chr(ord(key) - ord("a") + 1), ALT: f"\x1b{key}"}.get(mask, f"\x1b[{ord(key)};{mask + 1}u")


def is_shell_command(text: str, path: str) -> bool:
    """Tell a command such as `!make test` from text such as `!important`. Blocking."""
    if not (found := SHELL_COMMAND.match(text)):
        return False
    program = found["program"]
    return program in SHELL_WORDS or bool(SHELL_SYNTAX.match(program) or shutil.which(program, path=path))
