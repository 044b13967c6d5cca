"""A CLI's input box: how a backend finds it on the screen, and the keys that work it."""

import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from termyard.host import protocol

ENTER, ESC, BACKSPACE = "\r", "\x1b", "\x7f"
# It draws nothing, and unlike a space it is not trimmed.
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
    """The input box has the keyboard."""

    # The rows that show, without its frame and its hints. In shell mode they begin with `!`.
    text: str = ""
    is_shell: bool = False


@dataclass(frozen=True)
class OtherView:
    """Something else has the keyboard."""

    name: str = "a menu or another view"
    # The keys that leave it and change nothing. None if only the user should.
    close: str | None = ESC


@dataclass(frozen=True)
class ScreenRows:
    rows: tuple[str, ...]
    # None from a PTY host of a release that doesn't report it.
    cursor: protocol.Cursor | None = None
    title: str = ""

    @classmethod
    def of(cls, screen: protocol.Screen) -> "ScreenRows":
        """Dim text behind the cursor is a placeholder or a suggestion, and is taken out of its row."""
        rows, cursor = [row.rstrip(" ") for row in screen.text.split("\n")], screen.cursor
        if cursor:
            rows += [""] * (cursor.row + 1 - len(rows))
            rows[cursor.row] = rows[cursor.row].removesuffix(cursor.hint.rstrip(" ")).rstrip(" ")
        return cls(tuple(rows), cursor, screen.title)

    @property
    def hint(self) -> str:
        return self.cursor.hint.strip() if self.cursor else ""

    def frame(self, top: re.Pattern[str], bottom: re.Pattern[str]) -> tuple[int, int] | None:
        """The numbers of the two rows between which the cursor stands. Without a cursor, the lowest two."""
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
    """With this, Termyard types a prompt only into the CLI's empty box, and waits for proof that it was taken."""

    read: Callable[[ScreenRows], BoxContent | OtherView]
    # What the box shows in place of a long paste or an attached image.
    placeholder: re.Pattern[str]
    # In characters, for a CLI that turns a longer paste into a file.
    max_paste_length: int | None = None
    # Goes before ordinary text that starts like one of the CLI's commands.
    guard: Callable[[str], str] = lambda _: WORD_JOINER
    command_marks: str = "/!"
    # Those that it also obeys in a launch prompt.
    launch_marks: str = ""

    # From the CLI's own folder: the keys that submit, by the user's key bindings. It blocks on the disk.
    find_submit_key: Callable[[Path], str | None] = lambda _: ENTER
    # Submits during a turn, for a CLI in which a late Enter would approve a dialog that has just appeared.
    queue_key: str | None = None
    # As much as it shows without a placeholder, for a CLI whose `queue_key` would send the placeholder itself.
    max_inline_paste: re.Pattern[str] | None = None
    # On the screen when it has changed the text, and wants the submit key once more.
    resubmit_notice: re.Pattern[str] | None = None
    # The heading of its list of queued prompts, which no hook or transcript shows yet.
    queue_heading: re.Pattern[str] | None = None
    # Whether it puts a prompt that a hook has blocked back into its box. In a turn, that is the only sign.
    restores_blocked_prompt: bool = False

    # Whether a pasted `/name` brings up its list of commands. If not, a typed letter does.
    lists_on_paste: bool = True
    # For a CLI that takes a pasted `!` for text.
    enter_shell_key: str | None = None
    leave_shell_key: str = BACKSPACE

    # From its title: how the id of the conversation in front begins, if that can be a subagent's.
    shown_conversation: Callable[[str], str | None] = lambda _: None
    # Whether our plug-in in it takes prompts from the session's mailbox.
    has_mailbox: bool = False


def rows_as_text(rows: list[str] | tuple[str, ...]) -> str:
    """One blank row is an empty box. Several are a draft."""
    return "\n".join(row.strip() for row in rows)


def encode_first_binding(names: Iterable[str]) -> str | None:
    """The bytes of the first that a terminal can send. Spaces divide the keys of a chord."""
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
    """`!make test` is one, and `!important` is a word. It blocks on the disk."""
    if not (found := SHELL_COMMAND.match(text)):
        return False
    program = found["program"]
    return program in SHELL_WORDS or bool(SHELL_SYNTAX.match(program) or shutil.which(program, path=path))
