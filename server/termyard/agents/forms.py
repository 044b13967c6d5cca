"""Fills in a CLI's dialog with keys, and checks the screen after each one."""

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

    # The question.
    title: str = ""
    # The index, label and tick of the option under the cursor.
    cursor: int | None = None
    label: str = ""
    is_ticked: bool = False
    # The indices of all ticked options, for a CLI that marks its cursor only by colour.
    ticked: frozenset[int] = frozenset()
    # The index of the deny option in a permission menu.
    deny_option: int | None = None
    # The text in the focused field. None if no field has the focus, so that keys are commands.
    field: str | None = None

    def asks(self, text: str) -> bool:
        return is_same_wording(self.title, text)

    def field_contains(self, text: str) -> bool:
        shown, wanted = strip_layout(self.field or ""), strip_layout(text)
        is_part = len(shown) >= MIN_SHOWN_LENGTH and shown.strip("…") in wanted
        return self.field is not None and (shown == wanted or is_part or bool(PASTE_PLACEHOLDER.fullmatch(shown)))


class FormDriver(Protocol):
    @property
    def form(self) -> Form:
        """The form as last seen."""

    async def press(self, keys: str, until: Callable[[Form], bool]) -> None:
        """Send keys, and raise a Problem unless the form then satisfies `until`."""

    async def finish(self, keys: str) -> None:
        """Send the key that closes the dialog."""


def split_answer(question: Question, chosen: Sequence[str]) -> tuple[list[int], str]:
    """Return the indices of the chosen options, and any free text."""
    labels = [option.label for option in question.options]
    words = ", ".join(each for each in chosen if each not in labels)
    return sorted({labels.index(each) for each in chosen if each in labels}), words


def numbered_options(lines: Iterable[str], cursor_mark: str) -> tuple[list[str], int | None]:
    """Return a numbered menu's unwrapped labels, and the index of the one under the cursor."""
    labels: list[str] = []
    cursor = None
    for line in takewhile(str.strip, lines):
        if row := re.fullmatch(rf"\s*({cursor_mark})?\s*{len(labels) + 1}\. (.*)", line):
            cursor = len(labels) if row[1] else cursor
            labels.append(row[2].strip())
        elif labels:
            labels[-1] += f" {line.strip()}"
    return labels, cursor


def require_shown(is_shown: bool, what: str) -> None:
    if not is_shown:
        raise Conflict(f"The terminal's dialog doesn't show {what}. Answer there.", code="no_dialog")


async def go_to_first(driver: FormDriver, titles: Sequence[str], back: str) -> None:
    """Go back to the first question, in case the user has moved on in the terminal."""
    for _ in titles:
        if not (page := driver.form).asks(titles[0]):
            await driver.press(back, until=_has_left(page))
    require_shown(driver.form.asks(titles[0]), "the first question")


async def move_to(driver: FormDriver, index: int) -> None:
    require_shown(driver.form.cursor is not None, "its options")
    start = driver.form.cursor or 0
    step, key = (1, DOWN) if index > start else (-1, UP)
    for row in range(start + step, index + step, step):
        await driver.press(key, until=_is_at(driver.form.title, row))


async def choose(driver: FormDriver, question: Question, index: int) -> None:
    """Move to an option and check its label, which the screen may shorten or extend."""
    await move_to(driver, index)
    label, shown = question.options[index].label, driver.form.label
    shorter, longer = sorted((re.sub(r"[\W_]", "", each) for each in (label, shown)), key=len)
    require_shown(longer.startswith(shorter), f"{label!r} in its place")


async def tick(driver: FormDriver, question: Question, indices: Sequence[int], key: str) -> None:
    """Tick exactly these options. All are visited, since some may be ticked already."""
    for index in range(len(question.options)):
        await choose(driver, question, index)
        if driver.form.is_ticked != (index in indices):
            await driver.press(key, until=_is_ticked(index in indices))


async def tick_by_keys(driver: FormDriver, keys: Sequence[str], indices: Sequence[int]) -> None:
    """Tick exactly these options. `keys` has the keys that toggle each, wherever the cursor is."""
    for index, key in enumerate(keys):
        if (index in driver.form.ticked) != (index in indices):
            await driver.press(key, until=_has_ticked(driver.form.ticked ^ {index}))


async def write(driver: FormDriver, text: str) -> None:
    """Replace the focused field's text with one pasted line."""
    require_shown(driver.form.field is not None, "a field for your words")
    if driver.form.field:
        await driver.press(CLEAR_LINE, until=lambda form: form.field is not None)
    line = CONTROL.sub("", " ".join(text.split()))
    await driver.press(f"\x1b[200~{line}\x1b[201~", until=lambda form: form.field_contains(line))


async def submit_page(driver: FormDriver, next_title: str | None, move: str = "") -> None:
    """Press Enter, after the keys in `move`."""
    if next_title is None:
        await driver.finish(move + ENTER)
    else:
        await driver.press(move + ENTER, until=lambda form: form.asks(next_title))


def are_distinct(titles: Sequence[str]) -> bool:
    """Whether the titles are distinct. Only its title shows that the next question has come."""
    return bool(titles) and all(sum(is_same_wording(each, other) for other in titles) == 1 for each in titles)


def _has_left(page: Form) -> Callable[[Form], bool]:
    return lambda form: form.title != page.title


def _is_at(title: str, row: int) -> Callable[[Form], bool]:
    return lambda form: (form.title, form.cursor) == (title, row)


def _has_ticked(indices: frozenset[int]) -> Callable[[Form], bool]:
    return lambda form: form.ticked == indices


def _is_ticked(is_wanted: bool) -> Callable[[Form], bool]:
    return lambda form: form.is_ticked == is_wanted
