"""Parses Copilot's dialogs, and types the answers to its questions, which are form fields."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import ScreenSpec
from termyard.model.base import Json
from termyard.model.dialog import Dialog
from termyard.model.status import Option, Question, RequestKind

# A form lies between two rules, and a tall one loses the first. On "Other", a text box shows below them.
FORM_FRAME = re.compile(
    r"(?:(?P<top>^─+\n Copilot needs information\.\n)|\A)(?P<body>(?:(?!─).*\n)+?)"
    r"\n (?:↑/↓ \w+ · )?(?:space toggle · )?enter accept"
    r"(?:.*\n){1,4}─+(?P<below>(?:\n[╻┃╹].*)*(?:\n .*){0,2})\Z",
    re.MULTILINE,
)
ROW = re.compile(r" (?P<cursor>[❯✓ ]) (?:(?P<tick>[✓•]) )?(?P<label>\S.*)")
TEXT_FIELD = "  ❯"
OTHER, PLACEHOLDER = "Other (type your answer below)", "Type your answer..."

FIRST_OPTION = re.compile(r"^[❯ ]*1\. Yes *$", re.MULTILINE)
NUMBERED = re.compile(r"[❯ ]{0,2}\d+\. ")
FILE_QUESTION = re.compile(r"Do you want to (?:edit|create|update|delete)\s+(.+)\?", re.DOTALL)
INNER_BOX = re.compile(r"^╭─+╮\n((?:│.*\n)*)╰─+╯$", re.MULTILINE)
# This is unindented, unlike the conversation, and above the folder and the prompt.
LOGIN = re.compile(r"^Please use /login to sign in", re.MULTILINE)
FOOTER = re.compile(r"/ commands|· (?:Manual Approval|Allow All)")
RECEIVED = re.compile(r" · ([\d.]+ [KMG]?i?B)\b")
NO_REASON, FIELD_HINT = "No, and tell Copilot what to do differently", "(Esc to stop)"
# The columns that the frame, the option's number, the cursor and the hint take from the field's row.
FIELD_MARGIN = 10 + len(FIELD_HINT)
# "Don't ask again in this directory" is left out, as it is saved for later sessions.
SESSION_OPTIONS = {
    "Yes, and remember this path for this session": "access to this path",
    "Yes, and remember these paths for this session": "access to these paths",
}
STARTUP_DIALOGS = {
    "Confirm folder trust": "Do you trust this folder?",
    "Set up terminal for multi-line input support": "Add a key binding to the terminal's settings?",
    "Session in use": "Resume a conversation that another process has open?",
}


class Page(NamedTuple):
    message: str  # Empty if its start is off the screen.
    form: Form


def questions_of(message: str, fields: dict[str, Json]) -> tuple[Question, ...]:
    """Turn fields into questions. A single unlabelled field takes the message as its text."""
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
    if not (frame := FORM_FRAME.search("\n".join(line.rstrip() for line in screen.rstrip().splitlines()))):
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
            field = ("" if box == PLACEHOLDER else box) if row["label"] == OTHER else None
            form = Form(title=title, cursor=index, label=row["label"], is_ticked=row["tick"] == "✓", field=field)
            return Page(message, form)
    return Page(message, Form(title=title))


async def type_answers(driver: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    titles = [each.text for each in questions]
    if len(titles) > 1:
        await forms.go_to_first(driver, titles, back=forms.BACK_TAB)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], None], strict=True):
        indices, words = forms.split_answer(question, chosen)
        if question.multiple:
            await forms.tick(driver, question, indices, key=" ")
        elif indices:
            await forms.choose(driver, question, indices[0])
        if words:
            if question.options:
                await forms.move_to(driver, len(question.options))
            await forms.write(driver, words)
        await forms.submit_page(driver, next_title)


def _find_dialog(screen: str) -> Dialog | None:
    if page := read_page(screen):
        return Dialog(kind=RequestKind.QUESTION, summary=page.message or "It has a question", subject=page.message)
    if not (lines := _framed_lines(screen)):
        is_signed_out = LOGIN.search(screen) and _is_ready(screen)
        return Dialog(kind=RequestKind.AUTH, summary="Sign in with /login", is_startup=True) if is_signed_out else None
    heading, text = lines[0].strip(), "\n".join(lines)
    options = list(FIRST_OPTION.finditer(text))
    body, _, question = text[: options[-1].start() if options else 0].rstrip().rpartition("\n\n")
    # The model chooses the heading of a command's dialog, but not its question.
    if not question.startswith("Do you want to ") or "trust" in question.split():
        summary = STARTUP_DIALOGS.get(heading)
        return Dialog(summary=summary, is_startup=True) if summary else None
    box = INNER_BOX.search(body)
    subject = [line.strip("│ ") for line in box[1].splitlines()] if box else []
    if file := FILE_QUESTION.fullmatch(question):
        subject = file[1].splitlines()
    elif question == "Do you want to use this tool?":
        subject = [heading, *subject]
    if not subject:  # It is taller than the screen, or of a kind that we don't know.
        return Dialog(summary=" ".join(question.split()))
    labels, _ = _options(lines)
    scopes = [(str(index + 1), SESSION_OPTIONS[each]) for index, each in enumerate(labels) if each in SESSION_OPTIONS]
    return Dialog(
        summary=f"{heading}: {subject[0]}",
        subject="\n".join(subject),
        allow="1",
        deny=forms.ESC,
        lacks_details=bool(file),
        allow_for_session=scopes[0][0] if scopes else None,
        session_scope=scopes[0][1] if scopes else None,
        # The hint can overwrite a reason that wraps, and then it could not be checked.
        reason_room=len(screen.rstrip().splitlines()[-1]) - FIELD_MARGIN if labels[-1].endswith(FIELD_HINT) else 0,
    )


def _options(lines: list[str]) -> tuple[list[str], int | None]:
    firsts = [index for index, line in enumerate(lines) if FIRST_OPTION.fullmatch(line)]
    return forms.numbered_options(_with_hint_last(lines[firsts[-1] :]) if firsts else (), "❯")


def _with_hint_last(lines: list[str]) -> list[str]:
    """Move the last option's hint behind its text. While that has the cursor, each wraps in a column of its own."""
    rows = list(takewhile(str.strip, lines))
    first = max((index for index, row in enumerate(rows) if NUMBERED.match(row)), default=0)
    rest, texts = FIELD_HINT, rows[:first]
    for row in rows[first:]:
        piece = next(rest[:end] for end in range(len(rest), -1, -1) if row.endswith(rest[:end]))
        texts.append(row.removesuffix(piece).rstrip())
        rest = rest.removeprefix(piece).lstrip()
    return rows if rest else [*filter(None, texts), FIELD_HINT]


