"""What Gemini CLI shows in its terminal. Its title is the only prompt sign of an approval, a denial or Esc."""

import re
from dataclasses import replace

from termyard.agents.backends.gemini.questions import REVIEW, read_page, type_answers
from termyard.agents.forms import Form
from termyard.agents.status_sources import AgentEvent, ScreenSpec, TitleSpec
from termyard.model.dialog import Dialog, excerpts_of, strip_layout
from termyard.model.signals import AttentionHinted, BackAtPrompt, StateReported
from termyard.model.status import RequestKind, State

WORKING_TITLE = re.compile(r"[✦⏲]  (?:Working… \(.*\)|(?P<thought>\S.*?)(?: \([^()]*\))?) *")
# Below the conversation there is either a dialog, with at most a hint under it, or the far taller prompt.
MAX_LINES_BELOW = 2
FIRST_OPTION = re.compile(r"●? *1\. Allow once")
HEADING = re.compile(r"\? +(?P<tool>\S.*?)(?:  +(?P<about>\S.*?))??(?: +\d+ of \d+)?")
CUT_MARK = re.compile(r"\.\.\. .*\bhidden\b.* \.\.\.")
SESSION_OPTION = re.compile(r"●? *(\d)\. Allow (?:tool )?for this session")
# It words that option alike for all, and what it covers depends on the tool.
ALL_EDITS = "all edits, by switching to Accept edits"
SESSION_SCOPES = {"Shell": "every command that runs the same programs", "Edit": ALL_EDITS, "WriteFile": ALL_EDITS}
CHANGED_LINE, NUMBERED_LINE = re.compile(r"\d+ +[+-] (.*)"), re.compile(r"\d+ (.*)")
MCP_TOOL = re.compile(r".*? \(.*? MCP Server\)")
QUESTIONS_HEADING, REVIEW_HINT = "Answer Questions", "Tab/Shift+Tab to edit answers · Esc to cancel"
# It divides the conversation from the prompt.
RULE = re.compile(r"^─+$", re.MULTILINE)
MESSAGE = re.compile(r"^( >|✦) ", re.MULTILINE)
# Dialogs that the title doesn't announce, each by how one of its lines begins.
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


def _read_title(title: str) -> AgentEvent | None:
    if title.startswith("◇  Ready ("):
        return AgentEvent(BackAtPrompt())
    # It says the same of a command that has printed nothing more for half a minute.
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
    """Its lines, without their frame. A box inside it keeps its own."""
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
    if not (heading := HEADING.fullmatch(lines[0]) if lines else None):
        # The terminal is too low to show what it is about.
        return Dialog(summary="It asks for a permission", subject="\n".join(framed))
    about = framed if heading["tool"] == "Shell" else [heading["about"] or ""]
    subject = framed if heading["tool"] == "Shell" else [*about, *(framed or lines[1:])]
    summary = f"{heading['tool']}: {' '.join(about)}".removesuffix(": ")
    is_cut = any(CUT_MARK.search(line) for line in lines)
    dialog = Dialog(summary=summary, subject="\n".join(filter(None, subject)), allow="1", deny="\x1b")
    if heading["tool"] == "Shell" and not is_cut:
        return dialog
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


def _is_loading_history(screen: str) -> bool:
    """A prompt that it takes before then is lost, or replaces the history. A long reply pushes the banner away."""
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
    has_silent_dialogs=True,
    read_form=_read_form,
    type_answers=type_answers,
)
TITLES = TitleSpec(_read_title)
