"""Parses Gemini's dialogs and title, and types answers. Only the title shows an approval, a denial or Esc at once."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from pydantic import BaseModel, Field

from termyard.agents import forms
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import AgentEvent, ModelReading, ScreenSpec, TitleSpec
from termyard.model.base import Json
from termyard.model.dialog import Dialog, excerpts_of, strip_layout
from termyard.model.signals import AttentionHinted, BackAtPrompt, Retrying, StateReported
from termyard.model.status import Option, Question, RequestKind, State

ROW = re.compile(r"(?P<cursor>●)? *(?P<number>\d+)\. +(?:\[(?P<tick>[ x])\] )?(?P<label>.*)")
TABS, HINTS = re.compile(r"←.*[□✓]|.*≡ Review"), re.compile(r"Enter to (?:select|submit)")
DECORATIONS = ("▲", "▼", "(Select all that apply)")
REVIEW, DONE = "Review your answers:", "Done"
YES_OR_NO = (Option(label="Yes"), Option(label="No"))

WORKING_TITLE = re.compile(r"[✦⏲]  (?:Working… \(.*\)|(?P<thought>\S.*?)(?: \([^()]*\))?) *")
# Below the conversation there is either a dialog, with at most a hint under it, or the far taller prompt.
MAX_LINES_BELOW = 2
FIRST_OPTION = re.compile(r"●? *1\. Allow once")
HEADING = re.compile(r"\? +(?P<tool>\S.*?)(?:  +(?P<about>\S.*?))??(?: +\d+ of \d+)?")
# A heading that is too long loses one or both of the spaces after the tool's name.
TIGHT_HEADING = re.compile(r"^(\? +(?:Shell|Edit|WriteFile)) ?(?=[^ (])")
# An MCP tool's name may begin like one of those.
MCP_LINE = re.compile(r"MCP Server: |Allow execution of MCP tool")
CUT_MARK = re.compile(r"\.\.\. .*\bhidden\b.* \.\.\.")
SESSION_OPTION = re.compile(r"●? *(\d)\. Allow (?:tool )?for this session")
# That option has one label, but what it covers depends on the tool.
ALL_EDITS = "all edits, by switching to Accept edits"
SESSION_SCOPES = {"Shell": "every command that runs the same programs", "Edit": ALL_EDITS, "WriteFile": ALL_EDITS}
CHANGED_LINE, NUMBERED_LINE = re.compile(r"\d+ +[+-] (.*)"), re.compile(r"\d+ (.*)")
MCP_TOOL = re.compile(r".*? \(.*? MCP Server\)")
QUESTIONS_HEADING, REVIEW_HINT = "Answer Questions", "Tab/Shift+Tab to edit answers · Esc to cancel"
# This divides the conversation from the prompt.
RULE = re.compile(r"^─+$", re.MULTILINE)
MESSAGE = re.compile(r"^( >|✦) ", re.MULTILINE)
# The title doesn't announce these. Each is recognised by the start of a line.
SILENT_DIALOGS = {
    r"Do you trust the (files|following folders)": (RequestKind.PERMISSION, "Do you trust this folder?"),
    r"How would you like to authenticate": (RequestKind.AUTH, "Choose how to sign in"),
    r"Enter Gemini API Key": (RequestKind.AUTH, "Enter an API key"),
    r"\S* ?Waiting for authentication": (RequestKind.AUTH, "Finish signing in"),
    r"(> )?Do you want to connect": (RequestKind.PERMISSION, "Connect it to your editor?"),
    r"Do you want to allow this read": (RequestKind.PERMISSION, "Read a file outside its workspace?"),
    r"New Agents Discovered": (RequestKind.PERMISSION, "Enable this folder's agents?"),
    r"(\? +)?A potential loop was detected": (RequestKind.PERMISSION, "It may be in a loop. Let it go on?"),
    r"●? *\d\. (Keep trying|Switch to )": (RequestKind.PERMISSION, "Its model can't be used now. Choose what to do"),
}
RETRY = re.compile(r"^.*\(Attempt (?P<attempt>\d+)/(?P<limit>\d+)\)\s+\(esc\s+to\s+cancel,", re.MULTILINE)
# The footer's last column, below its heading. A name that is cut short doesn't match.
FOOTER_MODEL = re.compile(r"  /model *\n.*  (?:(?P<auto>Auto)(?: \(.*\))?|(?P<id>[a-z][\w.:/-]*))\Z")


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
    """Parse the lines below the heading. Any row may count as the text field, since a paste only goes there."""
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


async def type_answers(driver: FormDriver, questions: Sequence[Question], answers: Sequence[Sequence[str]]) -> None:
    titles = [each.text for each in questions]
    await forms.go_to_first(driver, titles, back=forms.BACK_TAB)
    following = [*titles[1:], REVIEW if len(titles) > 1 else None]
    for question, chosen, next_title in zip(questions, answers, following, strict=True):
        indices, words = forms.split_answer(question, chosen)
        if question.multiple:
            await _tick(driver, question, indices, words)
        elif indices:
            await forms.choose(driver, question, indices[0])
        else:
            if question.options:
                await forms.move_to(driver, len(question.options))
            await forms.write(driver, words)
        await forms.submit_page(driver, next_title)
    if len(titles) > 1:
        forms.require_shown("unanswered" not in driver.form.label, "every question answered")
        await driver.finish(forms.ENTER)


async def _tick(driver: FormDriver, question: Question, indices: list[int], words: str) -> None:
    """Answer a multiple choice. "All of the above", the text field and "Done" follow the options."""
    await forms.tick(driver, question, indices, key=forms.ENTER)
    field = len(question.options) + (len(question.options) > 1)
    await forms.move_to(driver, field)
    if words:
        await forms.write(driver, words)
        return
    if driver.form.is_ticked:
        await driver.press(forms.CLEAR_LINE, until=lambda form: not form.is_ticked)
    await driver.press(forms.DOWN, until=lambda form: form.label == DONE)


def _read_title(title: str) -> AgentEvent | None:
    if title.startswith("◇  Ready ("):
        return AgentEvent(BackAtPrompt())
    # It also shows this when a command has been silent for half a minute.
    if title.startswith("✋  Action Required ("):
        return AgentEvent(AttentionHinted())
    working = WORKING_TITLE.fullmatch(title)
    return AgentEvent(StateReported(State.WORKING), working["thought"] or "") if working else None


def _find_dialog(screen: str) -> Dialog | None:
    if not (lines := _lowest_box(screen)):
        return None
    if lines[0].startswith(QUESTIONS_HEADING):
        return _question(lines[1:])
    if lines[0].startswith("Ready to start implementation?"):
        return Dialog(summary="Approve the plan")
    if options := [index for index, line in enumerate(lines) if FIRST_OPTION.fullmatch(line)]:
        return _with_session_option(_permission(lines[: options[-1]]), lines[options[-1] :])
    for start, (kind, summary) in SILENT_DIALOGS.items():
        if any(re.match(start, line) for line in lines):
            return Dialog(kind=kind, summary=summary, is_startup=True)
    return None


def _lowest_box(screen: str) -> list[str]:
    """Return the lowest box's lines without its frame. A nested box keeps its own."""
    rows = [row for row in screen.splitlines() if row.strip()]
    bottoms = [index for index, row in enumerate(rows) if re.match(r" ?╰─+╯", row)]
    if not bottoms or len(rows) - 1 - bottoms[-1] > MAX_LINES_BELOW:
        return []
    lines = []
    for row in reversed(rows[: bottoms[-1]]):
        if not (inside := re.fullmatch(r" ?│(.*)│.?", row.rstrip())):
            break
        lines.append(inside[1].strip())
    return [line for line in reversed(lines) if line]


