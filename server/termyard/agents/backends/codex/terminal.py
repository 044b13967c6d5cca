"""Parses Codex's dialogs and window title, and types the answers to its questions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from pydantic import BaseModel

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver, numbered_options
from termyard.agents.status_sources import AgentEvent, ScreenSpec, TitleSpec
from termyard.model.base import Json
from termyard.model.dialog import Dialog
from termyard.model.signals import Retrying
from termyard.model.status import Option, Question, RequestKind

QUESTION_HEADING = re.compile(r"^  Question \d+/\d+\b.*\n", re.MULTILINE)
# The last lines, which wrap at any of the bars. They count the options if those don't all fit.
QUESTION_HINTS = re.compile(
    r"\n  (?:option \d+/\d+(?: \| |\n  ))?tab (?:to add|(?P<in_notes>or esc to clear)) notes"
    r"(?: \| .*)?(?:\n  [a-z←].*){0,4}\Z"
)
QUESTION_ROW = re.compile(r"^  (?P<cursor>[› ]) (?P<number>\d+)\. (?P<label>.*?)(?:  .*)?$", re.MULTILINE)
NOTES = re.compile(r"\d\. None of the above.*?\n  › (?P<text>.*)", re.DOTALL)
NO_NOTES = "Add notes"

# Only the title shows a /clear before the next prompt. It truncates the first item, and shows the whole id as the
# second until the conversation has a name.
TITLE_ITEMS = ["thread-id", "thread-title"]
NAMELESS_TITLE = re.compile(r"(?P<start>[\da-f-]{20,36})\.* \| (?P<id>(?=(?P=start))[\da-f-]{36})")

# A dialog replaces the prompt in the last lines. It is recognised by its last hint, which may wrap.
APPROVAL_HINT = re.compile(
    r"\n  Press enter to confirm or esc to cancel(?: or o to open thread)?\Z".replace(" ", r"\s+")
)
FORM_HINT = re.compile(r"\n  enter to submit \| esc to cancel\Z")
STARTUP_HINT = re.compile(r"\n  (?:Press enter to continue|enter(?:/esc)? (?:continue|confirm)).*(?:\n.+)?\Z")
HEADING = re.compile(r"^  (?:Would you like to|Do you want to) .*(?:\n.+)*", re.MULTILINE)
FIRST_OPTION = re.compile(r"^[› ] 1\. Yes\b", re.MULTILINE)
ELISION = re.compile(r"^  \[… \d+ lines\].*\Z", re.MULTILINE)
COMMAND = re.compile(r"^  \$\s(.+)", re.MULTILINE | re.DOTALL)
DESTINATION = re.compile(r"^  Destination:(.*(?:\n(?!  Destination:).+)*)", re.MULTILINE)
TOOL_QUESTION = re.compile(
    r'^  Field 1/1\n  Allow\s+the\s+(?P<server>\S+)\s+MCP\s+server\s+to\s+run\s+tool\s+"(?P<tool>[^"]+)"\?$'
    r"(?P<arguments>.*)^  [› ] 1\. Allow\b",
    re.MULTILINE | re.DOTALL,
)
# Each is recognised by one of its options.
STARTUP_DIALOGS = {
    "Trust and continue": (RequestKind.PERMISSION, "Do you trust this folder?"),
    "Review hooks": (RequestKind.PERMISSION, "Hooks need review"),
    "Use existing model": (RequestKind.PERMISSION, "Try a newer model?"),
    "Update now": (RequestKind.PERMISSION, "Update Codex now?"),
    "Use session directory": (RequestKind.PERMISSION, "Choose the folder to go on in"),
    "Sign in with ChatGPT": (RequestKind.AUTH, "Choose how to sign in"),
}
# Maps the start of an option to what it allows. "Commands that start with" is left out, as it saves a rule.
SESSION_OPTIONS = {
    "Yes, and don't ask again for these files": "further edits of these files",
    "Yes, and don't ask again for this command in this session": "this very command",
    "Allow for this session": "every call of this tool",
}
# Matches a note above a command, but not the justification, which is only the model's claim.
NOTE = re.compile(r"^  (?!Reason:|Environment: local$)(\w[\w ]*: .+(?:\n.+)*)", re.MULTILINE)
# The status line, which only the input box and its hints follow.
RETRY = re.compile(
    r"^(?:\S )?Reconnecting\.\.\.(?: (?P<attempt>\d+)/(?P<limit>\d+))?.*\(\d.*\n(?:  └ (?P<cause>.*(?:\n    .+)*))?"
    r"(?=(?:(?!^•)(?s:.))*\Z)",
    re.MULTILINE,
)
MAX_SHOWN_ARGUMENTS = 3
ALLOW, DENY = "1", "\x1b"
# Used when other text quotes a dialog's heading, so that the real one can't be found.
UNCLEAR = Dialog(summary="It asks for a permission")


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
    if not ((hints := QUESTION_HINTS.search(screen)) and (headings := list(QUESTION_HEADING.finditer(screen)))):
        return None
    body = screen[headings[-1].end() : hints.start()]
    rows = list(QUESTION_ROW.finditer(body))
    if not (row := next((each for each in rows if each["cursor"] == "›"), None)):
        return None
    notes = NOTES.search(body) if hints["in_notes"] else None
    return Form(
        title=" ".join(body[: rows[0].start()].split()),
        cursor=int(row["number"]) - 1,
        label=row["label"],
        field=("" if notes["text"].strip() == NO_NOTES else notes["text"].strip()) if notes else None,
    )


async def type_answers(driver: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    """Type the answers. Free text goes in as a note on "None of the above"."""
    titles = [each.text for each in questions]
    await _leave_notes(driver)
    await forms.go_to_first(driver, titles, back=forms.LEFT)
    for question, chosen, next_title in zip(questions, answers, [*titles[1:], None], strict=True):
        indices, words = forms.split_answer(question, chosen)
        await _leave_notes(driver)
        if indices:
            await forms.choose(driver, question, indices[0])
        else:
            await forms.move_to(driver, len(question.options))
            await driver.press(forms.TAB, until=lambda form: form.field is not None)
            await forms.write(driver, words)
        await forms.submit_page(driver, next_title)


async def _leave_notes(driver: FormDriver) -> None:
    if driver.form.field is not None:
        await driver.press(forms.TAB, until=lambda form: form.field is None)


def _find_dialog(screen: str) -> Dialog | None:
    screen = "\n".join(line.rstrip() for line in screen.rstrip().splitlines())
    if APPROVAL_HINT.search(screen) and (headings := list(HEADING.finditer(screen))):
        options = list(FIRST_OPTION.finditer(screen, headings[0].end()))
        body = screen[headings[0].end() : options[-1].start()].rstrip() if options else ""
        if body:
            dialog = _approval(" ".join(headings[0][0].split()), body)
            return _with_session_option(dialog, screen[options[-1].start() :]) if len(headings) == 1 else UNCLEAR
    if FORM_HINT.search(screen) and (found := TOOL_QUESTION.search(screen)):
        dialog = _tool_approval(f"{found['server']}.{found['tool']}", _unindent(found["arguments"]))
        menu = screen[found.end("arguments") :]
        return _with_session_option(dialog, menu) if screen.count("Field 1/1") == 1 else UNCLEAR
    if form := read_form(screen):
        return Dialog(kind=RequestKind.QUESTION, summary=form.title, subject=form.title)
    for option, (kind, summary) in STARTUP_DIALOGS.items() if STARTUP_HINT.search(screen) else ():
        if re.search(rf"^[›> ] \d\. {option}\b", screen, re.MULTILINE):
            return Dialog(kind=kind, summary=summary, is_startup=True)
    return None


def _approval(heading: str, body: str) -> Dialog:
    body, is_cut = ELISION.subn("", body)
    dialog = Dialog(summary=heading, allow=ALLOW, deny=DENY, is_partial=bool(is_cut))
    if "run the following" in heading and (command := COMMAND.search(body)):
        subject = _unindent(command[1])
        notes = tuple(" ".join(each.split()) for each in NOTE.findall(body[: command.start()]))
        return replace(dialog, summary=f"Bash: {' '.join(subject.split())}", subject=subject, notes=notes)
    if "following edits" in heading and (paths := DESTINATION.findall(body)):
        names = sorted(PurePath(re.sub(r"\n *", "", path).strip()).name for path in paths)
        return replace(dialog, summary=f"Edit: {', '.join(names)}", subject="\n".join(names), lacks_details=True)
    return replace(dialog, subject=f"{heading}\n{_unindent(body)}", lacks_details="following edits" in heading)


def _tool_approval(name: str, arguments: str) -> Dialog:
    """Build an MCP tool's dialog, which lists only the first arguments and truncates long ones."""
    may_be_cut = len(arguments.splitlines()) >= MAX_SHOWN_ARGUMENTS or bool(re.search(r"\.\.\.|…", arguments))
    subject = f"{name}\n{arguments}"
    return Dialog(summary=name, subject=subject, tool=tool_name(name), allow=ALLOW, deny=DENY, lacks_details=may_be_cut)


