"""Codex's questions: what it asks, how its screen shows them, and the keys that answer them."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.model.base import Json
from termyard.model.status import Option, Question

HEADING = re.compile(r"^  Question \d+/\d+\b.*\n", re.MULTILINE)
# The last lines, which wrap at any of the bars.
HINTS = re.compile(r"\n  tab (?:to add|(?P<in_notes>or esc to clear)) notes(?: \| .*)?(?:\n  [a-z←].*){0,4}\Z")
ROW = re.compile(r"^  (?P<cursor>[› ]) (?P<number>\d+)\. (?P<label>.*?)(?:  .*)?$", re.MULTILINE)
NOTES = re.compile(r"\d\. None of the above.*?\n  › (?P<text>.*)", re.DOTALL)
NO_NOTES = "Add notes"


class NativeQuestion(BaseModel):
    question: str
    options: list[Option]


class Questions(BaseModel):
    questions: list[NativeQuestion]


def questions_of(arguments: Json) -> tuple[Question, ...]:
    asked = Questions.model_validate(arguments).questions
    return tuple(Question(text=each.question, options=tuple(each.options)) for each in asked)


def read_form(screen: str) -> Form | None:
    screen = "\n".join(line.rstrip() for line in screen.rstrip().splitlines())
    if not ((hints := HINTS.search(screen)) and (headings := list(HEADING.finditer(screen)))):
        return None
    body = screen[headings[-1].end() : hints.start()]
    rows = list(ROW.finditer(body))
    if not (row := next((each for each in rows if each["cursor"] == "›"), None)):
        return None
    notes = NOTES.search(body) if hints["in_notes"] else None
    return Form(
        title=" ".join(body[: rows[0].start()].split()),
        cursor=int(row["number"]) - 1,
        label=row["label"],
        field=("" if notes["text"].strip() == NO_NOTES else notes["text"].strip()) if notes else None,
    )


async def type_answers(keyboard: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    """Own words are a note on the option that it adds, "None of the above"."""
    titles = [each.text for each in questions]
    await _leave_notes(keyboard)
    await forms.go_to_first(keyboard, titles, back=forms.LEFT)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], None], strict=True):
        indices, words = forms.split_answer(question, chosen)
        await _leave_notes(keyboard)
        if indices:
            await forms.choose(keyboard, question, indices[0])
        else:
            await forms.move_to(keyboard, len(question.options))
            await keyboard.press(forms.TAB, until=lambda form: form.field is not None)
            await forms.write(keyboard, words)
        await forms.turn_page(keyboard, next_title)


async def _leave_notes(keyboard: FormDriver) -> None:
    if keyboard.form.field is not None:
        await keyboard.press(forms.TAB, until=lambda form: form.field is None)