def _permission(lines: list[str]) -> Dialog:
    if lines and lines[0].startswith("Action Required"):
        lines = lines[1:]
    framed = [line[1:].removesuffix("│").strip() for line in lines if line.startswith("│")]
    first = "".join(lines[:1])
    if not (
        heading := HEADING.fullmatch(first if any(map(MCP_LINE.match, lines)) else TIGHT_HEADING.sub(r"\1  ", first))
    ):
        # The terminal is too short to show the heading.
        return Dialog(summary="It asks for a permission", subject="\n".join(framed))
    about = framed if heading["tool"] == "Shell" else [heading["about"] or ""]
    subject = framed if heading["tool"] == "Shell" else [*about, *(framed or lines[1:])]
    summary = f"{heading['tool']}: {' '.join(about)}".removesuffix(": ")
    is_cut = any(CUT_MARK.search(line) for line in lines)
    dialog = Dialog(summary=summary, subject="\n".join(filter(None, subject)), allow="1", deny="\x1b")
    if heading["tool"] == "Shell" and not is_cut:
        # The first frame may have an empty box.
        return replace(dialog, lacks_details=not dialog.subject)
    # Only the transcript has the whole call, and the dialog is matched with that.
    rows = [line for line in framed if not CUT_MARK.search(line)]
    if heading["tool"] != "Shell":
        changed = [found[1] for line in rows if (found := CHANGED_LINE.fullmatch(line))]
        rows = changed or [found[1] for line in rows if (found := NUMBERED_LINE.fullmatch(line))]
    mcp_tool = MCP_TOOL.match(heading["tool"])
    tool = mcp_tool[0] if mcp_tool else heading["tool"]
    return replace(dialog, tool=tool, excerpts=excerpts_of(rows), lacks_details=is_cut or bool(mcp_tool))


