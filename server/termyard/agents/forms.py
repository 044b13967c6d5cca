"""Filling in a CLI's dialog by keys. Each is pressed only once the screen shows what the one before should lead to."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol

from termyard.model.dialog import is_same_wording, strip_layout
from termyard.model.errors import Conflict
from termyard.model.status import Question

UP, DOWN, LEFT, TAB, BACK_TAB, ENTER, ESC = "\x1b[A", "\x1b[B", "\x1b[D", "\t", "\x1b[Z", "\r", "\x1b"
CLEAR_LINE = "\x05\x15"  # Ctrl+E and Ctrl+U.
# Any of these could end a paste early, or act as a key.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A field may show only a part of a long text, or a placeholder for it.
MIN_SHOWN_LENGTH = 20
PASTE_PLACEHOLDER = re.compile(r"\[Paste[^]]*\]")


@dataclass(frozen=True, kw_only=True)
class Form:
    """One page of a dialog, as far as the screen shows it."""

    # Its question.
    title: str = ""
    # The index of the option that has the cursor, and what that option says and whether it is ticked.
    cursor: int | None = None
    label: str = ""
    is_ticked: bool = False
    # In a permission's menu: the index of the option that refuses.
    refusal: int | None = None
    # What the text field with the focus holds. None while no text field has it, and keys are commands.
    field: str | None = None

    def asks(self, text: str) -> bool:
        return is_same_wording(self.title, text)

    def holds(self, text: str) -> bool:
        shown, wanted = strip_layout(self.field or ""), strip_layout(text)
        is_part = len(shown) >= MIN_SHOWN_LENGTH and shown.strip("…") in wanted
        return self.field is not None and (shown == wanted or is_part or bool(PASTE_PLACEHOLDER.fullmatch(shown)))


class FormDriver(Protocol):
    @property
    def form(self) -> Form:
        """As it was last seen."""

    async def press(self, keys: str, until: Callable[[Form], bool]) -> None:
        """Raises a Problem unless the dialog then comes to that state."""

    async def finish(self, keys: str) -> None:
        """For the key that closes the dialog."""


def split_answer(question: Question, chosen: Sequence[str]) -> tuple[list[int], str]:
    """The indices of the options that were chosen, and the user's own words."""
    labels = [option.label for option in question.options]
    words = ", ".join(each for each in chosen if each not in labels)
    return sorted({labels.index(each) for each in chosen if each in labels}), words


def numbered_options(lines: Iterable[str], cursor_mark: str) -> tuple[list[str], int | None]:
    """The labels of a menu's options from the first on, however they wrap, and the index of the one with the cursor."""
    labels: list[str] = []
    cursor = None
    for line in takewhile(str.strip, lines):
        if row := re.fullmatch(rf"\s*({cursor_mark})?\s*{len(labels) + 1}\. (.*)", line):
            cursor = len(labels) if row[1] else cursor
            labels.append(row[2].strip())
        elif labels:
            labels[-1] += f" {line.strip()}"
    return labels, cursor


def require(is_shown: bool, what: str) -> None:
    if not is_shown:
        raise Conflict(f"The terminal's dialog doesn't show {what}. Answer there.", code="no_dialog")


async def go_to_first(keyboard: FormDriver, titles: Sequence[str], back: str) -> None:
    """The user may have looked at another question in the terminal."""
    for _ in titles:
        if not (page := keyboard.form).asks(titles[0]):
            await keyboard.press(back, until=_has_left(page))
    require(keyboard.form.asks(titles[0]), "the first question")


async def move_to(keyboard: FormDriver, index: int) -> None:
    require(keyboard.form.cursor is not None, "its options")
    start = keyboard.form.cursor or 0
    step, key = (1, DOWN) if index > start else (-1, UP)
    for row in range(start + step, index + step, step):
        await keyboard.press(key, until=_is_at(keyboard.form.title, row))


async def choose(keyboard: FormDriver, question: Question, index: int) -> None:
    """The screen may show only the start of a label, or add to it."""
    await move_to(keyboard, index)
    label, shown = question.options[index].label, keyboard.form.label
    shorter, longer = sorted((re.sub(r"[\W_]", "", each) for each in (label, shown)), key=len)
    require(longer.startswith(shorter), f"{label!r} in its place")


async def tick(keyboard: FormDriver, question: Question, indices: Sequence[int], key: str) -> None:
    """Visits every option, since some may be ticked already."""
    for index in range(len(question.options)):
        await choose(keyboard, question, index)
        if keyboard.form.is_ticked != (index in indices):
            await keyboard.press(key, until=_is_ticked(index in indices))


async def write(keyboard: FormDriver, text: str) -> None:
    """As one pasted line, and only into a text field that has the focus. It replaces what the field holds."""
    require(keyboard.form.field is not None, "a field for your words")
    if keyboard.form.field:
        await keyboard.press(CLEAR_LINE, until=lambda form: form.field is not None)
    line = CONTROL.sub("", " ".join(text.split()))
    await keyboard.press(f"\x1b[200~{line}\x1b[201~", until=lambda form: form.holds(line))


async def turn_page(keyboard: FormDriver, next_title: str | None) -> None:
    if next_title is None:
        await keyboard.finish(ENTER)
    else:
        await keyboard.press(ENTER, until=lambda form: form.asks(next_title))


def can_tell_apart(titles: Sequence[str]) -> bool:
    """Only its words show that the next question has come."""
    return bool(titles) and all(sum(is_same_wording(each, other) for other in titles) == 1 for each in titles)


def _has_left(page: Form) -> Callable[[Form], bool]:
    return lambda form: form.title != page.title


def _is_at(title: str, row: int) -> Callable[[Form], bool]:
    return lambda form: (form.title, form.cursor) == (title, row)


def _is_ticked(is_wanted: bool) -> Callable[[Form], bool]:
    return lambda form: form.is_ticked == is_wanted
