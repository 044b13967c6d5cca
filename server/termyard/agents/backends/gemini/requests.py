"""What Gemini CLI may ask of the user. Its transcript has each call before the dialog, which shows only a part."""

from dataclasses import replace

from termyard.agents.backends.gemini.questions import questions_of
from termyard.agents.calls import Call
from termyard.agents.forms import can_tell_apart
from termyard.model.base import Json
from termyard.model.signals import Asked
from termyard.model.status import RequestKind

QUESTION_TOOL = "ask_user"
# These run unasked, or have a dialog that shows all there is.
NOT_FORESEEN = ("read_file", "read_many_files", "list_directory", "glob", "grep_search", "update_topic", "invoke_agent")


def foresee(native: Json, folder: str | None) -> tuple[Asked, str] | None:
    call, shown_name = Call(native["name"], native.get("args") or {}), native.get("displayName") or native["name"]
    if call.tool in NOT_FORESEEN:
        return None
    if call.tool == QUESTION_TOOL:
        questions = questions_of(call.arguments)
        is_answerable = can_tell_apart([each.text for each in questions])
        asked = Asked(RequestKind.QUESTION, questions=questions, is_answerable=is_answerable)
        summary = questions[0].text if questions else ""
    else:
        asked, summary = call.permission(folder), replace(call, tool=shown_name).summary
    return replace(asked, key=native["id"], tool=shown_name, is_tentative=True), summary
