"""What Copilot shows in its terminal."""

import re
from itertools import takewhile

from termyard.agents import forms
from termyard.agents.backends.copilot.questions import read_page, type_answers
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import ScreenSpec
from termyard.model.dialog import Dialog
from termyard.model.status import RequestKind

FIRST_OPTION = re.compile(r"^[❯ ]*1\. Yes *$", re.MULTILINE)
FILE_QUESTION = re.compile(r"Do you want to (?:edit|create|update|delete)\s+(.+)\?", re.DOTALL)
INNER_BOX = re.compile(r"^╭─+╮\n((?:│.*\n)*)╰─+╯$", re.MULTILINE)
# Above the folder and the prompt. The conversation's lines are indented.
LOGIN = re.compile(r"^Please use /login to sign in", re.MULTILINE)
FOOTER = re.compile(r"/ commands|· (?:Manual Approval|Allow All)")
NO_REASON, FIELD_HINT = "No, and tell Copilot what to do differently", "(Esc to stop)"
# Its options that "don't ask again in this directory" are saved for later sessions.
SESSION_OPTIONS = {
    "Yes, and remember this path for this session": "access to this path",
    "Yes, and remember these paths for this session": "access to these paths",
}
STARTUP_DIALOGS = {
    "Confirm folder trust": "Do you trust this folder?",
    "Set up terminal for multi-line input support": "Add a key binding to the terminal's settings?",
    "Session in use": "Resume a conversation that another process has open?",
}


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
        takes_reason=labels[-1].endswith(FIELD_HINT),
    )


def _options(lines: list[str]) -> tuple[list[str], int | None]:
    firsts = [index for index, line in enumerate(lines) if FIRST_OPTION.fullmatch(line)]
    return forms.numbered_options(lines[firsts[-1] :] if firsts else (), "❯")


def _read_form(screen: str) -> Form | None:
    """The option that refuses is a text field while it has the cursor."""
    if page := read_page(screen):
        return page.form
    labels, cursor = _options(_framed_lines(screen))
    if cursor is None:
        return None
    words = labels[cursor].removesuffix(FIELD_HINT).strip().removeprefix(NO_REASON)
    field = words if labels[cursor].endswith(FIELD_HINT) else None
    return Form(cursor=cursor, label=labels[cursor], refusal=len(labels) - 1, field=field)


async def _type_reason(keyboard: FormDriver, reason: str) -> None:
    await forms.move_to(keyboard, keyboard.form.refusal or 0)
    await forms.write(keyboard, reason)
    await keyboard.finish(forms.ENTER)


def _framed_lines(screen: str) -> list[str]:
    """A dialog takes the place of the prompt, in a frame from edge to edge. The conversation is always indented."""
    *above, last = screen.rstrip().splitlines() or [""]
    if not last.startswith("╰─"):
        return []
    framed = takewhile(lambda line: line.startswith("│"), reversed(above))
    return [line.rstrip()[2:-1].rstrip() for line in reversed(list(framed))]


def _is_ready(screen: str) -> bool:
    """Below the prompt it says what it is loading, and then names its mode."""
    return bool(FOOTER.search("\n".join(screen.rstrip().splitlines()[-2:])))


SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    is_ready=_is_ready,
    read_form=_read_form,
    type_reason=_type_reason,
    type_answers=type_answers,
)
