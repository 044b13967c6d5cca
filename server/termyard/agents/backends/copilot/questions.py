"""Copilot's questions, which are the fields of a form: what it asks, how its screen shows them, and their keys."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.model.base import Json
from termyard.model.status import Option, Question

# Between two rules, of which a tall form loses the first. With the cursor on "Other", a text box shows below them.
FRAME = re.compile(
    r"(?:(?P<top>^─+\n Copilot needs information\.\n)|\A)(?P<body>(?:(?!─).*\n)+?)"
    r"\n (?:↑/↓ \w+ · )?(?:space toggle · )?enter accept"
    r"(?:.*\n){1,4}─+(?P<below>(?:\n[╻┃╹].*)*(?:\n .*){0,2})\Z",
    re.MULTILINE,
)
ROW = re.compile(r" (?P<cursor>[❯✓ ]) (?:(?P<tick>[✓•]) )?(?P<label>\S.*)")
TEXT_FIELD = "  ❯"
OTHER, NO_WORDS = "Other (type your answer below)", "Type your answer..."


class Page(NamedTuple):
    message: str  # Empty where its start is off the screen.
    form: Form


def questions_of(message: str, fields: dict[str, Json]) -> tuple[Question, ...]:
    """A lone field without words of its own is what the message asks for."""
    questions = []
    for name, field in fields.items():
        text = ": ".join(filter(None, (field.get("title") or name, field.get("description"))))
        is_bare = len(fields) == 1 and text == name
        is_list = field.get("type") == "array"
        options = tuple(Option(label=label) for label in _labels(field["items"] if is_list else field))
        questions.append(Question(text=message if is_bare else text, options=options, multiple=is_list))
    return tuple(questions)


def _labels(field: Json) -> list[str]:
    if field.get("type") == "boolean":
        return ["Yes", "No"]
    titled = field.get("oneOf") or field.get("anyOf") or ()
    return [each["title"] for each in titled] or field.get("enumNames") or field.get("enum") or []


def read_page(screen: str) -> Page | None:
    if not (frame := FRAME.search("\n".join(line.rstrip() for line in screen.rstrip().splitlines()))):
        return None
    body, _, typed = frame["body"].partition(f"\n{TEXT_FIELD}")
    *above, block = body.strip("\n").split("\n\n")
    # Several fields have a row of tabs above them, which is indented further.
    message = " ".join(" ".join(above[:-1] if above and above[-1].startswith("  ") else above).split())
    message, lines = message if frame["top"] else "", block.split("\n")
    heading = list(takewhile(lambda line: not ROW.fullmatch(line), lines))
    title = " ".join(" ".join(heading).split())
    if typed:
        return Page(message, Form(title=title, field=typed.strip()))
    rows = list(filter(None, map(ROW.fullmatch, lines[len(heading) :])))
    for index, row in enumerate(rows):
        if row["cursor"] == "❯":
            box = " ".join(re.findall(r"^┃(.*)", frame["below"], re.MULTILINE)).strip()
            field = ("" if box == NO_WORDS else box) if row["label"] == OTHER else None
            form = Form(title=title, cursor=index, label=row["label"], is_ticked=row["tick"] == "✓", field=field)
            return Page(message, form)
    return Page(message, Form(title=title))


async def type_answers(keyboard: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    titles = [each.text for each in questions]
    if len(titles) > 1:
        await forms.go_to_first(keyboard, titles, back=forms.BACK_TAB)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], None], strict=True):
        indices, words = forms.split_answer(question, chosen)
        if question.multiple:
            await forms.tick(keyboard, question, indices, key=" ")
        elif indices:
            await forms.choose(keyboard, question, indices[0])
        if words:
            if question.options:
                await forms.move_to(keyboard, len(question.options))
            await forms.write(keyboard, words)
        await forms.turn_page(keyboard, next_title)
