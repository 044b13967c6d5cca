"""What Codex shows in its terminal."""

import re
from dataclasses import replace
from pathlib import PurePath

from termyard.agents.backends.codex.questions import read_form, type_answers
from termyard.agents.forms import numbered_options
from termyard.agents.status_sources import AgentEvent, ScreenSpec, TitleSpec
from termyard.model.dialog import Dialog
from termyard.model.status import RequestKind

# The title is the only sign of /clear before the next prompt. It cuts the first of these short, and gives the whole id
# in place of the second until the conversation has a name.
TITLE_ITEMS = ["thread-id", "thread-title"]
NAMELESS_TITLE = re.compile(r"(?P<start>[\da-f-]{20,36})\.* \| (?P<id>(?=(?P=start))[\da-f-]{36})")

# A dialog takes the place of the prompt, and so has the last lines. It is known by its last hint, which may wrap.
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
# Each is known by one of its options.
STARTUP_DIALOGS = {
    "Trust and continue": (RequestKind.PERMISSION, "Do you trust this folder?"),
    "Review hooks": (RequestKind.PERMISSION, "Hooks need review"),
    "Use existing model": (RequestKind.PERMISSION, "Try a newer model?"),
    "Update now": (RequestKind.PERMISSION, "Update Codex now?"),
    "Use session directory": (RequestKind.PERMISSION, "Choose the folder to go on in"),
    "Sign in with ChatGPT": (RequestKind.AUTH, "Choose how to sign in"),
}
# By how its option begins: what it allows. The one for "commands that start with" writes to the user's rules.
SESSION_OPTIONS = {
    "Yes, and don't ask again for these files": "further edits of these files",
    "Yes, and don't ask again for this command in this session": "this very command",
    "Allow for this session": "every call of this tool",
}
# Above a command. Its justification is the model's own claim, and says nothing that can be relied on.
FACT = re.compile(r"^  (?!Reason:|Environment: local$)(\w[\w ]*: .+(?:\n.+)*)", re.MULTILINE)
MAX_SHOWN_ARGUMENTS = 3
ALLOW, DENY = "1", "\x1b"
# The conversation or the command quotes a dialog's heading, and nothing shows where the real one begins.
UNCLEAR = Dialog(summary="It asks for a permission")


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
        notes = tuple(" ".join(each.split()) for each in FACT.findall(body[: command.start()]))
        return replace(dialog, summary=f"Bash: {' '.join(subject.split())}", subject=subject, notes=notes)
    if "following edits" in heading and (paths := DESTINATION.findall(body)):
        names = sorted(PurePath(re.sub(r"\n *", "", path).strip()).name for path in paths)
        return replace(dialog, summary=f"Edit: {', '.join(names)}", subject="\n".join(names), lacks_details=True)
    return replace(dialog, subject=f"{heading}\n{_unindent(body)}", lacks_details="following edits" in heading)


def _tool_approval(name: str, arguments: str) -> Dialog:
    """It lists only the first arguments, and cuts long ones short."""
    may_be_cut = len(arguments.splitlines()) >= MAX_SHOWN_ARGUMENTS or bool(re.search(r"\.\.\.|…", arguments))
    subject = f"{name}\n{arguments}"
    return Dialog(summary=name, subject=subject, tool=tool_name(name), allow=ALLOW, deny=DENY, lacks_details=may_be_cut)


def tool_name(spelling: str) -> str:
    """Hooks and dialogs join the names of an MCP server and its tool differently."""
    return re.sub(r"[\W_]", "", spelling)


def _with_session_option(dialog: Dialog, options: str) -> Dialog:
    for number, label in enumerate(numbered_options(options.splitlines(), "›")[0], 1):
        for start, scope in SESSION_OPTIONS.items():
            if label.startswith(start):
                return replace(dialog, allow_for_session=str(number), session_scope=scope)
    return dialog


def _unindent(text: str) -> str:
    return re.sub(r"^  ", "", text, flags=re.MULTILINE).strip()


def _read_title(title: str) -> AgentEvent | None:
    found = NAMELESS_TITLE.fullmatch(title)
    return AgentEvent(conversation_id=found["id"], is_cleared=True) if found else None


# It has been seen to drop a key that came just as its dialog was drawn.
SCREENS = ScreenSpec(find_dialog=_find_dialog, key_delay_seconds=0.3, read_form=read_form, type_answers=type_answers)
TITLES = TitleSpec(_read_title)
