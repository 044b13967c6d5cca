"""Parses Claude Code's dialogs and window title."""

import re
from dataclasses import replace

from termyard.agents import forms
from termyard.agents.backends.claude.hooks import ALL_EDITS
from termyard.agents.forms import Form, FormDriver
from termyard.agents.status_sources import AgentEvent, ScreenSpec, TitleSpec
from termyard.model.dialog import MAX_TYPED_REASON, Dialog, excerpts_of
from termyard.model.signals import BackAtPrompt, BackgroundStarted, Retrying, Signal, StateReported, SubagentStarted
from termyard.model.status import RequestKind, State

RULE = re.compile(r"^─{10,}\s*$", re.MULTILINE)
FRAME = re.compile(r"^╌{10,}\s*$", re.MULTILINE)
FIRST_OPTION = re.compile(r"^\s*(?P<question>Do you want to .*?\?)\s*\n\s*❯? *1\. Yes *$", re.MULTILINE | re.DOTALL)
FILE_QUESTION = re.compile(r"Do you want to (?:create|overwrite|make this edit to)\s+(.+)\?", re.DOTALL)
MORE_LINES = re.compile(r" [↑↓] \d+ more line")
CHANGED_LINE = re.compile(r"^ *\d+ [+-](.*)", re.MULTILINE)
NUMBERED_LINE = re.compile(r"^ *\d+ (.*)", re.MULTILINE)
CUT_OFF = "It asks for a permission, in a dialog that is taller than its terminal"
NO_REASON = "and tell Claude what to do differently"
COMMAND_ID_PREFIX = "b"
RETRY = re.compile(r"[·✢✳✶✻✽*] (?P<cause>.*?) · [Rr]etrying\b.*? · attempt (?P<attempt>\d+)(?:/(?P<limit>\d+))?")
# Each is recognised by one of its options.
STARTUP_DIALOGS = {
    r"Yes, I trust this folder": (RequestKind.PERMISSION, "Do you trust this folder?"),
    r"No \(recommended\)": (RequestKind.AUTH, "Use the API key from the environment?"),
    r"Yes, I accept": (RequestKind.PERMISSION, "Accept the risks of bypassing permissions?"),
    r"Yes, set auto mode as my default.*": (RequestKind.PERMISSION, "Make Auto your default mode?"),
    r"Claude account with subscription.*": (RequestKind.AUTH, "Choose how to sign in"),
    r"Dark mode \(colorblind-friendly\)": (RequestKind.PERMISSION, "Finish its first-run set-up"),
}


def _find_dialog(screen: str) -> Dialog | None:
    # A dialog replaces the prompt, below the last rule. The conversation is above that.
    lowest = RULE.split(screen)[-1]
    for option, (kind, summary) in STARTUP_DIALOGS.items():
        if re.search(rf"^[\s❯\d.]*{option} *$", lowest, re.MULTILINE):
            return Dialog(kind=kind, summary=summary, is_startup=True)
    if not (found := _find_question(lowest)):
        return None
    heading, _, body = lowest[: found.start()].strip().partition("\n")
    file, framed = FILE_QUESTION.fullmatch(found["question"]), FRAME.split(lowest[: found.start()])
    # A command stands in a frame, below the model's own description of it.
    subject = file[1] if file else framed[1] if len(framed) > 1 else body
    lines = [text for line in subject.splitlines() if (text := line.strip(" │"))]
    # The frame of an MCP tool has its arguments, below its name.
    heading = " ".join(framed[0].split()) if heading.startswith("Tool use") and len(framed) > 1 else heading
    labels, _ = _options(lowest, found)
    is_unclear = not lines or lowest.count("Do you want to ", found.start()) > 1
    scopes = [(str(number), scope) for number, label in enumerate(labels, 1) if (scope := _session_scope(label))]
    return Dialog(
        summary=f"{heading.strip()}: {' '.join(lines)}" if lines else heading if len(framed) != 2 else CUT_OFF,
        subject="\n".join(lines),
        allow="1",
        deny=forms.ESC,
        is_bare=True,
        # If only one edge of the frame shows, the start of the command is off the screen.
        lacks_details=bool(file) or is_unclear or len(framed) not in (1, 3),
        excerpts=excerpts_of(CHANGED_LINE.findall(body) or NUMBERED_LINE.findall(body)) if file else (),
        allow_for_session=scopes[0][0] if scopes else None,
        session_scope=scopes[0][1] if scopes else None,
        reason_room=MAX_TYPED_REASON if labels[-1] == "No" else 0,
    )


