"""Parses Grok's title and dialogs, and types the answers to its questions."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import AgentEvent, ScreenSpec, TitleSpec
from termyard.model.dialog import Dialog
from termyard.model.signals import AttentionHinted, BackAtPrompt, StateReported
from termyard.model.status import Question, RequestKind, State

# The warning blinks while the terminal lacks the focus. A question or a plan gets none.
TITLE = re.compile(
    r"(?P<warning>⚠ Action Required - )?(?P<spinner>[\u2801-\u28ff] - )?"
    r"(?P<asks>Running: (?:Ask\b|Plan: Exit))?(?:.* - )?grok"
)
# The foot of the input box names the model and the mode. Only a line or two of hints can follow it.
BOX_FOOT = re.compile(r"^ {0,2}╰─+(?: (.*?) ─+)?╯ *(?:\n.*){0,3}\Z", re.MULTILINE)
OPTION = re.compile(r"(?P<key>[1-9a-fz]) (?:\([●○]\)|\[(?P<tick>[x ])\]) ?(?P<label>.*)")
ALLOW_ONCE = re.compile(r"Yes(?:, (?:proceed|\w+ once))?")
FILE_QUESTION = re.compile(r"Allow Edit to\s+(.+)\?", re.DOTALL)
SCOPE_HINT = re.compile(r"(?:← → \w+ scope)?[ ·]*(?:e edit pattern)?")
CUT_HINT = "... Ctrl-F to expand"
TRUST = re.compile(r"^ +Do you trust the contents of this directory\? *$", re.MULTILINE)
SIGN_IN = re.compile(r"^ +ctrl\+q +quit\s*\Z", re.MULTILINE)
# A resumed Grok shows its welcome menu, and then this notice. A prompt would wait in its queue, unchecked by hooks.
LOADING = re.compile(r"^ +(?:│.* Quit +ctrl\+q\b.*|Loading session [\w-]+\.\.\.[ █]*)$", re.MULTILINE)
FREE_TEXT_KEY, DISMISS_KEY = "z", "X"


def box_label(screen: str) -> str | None:
    """Return the text in the foot of the input box, or None if a dialog or a view has replaced the box."""
    return (found[1] or "") if (found := BOX_FOOT.search(screen.rstrip())) else None


def _has_box(screen: str) -> bool:
    return box_label(screen) is not None


def _read_title(title: str) -> AgentEvent | None:
    if not (found := TITLE.fullmatch(title)):
        return None
    if found["warning"] or (found["spinner"] and found["asks"]):
        return AgentEvent(AttentionHinted())
    return AgentEvent(StateReported(State.WORKING) if found["spinner"] else BackAtPrompt())


class Card:
    """The dialog that stands in place of the input box, behind a bar. It has no options if there is none."""

    def __init__(self, screen: str) -> None:
        *above, self.hints = screen.rstrip().splitlines() or [""]
        upwards = dropwhile(lambda line: not line.strip(), reversed(above))
        barred = [line.strip(" ┃█") for line in takewhile(lambda line: line.lstrip().startswith("┃"), upwards)][::-1]
        # A command or a question can imitate options, but the real ones come last.
        firsts = [index for index, line in enumerate(barred) if line.startswith("1 ") and OPTION.fullmatch(line)]
        start = firsts[-1] if firsts else len(barred)
        self.head = list(filter(None, barred[:start]))
        self.options = list(filter(None, map(OPTION.fullmatch, barred[start:])))

    @property
    def is_question(self) -> bool:
        return any(each["key"] == FREE_TEXT_KEY for each in self.options)

    @property
    def is_typing(self) -> bool:
        return "Esc:back" in self.hints

    def keys(self, key: str) -> str:
        """Add the Tab that brings the focus back, if Esc has moved it to the conversation."""
        return f"\t{key}" if "Tab/Space:" in self.hints else key


def _find_dialog(screen: str) -> Dialog | None:
    if (label := box_label(screen)) is not None:
        return Dialog(summary="Approve the plan?") if "plan approval" in label.split(" · ") else None
    if (card := Card(screen)).options:
        return _question(card) if card.is_question else _permission(card)
    if TRUST.search(screen):
        return Dialog(summary="Do you trust this folder?", is_startup=True)
    return Dialog(kind=RequestKind.AUTH, summary="Sign in to Grok", is_startup=True) if SIGN_IN.search(screen) else None


def _question(card: Card) -> Dialog:
    text = " ".join(card.head)
    dismiss = None if card.is_typing else card.keys(DISMISS_KEY)
    return Dialog(kind=RequestKind.QUESTION, summary=text or "It has a question", subject=text, deny=dismiss)


def _permission(card: Card) -> Dialog:
    """A command's dialog shows its description first, and nothing marks where that ends."""
    lines = card.head[:-1] if card.head and SCOPE_HINT.fullmatch(card.head[-1]) else card.head
    is_partial = lines[-1:] == [CUT_HINT]
    text = "\n".join(lines := lines[:-1] if is_partial else lines)
    file = FILE_QUESTION.fullmatch(text)
    allow = next((each["key"] for each in card.options if ALLOW_ONCE.fullmatch(each["label"])), None)
    deny = next((each["key"] for each in card.options if each["label"].startswith("No, reject")), None)
    is_answerable = allow and deny and text
    return Dialog(
        summary=": ".join(lines[:2]) or "It asks for a permission",
        subject=file[1] if file else text,
        allow=card.keys(allow) if allow and is_answerable else None,
        deny=card.keys(deny) if deny and is_answerable else None,
        is_partial=is_partial,
        is_bare=True,
        lacks_details=text.startswith("Allow "),
    )


def _read_form(screen: str) -> Form | None:
    if not (card := Card(screen)).options or "Tab/Space:" in card.hints:
        return None
    typed = next((each["label"][1:].strip() for each in card.options if each["label"].startswith("❯")), "")
    ticked = frozenset(index for index, each in enumerate(card.options) if each["tick"] == "x")
    return Form(title=" ".join(card.head), ticked=ticked, field=typed if card.is_typing else None)


async def _type_answers(driver: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    forms.require_shown(driver.form.field is None, "its options")
    titles = [each.text for each in questions]
    await forms.go_to_first(driver, titles, back=forms.LEFT)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], None], strict=True):
        indices, words = forms.split_answer(question, chosen)
        # The cursor stops at the first row.
        moves = [forms.UP * len(question.options) + forms.DOWN * index for index in range(len(question.options))]
        if question.multiple:
            await forms.tick_by_keys(driver, [f"{move} " for move in moves], indices)
        if words:
            await driver.press(FREE_TEXT_KEY, until=lambda form: form.field is not None)
            await forms.write(driver, words)
        await forms.submit_page(driver, next_title, move="" if words else moves[indices[0]])


TITLES = TitleSpec(read=_read_title)
SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    is_ready=_has_box,
    is_loading_history=lambda screen: bool(LOADING.search(screen)),
    is_busy=_has_box,
    has_left_dialog=_has_box,
    read_form=_read_form,
    type_answers=_type_answers,
)
