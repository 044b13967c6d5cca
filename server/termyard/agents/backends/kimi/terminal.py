"""Parses Kimi's status reports and dialogs, and types the answers to its questions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import AgentEvent, ScreenSpec
from termyard.model.dialog import MAX_TYPED_REASON, Dialog
from termyard.model.signals import Ready, Retrying, Signal, StateReported
from termyard.model.status import Question, RequestKind, State

# A dialog lies between the last two rules, and only the footer can follow. The conversation is indented further.
PANEL = re.compile(r"^ ?─{10,}\n((?:(?! ?─{10}).*\n)+) ?─{10,}(?:\n(?! ?╭).*){0,2}\Z", re.MULTILINE)
SCROLL_BAR = re.compile(r" *[┃│]? *$", re.MULTILINE)
FIRST_OPTION = re.compile(r"[▶ ]*1\. ")
FILE_HEADINGS = ("Write this file?", "Apply these edits?")
TOOL_HEADING = re.compile(r"Approve (\S+)\?")
DIFF_ROW = re.compile(r" *\d+(?: |$)")
ALLOW, DENY, DENY_WITH_REASON = "Approve once", "Reject", "Reject with feedback"
CHOICE = re.compile(r" +(?:→ )?\[(?:\d+|(?P<tick>[✓ ]))\] (?P<label>.*)")
TYPING = "Type your answer, then press Enter to save."
REVIEW = "Ready to submit your answers?"
SIGNED_OUT = re.compile(r"^ ?│  Model: +not set, run /login", re.MULTILINE)
RETRY = re.compile(
    r"^ {1,2}\S+ Retrying \((\d+)/(\d+)\).*\n(?: {3,}(\S.*)\n)?(?=(?: ?─.*\n(?:.*\n)*?)? ?╭)", re.MULTILINE
)


def adjust_report(signal: Signal) -> Signal:
    match signal.fact:
        case StateReported(State.UNKNOWN):  # It clears its status whenever it opens a conversation.
            return replace(signal, fact=Ready())
        case StateReported(State.WORKING | State.DONE):  # The message is only the conversation's title.
            return replace(signal, detail="")
    return signal


def _panel(screen: str) -> list[str]:
    found = PANEL.search("\n".join(line.rstrip() for line in screen.rstrip().splitlines()))
    return SCROLL_BAR.sub("", found[1]).splitlines() if found else []


def _find_dialog(screen: str) -> Dialog | None:
    lines = _panel(screen)
    heading = lines[0].strip() if lines else ""
    if heading == "Trust this project?":
        return Dialog(summary="Do you trust this folder?", is_startup=True)
    if heading == "question":
        text = "" if (title := _read_question(lines).title) == REVIEW else title
        return Dialog(kind=RequestKind.QUESTION, summary=text or "It has a question", subject=text)
    if heading.startswith("▶ ") and (start := _first_option(lines)):
        return _permission(heading[2:], list(filter(None, lines[1:start])), lines[start:])
    if SIGNED_OUT.search(screen) and not lines:
        return Dialog(kind=RequestKind.AUTH, summary="Sign in with /login", is_startup=True)
    return None


def _first_option(lines: list[str]) -> int:
    return max((index for index, line in enumerate(lines) if FIRST_OPTION.match(line)), default=0)


def _permission(heading: str, body: list[str], menu: list[str]) -> Dialog:
    labels, _ = forms.numbered_options(menu, "▶")
    keys = {label: str(index + 1) for index, label in enumerate(labels)}
    if not (ALLOW in keys and DENY in keys):
        return Dialog(summary=heading)
    reason_room = MAX_TYPED_REASON if DENY_WITH_REASON in keys else 0
    dialog = Dialog(summary=heading, allow=keys[ALLOW], deny=keys[DENY], reason_room=reason_room)
    body = [line.removeprefix("   ") for line in body]
    if heading == "Run this command?":
        above = list(takewhile(lambda line: not line.startswith("$"), body))
        command = [line[2:] for line in body[len(above) :]]
        return replace(
            dialog,
            summary=f"Bash: {command[0]}" if command else heading,
            subject="\n".join(command),
            is_partial="scroll" in menu[-1],
            is_bare=True,
            lacks_details=not command,
            notes=tuple(line for line in above if line.startswith("Dangerous: ")),
        )
    if heading in FILE_HEADINGS:
        path = re.sub(r"^(?:[+-]\d+ )+", "", "".join(takewhile(lambda line: not DIFF_ROW.match(line), body)))
        return replace(dialog, summary=f"{heading} {path}", subject=path, is_bare=True, lacks_details=True)
    tool = TOOL_HEADING.fullmatch(heading)
    return replace(dialog, subject="\n".join([heading, *body]), tool=tool[1] if tool else "", lacks_details=True)


def _read_question(lines: list[str]) -> Form:
    start = next((index for index, line in enumerate(lines) if line.startswith("  ? ")), None)
    if start is None:
        return Form(title=REVIEW if f"  {REVIEW}" in lines else "")
    heading = list(takewhile(bool, lines[start:]))
    title = " ".join(" ".join(heading).split()).removeprefix("? ")
    rest = lines[start + len(heading) :]
    rows = [(index, row) for index, line in enumerate(rest) if (row := CHOICE.fullmatch(line))]
    ticked = frozenset(number for number, (_, row) in enumerate(rows) if row["tick"] == "✓")
    typed = " ".join(takewhile(bool, rest[rows[-1][0] :])).partition(":")[2].strip() if rows else ""
    return Form(title=title.removesuffix(TYPING).strip(), ticked=ticked, field=typed if TYPING in title else None)


def _read_form(screen: str) -> Form | None:
    if (lines := _panel(screen)) and lines[0].strip() == "question":
        return _read_question(lines)
    labels, cursor = forms.numbered_options(lines[_first_option(lines) :], "▶")
    if cursor is None:
        return None
    field = labels[cursor].removeprefix(DENY_WITH_REASON).strip() if "Type feedback" in lines[-1] else None
    deny_option = labels.index(DENY_WITH_REASON) if DENY_WITH_REASON in labels else None
    return Form(cursor=cursor, label=labels[cursor], deny_option=deny_option, field=field)


async def _type_reason(driver: FormDriver, reason: str) -> None:
    forms.require_shown(driver.form.deny_option is not None, "a field for your words")
    if driver.form.field is None:
        await driver.press(str((driver.form.deny_option or 0) + 1), until=lambda form: form.field is not None)
    await forms.write(driver, reason)
    await driver.finish(forms.ENTER)


async def _type_answers(driver: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    forms.require_shown(driver.form.field is None, "its options")
    titles = [each.text for each in questions]
    await forms.go_to_first(driver, [*titles, REVIEW], back=forms.LEFT)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], REVIEW], strict=True):
        await _answer(driver, question, chosen, next_title)
    await driver.finish("1")


async def _answer(driver: FormDriver, question: Question, chosen: Sequence[str], next_title: str) -> None:
    indices, words = forms.split_answer(question, chosen)
    *keys, other = (str(number + 1) for number in range(len(question.options) + 1))
    if question.multiple:
        await forms.tick_by_keys(driver, keys, indices)
    if words:
        await driver.press(other, until=lambda form: form.field is not None)
        await forms.write(driver, words)
    if question.multiple and words:
        await driver.press(forms.ENTER, until=lambda form: form.field is None)
    key = forms.TAB if question.multiple else forms.ENTER if words else keys[indices[0]]
    await driver.press(key, until=lambda form: form.asks(next_title))


def _find_retry(screen: str) -> AgentEvent | None:
    found = RETRY.search(screen)
    return AgentEvent(Retrying(int(found[1]), int(found[2])), (found[3] or "").strip()) if found else None


SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    find_retry=_find_retry,
    read_form=_read_form,
    type_reason=_type_reason,
    type_answers=_type_answers,
)