def _read_form(screen: str) -> Form | None:
    """Read the menu. The deny option is a text field while it has the cursor."""
    if page := read_page(screen):
        return page.form
    labels, cursor = _options(_framed_lines(screen))
    if cursor is None:
        return None
    words = labels[cursor].removesuffix(FIELD_HINT).strip().removeprefix(NO_REASON)
    field = words if labels[cursor].endswith(FIELD_HINT) else None
    return Form(cursor=cursor, label=labels[cursor], deny_option=len(labels) - 1, field=field)


async def _type_reason(driver: FormDriver, reason: str) -> None:
    await forms.move_to(driver, driver.form.deny_option or 0)
    await forms.write(driver, reason)
    await driver.finish(forms.ENTER)


def _framed_lines(screen: str) -> list[str]:
    """Return the lines of a dialog, whose frame spans the screen. The conversation is always indented."""
    *above, last = screen.rstrip().splitlines() or [""]
    if not last.startswith("╰─"):
        return []
    framed = takewhile(lambda line: line.startswith("│"), reversed(above))
    return [line.rstrip()[2:-1].rstrip() for line in reversed(list(framed))]


def _is_ready(screen: str) -> bool:
    """Whether the footer names the mode, instead of what is still loading."""
    return bool(FOOTER.search("\n".join(screen.rstrip().splitlines()[-2:])))


def _read_progress(screen: str) -> str | None:
    """Return the footer's count of what the model has sent."""
    found = RECEIVED.search("\n".join(screen.rstrip().splitlines()[-2:]))
    return found[1] if found else None


SCREENS = ScreenSpec(
    read_progress=_read_progress,
    find_dialog=_find_dialog,
    is_ready=_is_ready,
    read_form=_read_form,
    type_reason=_type_reason,
    type_answers=type_answers,
)
