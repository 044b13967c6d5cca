"""Gemini CLI's questions: what it asks, how its screen shows them, and the keys that answer them."""

import re
from collections.abc import Sequence
from itertools import takewhile

from pydantic import BaseModel, Field

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.model.base import Json
from termyard.model.status import Option, Question

ROW = re.compile(r"(?P<cursor>●)? *(?P<number>\d+)\. +(?:\[(?P<tick>[ x])\] )?(?P<label>.*)")
TABS, HINTS = re.compile(r"←.*[□✓]|.*≡ Review"), re.compile(r"Enter to (?:select|submit)")
DECORATIONS = ("▲", "▼", "(Select all that apply)")
REVIEW, DONE = "Review your answers:", "Done"
YES_OR_NO = (Option(label="Yes"), Option(label="No"))


class NativeQuestion(BaseModel):
    question: str
    type: str = "choice"
    options: tuple[Option, ...] = ()
    multiple: bool = Field(default=False, alias="multiSelect")

    def view(self) -> Question:
        if self.type == "choice":
            return Question(text=self.question, options=self.options, multiple=self.multiple)
        return Question(text=self.question, options=YES_OR_NO if self.type == "yesno" else ())


class Questions(BaseModel):
    questions: list[NativeQuestion]


def questions_of(arguments: Json) -> tuple[Question, ...]:
    return tuple(each.view() for each in Questions.model_validate(arguments).questions)


def read_page(lines: list[str]) -> Form:
    """From the lines below the dialog's heading. Any row may be the text field, since a paste only ever goes there."""
    lines = [
        line
        for line in takewhile(lambda line: not HINTS.match(line), lines)
        if line not in DECORATIONS and not TABS.match(line)
    ]
    if lines[:1] == [REVIEW]:
        return Form(title=REVIEW, label=" ".join(lines[1:2]))
    end = next((index for index, line in enumerate(lines) if ROW.fullmatch(line) or line.startswith(">")), 1)
    title, below = " ".join(lines[:end]), lines[end:]
    if below and below[0].startswith(">"):
        return Form(title=title, field=" ".join(below)[1:].strip())
    for index, line in enumerate(below):
        if line.split() == ["●", DONE]:
            return Form(title=title, label=DONE)
        if (row := ROW.fullmatch(line)) and row["cursor"]:
            more = takewhile(lambda line: line != DONE and not ROW.fullmatch(line), below[index + 1 :])
            field, cursor = " ".join((row["label"], *more)), int(row["number"]) - 1
            return Form(title=title, cursor=cursor, label=row["label"], is_ticked=row["tick"] == "x", field=field)
    return Form(title=title)


async def type_answers(keyboard: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    titles = [each.text for each in questions]
    await forms.go_to_first(keyboard, titles, back=forms.BACK_TAB)
    following = [*titles[1:], REVIEW if len(titles) > 1 else None]
    for question, chosen, next_title in zip(questions, answers, following, strict=True):
        indices, words = forms.split_answer(question, chosen)
        if question.multiple:
            await _tick(keyboard, question, indices, words)
        elif indices:
            await forms.choose(keyboard, question, indices[0])
        else:
            if question.options:
                await forms.move_to(keyboard, len(question.options))
            await forms.write(keyboard, words)
        await forms.turn_page(keyboard, next_title)
    if len(titles) > 1:
        forms.require("unanswered" not in keyboard.form.label, "every question answered")
        await keyboard.finish(forms.ENTER)


async def _tick(keyboard: FormDriver, question: Question, indices: list[int], words: str) -> None:
    """Below the options come "All of the above", the text field and "Done"."""
    await forms.tick(keyboard, question, indices, key=forms.ENTER)
    field = len(question.options) + (len(question.options) > 1)
    await forms.move_to(keyboard, field)
    if words:
        await forms.write(keyboard, words)
        return
    if keyboard.form.is_ticked:
        await keyboard.press(forms.CLEAR_LINE, until=lambda form: not form.is_ticked)
    await keyboard.press(forms.DOWN, until=lambda form: form.label == DONE)