def tool_name(spelling: str) -> str:
    """Normalise an MCP tool's name, which hooks and dialogs spell differently."""
    return re.sub(r"[\W_]", "", spelling)


def _with_session_option(dialog: Dialog, options: str) -> Dialog:
    for number, label in enumerate(numbered_options(options.splitlines(), "›")[0], 1):
        for start, scope in SESSION_OPTIONS.items():
            if label.startswith(start):
                return replace(dialog, allow_for_session=str(number), session_scope=scope)
    return dialog


def _unindent(text: str) -> str:
    return re.sub(r"^  ", "", text, flags=re.MULTILINE).strip()


def _find_retry(screen: str) -> AgentEvent | None:
    if not (found := RETRY.search(screen)):
        return None
    counts = (int(found[name] or 0) for name in ("attempt", "limit"))
    return AgentEvent(Retrying(*counts), " ".join((found["cause"] or "").split()))


def _read_title(title: str) -> AgentEvent | None:
    found = NAMELESS_TITLE.fullmatch(title)
    return AgentEvent(conversation_id=found["id"], is_cleared=True) if found else None


# Codex has been seen to drop a key sent just as a dialog was drawn.
SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    find_retry=_find_retry,
    key_delay_seconds=0.3,
    read_form=read_form,
    type_answers=type_answers,
)
TITLES = TitleSpec(_read_title)
