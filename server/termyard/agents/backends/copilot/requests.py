"""What Copilot asks of the user, from the records of its transcript."""

from contextlib import suppress
from dataclasses import replace

from termyard.agents.backends.copilot.questions import questions_of
from termyard.agents.diffs import hunks_of
from termyard.agents.forms import can_tell_apart
from termyard.agents.tool_calls import as_text, risk_notes
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.model.base import Json
from termyard.model.edits import Delete, Edit, Patch, Write
from termyard.model.signals import Asked
from termyard.model.status import RequestKind


def permission(key: str, prompt: Json, arguments: Json) -> tuple[Asked, str]:
    """One tool call can need several, such as for a path and then for the command. `arguments` are that call's."""
    asked = Asked(RequestKind.PERMISSION, key, is_answerable=True, outlasts_turn=True)
    notes = risk_notes({name: value for name, value in arguments.items() if name != "command"})
    match prompt:
        case {"kind": "commands", "fullCommandText": str(command)}:
            return replace(asked, detail=command, notes=notes), f"Run: {command}"
        case {"kind": "write", "fileName": str(path)} if edit := _edit(path, prompt):
            return replace(asked, edits=(edit,), sign=path), f"Write: {path}"
        case {"kind": "path", "paths": [str(), *_] as paths}:
            # A call that needs no other permission runs as soon as it has this one.
            sign = "\n".join(paths)
            detail = f"{sign}\n\nFor: {as_text(arguments)}" if arguments.keys() - {"path"} else sign
            return replace(asked, detail=detail, sign=sign), f"Access: {', '.join(paths)}"
        case {"kind": "mcp", "serverName": str(server), "toolName": str(tool)}:
            detail = as_text(prompt.get("args"))
            sign = f"{prompt.get('toolTitle') or tool}{detail}"
            return replace(asked, detail=detail, sign=sign), f"MCP tool: {server}/{tool}"
    # The screen says what it is about.
    return replace(asked, is_answerable=False), str(prompt.get("intention") or "")


def _edit(path: str, prompt: Json) -> Edit | None:
    diff = str(prompt.get("diff") or "")
    if "\ndeleted file mode" in diff.partition("\n@@")[0]:
        return Delete(path)
    if isinstance(content := prompt.get("newFileContents"), str):
        return Write(path, content, is_edit=prompt.get("intention") == "Edit file")
    return Patch(path, hunks) if (hunks := hunks_of(diff)) else None


def dialog_tool(key: str, tool: str, arguments: Json) -> tuple[Asked, str] | None:
    """These tools do nothing but ask."""
    if tool == "ask_user":
        message = str(arguments.get("message") or arguments.get("question") or "")
        return _form(key, message, arguments), message
    if tool == "exit_plan_mode":
        plan = str(arguments.get("summary") or tool)
        return Asked(RequestKind.PERMISSION, key, detail=plan), "Approve the plan"
    return None


def _form(key: str, message: str, arguments: Json) -> Asked:
    asked = Asked(RequestKind.QUESTION, key)
    with suppress(*PARSE_ERRORS):
        questions = questions_of(message, arguments["requestedSchema"]["properties"])
        if can_tell_apart(titles := [each.text for each in questions]):
            detail = "" if titles == [message] else message
            return replace(asked, questions=questions, detail=detail, sign=message, is_answerable=True)
    return asked