def _find_question(lowest: str) -> re.Match[str] | None:
    """Search below the frame, since the model's description above it can begin with the same words."""
    return FIRST_OPTION.search(lowest, max((edge.end() for edge in FRAME.finditer(lowest)), default=0))


def _options(lowest: str, found: re.Match[str]) -> tuple[list[str], int | None]:
    lines = lowest[found.end("question") :].strip().splitlines()
    return forms.numbered_options(("" if MORE_LINES.match(line) else line for line in lines), "❯")


def _session_scope(label: str) -> str | None:
    """Describe a session-only option. The others write to the project's settings, or allow far more."""
    if re.match(r"Yes, and switch to accept edits .*for this session", label):
        return ALL_EDITS
    found = re.fullmatch(r"Yes, allow (reading from .+) during this session", label)
    return found[1] if found else None


def _read_form(screen: str) -> Form | None:
    """Read the menu. Tab turns "No" into a text field; one dialog has the same label but another hint."""
    if not (found := _find_question(lowest := RULE.split(screen)[-1])):
        return None
    labels, cursor = _options(lowest, found)
    if cursor is None:
        return None
    is_field = labels[cursor].startswith("No,") and "enter to confirm" not in lowest[found.end() :]
    words = labels[cursor].removeprefix("No,").strip().removeprefix(NO_REASON)
    return Form(cursor=cursor, label=labels[cursor], deny_option=len(labels) - 1, field=words if is_field else None)


async def _type_reason(driver: FormDriver, reason: str) -> None:
    await forms.move_to(driver, driver.form.deny_option or 0)
    forms.require_shown(driver.form.label == "No", "the option No")
    await driver.press(forms.TAB, until=lambda form: form.field is not None)
    await forms.write(driver, reason)
    await driver.finish(forms.ENTER)


def _find_retry(screen: str) -> AgentEvent | None:
    """Read the spinner's line, which is the last unindented one above the input box."""
    above = re.split(r"^─.*\n[❯>!]\xa0", screen, flags=re.MULTILINE)[:-1]
    if not (above and (found := RETRY.match(" ".join(re.split(r"\n(?=\S)", above[-1].rstrip())[-1].split())))):
        return None
    return AgentEvent(Retrying(int(found["attempt"]), int(found["limit"] or 0)), found["cause"])


def _read_title(title: str) -> AgentEvent | None:
    """Parse the title of a version without OSC 7501. The idle glyph also shows at a dialog."""
    if title.startswith("✳ "):
        return AgentEvent(BackAtPrompt())
    return AgentEvent(StateReported(State.WORKING)) if re.match("[◐◑◒◓⠂⠐] ", title) else None


def adjust_report(signal: Signal) -> Signal:
    """Don't count a background command as work: the turn is over, and a dev server never ends."""
    match signal.fact:
        case StateReported(State.WORKING) if re.fullmatch(r"\d+ shells? still running", signal.detail):
            return replace(signal, fact=BackAtPrompt())
        case SubagentStarted(key):  # Its own state covers its subagents.
            is_command = key.startswith(COMMAND_ID_PREFIX)
            return replace(signal, fact=BackgroundStarted(key) if is_command else SubagentStarted(key))
    return signal


SCREENS = ScreenSpec(
    find_dialog=_find_dialog,
    find_retry=_find_retry,
    key_delay_seconds=1.5,
    read_form=_read_form,
    type_reason=_type_reason,
)
TITLES = TitleSpec(_read_title, is_unreliable=True)