def _with_session_option(dialog: Dialog, options: list[str]) -> Dialog:
    found = next(filter(None, map(SESSION_OPTION.fullmatch, options)), None)
    is_mcp = bool(MCP_TOOL.match(dialog.tool))
    scope = "every call of this tool" if is_mcp else SESSION_SCOPES.get(dialog.tool or "Shell")
    return (
        replace(dialog, allow_for_session=found[1], session_scope=scope) if found and scope and dialog.allow else dialog
    )


def _question(lines: list[str]) -> Dialog:
    text = "" if (title := read_page(lines).title) == REVIEW else title
    return Dialog(kind=RequestKind.QUESTION, summary=text or "It has a question", subject=text)


def _read_form(screen: str) -> Form | None:
    lines = _lowest_box(screen)
    if lines and lines[0].startswith(QUESTIONS_HEADING):
        return read_page(lines[1:])
    # Long answers push the heading of their summary off the screen.
    return Form(title=REVIEW) if " ".join(lines).endswith(REVIEW_HINT) else None


def _is_busy(screen: str) -> bool:
    return "tab to focus" in screen.lower()


def _find_retry(screen: str) -> AgentEvent | None:
    """Read the status line, which is below the last message. Its start, with the cause, may be overwritten."""
    if not (found := RETRY.search(screen.rpartition("\n✦ ")[2].partition("\n")[2])):
        return None
    cause = "Its rate limit is reached" if "Cooling down" in found[0] else ""
    return AgentEvent(Retrying(int(found["attempt"]), int(found["limit"])), cause)


def _read_model(screen: str) -> ModelReading | None:
    found = FOOTER_MODEL.search(screen.rstrip())
    return ModelReading("auto" if found["auto"] else found["id"]) if found else None


def _is_loading_history(screen: str) -> bool:
    """Whether the history is not drawn yet, so a prompt would be lost or replace it. A long reply hides the banner."""
    above = RULE.split(screen)[0].strip()
    return not MESSAGE.search(above) and ("Gemini CLI v" in above or above.count("\n") < 2)


def _has_id_conflict(screen: str) -> bool:
    return strip_layout(screen).endswith(
        strip_layout("already exists. Use --resume to resume it, or provide a different ID.")
    )


SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    is_loading_history=_is_loading_history,
    is_busy=_is_busy,
    has_id_conflict=_has_id_conflict,
    find_retry=_find_retry,
    read_model=_read_model,
    has_silent_dialogs=True,
    read_form=_read_form,
    type_answers=type_answers,
)
TITLES = TitleSpec(_read_title)
