"""Summarises a tool call, and turns it into a permission request. Most CLIs use the same argument names."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from termyard.model.base import Json
from termyard.model.edits import Edit, EditCell, Replace, Replacement, Write
from termyard.model.signals import Asked
from termyard.model.status import Option, Question, RequestKind

PATH_ARGUMENTS = ("file_path", "filePath", "notebook_path", "path")
MAIN_ARGUMENTS = ("command", *PATH_ARGUMENTS, "url", "pattern", "query", "description")
FOLDER_ARGUMENTS = ("workdir", "dir_path")
REPLACE_ARGUMENTS = {"old_string", "new_string", "replace_all", "allow_multiple"}
# These only explain a call, or say how long to wait for it. Every other argument is shown.
HARMLESS_ARGUMENTS = ("description", "instruction", "timeout", "initial_wait", "delay_ms")
OUTSIDE_SANDBOX, IN_BACKGROUND = "Runs outside the sandbox", "Runs in the background"
KNOWN_NOTES = {
    ("dangerouslyDisableSandbox", "true"): OUTSIDE_SANDBOX,
    ("run_in_background", "true"): IN_BACKGROUND,
    ("is_background", "true"): IN_BACKGROUND,
    ("mode", '"async"'): IN_BACKGROUND,
    ("detach", "true"): "Keeps running after the agent exits",
}
DEFAULT_VALUES = {("mode", '"sync"'), *((name, "false") for name, value in KNOWN_NOTES if value == "true")}
# A call with more or longer notes is shown as raw arguments.
MAX_NOTES, MAX_NOTE_LENGTH = 8, 300


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: Json
    caller: str | None = None  # A subagent's id.

    @property
    def subject(self) -> str:
        return str(self.arguments[name]) if (name := self._main_argument) else ""

    @property
    def summary(self) -> str:
        return f"{self.tool}: {self.subject}" if self.subject else self.tool

    @property
    def key(self) -> str:
        """An id for events that have none. A plain call's other arguments vary between events, so are ignored."""
        call = json.dumps([self.caller, self.tool, self.subject if self.is_plain else self.arguments], sort_keys=True)
        return hashlib.sha256(call.encode()).hexdigest()[:16]

    @property
    def is_plain(self) -> bool:
        """Whether its command or file says what it does. For an MCP tool, any argument may matter."""
        return self._main_argument in ("command", *PATH_ARGUMENTS) and not self.tool.startswith("mcp")

    def permission(self, folder: str | None = None) -> Asked:
        """Build a request that shows every relevant argument. Relative paths start at `folder`."""
        name = self._main_argument
        # A dialog shows only a file's name.
        sign = PurePath(self.subject).name if name in PATH_ARGUMENTS else self.subject
        asked = Asked(RequestKind.PERMISSION, self.key, sign=sign or self.tool, caller=self.caller, is_answerable=True)
        edit, others = None, {each: value for each, value in self.arguments.items() if each != name}
        if name in PATH_ARGUMENTS:
            edit, others = _edit(str(PurePath(folder or "", self.subject)), others)
        elif name == "command":
            named = [others.pop(each) for each in FOLDER_ARGUMENTS if isinstance(others.get(each), str)]
            asked = replace(asked, folder=os.path.normpath(PurePath(folder or "", *named)) if named else folder)
        notes = risk_notes(others)
        if not self.is_plain or len(notes) > MAX_NOTES or any(len(each) > MAX_NOTE_LENGTH for each in notes):
            return replace(asked, detail=as_text(self.arguments))
        return replace(asked, edits=(edit,), notes=notes) if edit else replace(asked, detail=self.subject, notes=notes)

    @property
    def _main_argument(self) -> str | None:
        return next((name for name in MAIN_ARGUMENTS if self.arguments.get(name)), None)


class NativeQuestion(BaseModel):
    question: str
    options: list[Option] = []
    multiple: bool = Field(default=False, validation_alias=AliasChoices("multiple", "multiSelect", "multi_select"))


class NativeQuestions(BaseModel):
    """The arguments of the tool with which most CLIs ask the user."""

    questions: list[NativeQuestion] = []

    def view(self) -> tuple[Question, ...]:
        return tuple(
            Question(text=each.question, options=each.options, multiple=each.multiple) for each in self.questions
        )


def as_text(arguments: object) -> str:
    return json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""


def risk_notes(arguments: Json) -> tuple[str, ...]:
    """Return a note for each argument that could change the risk, including unknown ones."""
    spelled = [(name, json.dumps(value, ensure_ascii=False)) for name, value in arguments.items() if value is not None]
    relevant = [each for each in spelled if each[0] not in HARMLESS_ARGUMENTS and each not in DEFAULT_VALUES]
    return tuple(KNOWN_NOTES.get(each, ": ".join(each)) for each in relevant)


def _edit(path: str, arguments: Json) -> tuple[Edit | None, Json]:
    """Return the edit, and the arguments that it doesn't cover."""
    edit: Edit
    match arguments:
        case {"content": str(content)}:
            edit, used = Write(path, content), {"content"}
        case {"edits": [*steps]} if all(_replacement(step) and step.keys() <= REPLACE_ARGUMENTS for step in steps):
            edit, used = Replace(path, tuple(filter(None, map(_replacement, steps)))), {"edits"}
        case {"new_source": str(source)}:
            cell, mode = str(arguments.get("cell_id") or ""), str(arguments.get("edit_mode") or "replace")
            edit, used = EditCell(path, cell, mode, source), {"new_source", "cell_id", "edit_mode"}
        case _ if replacement := _replacement(arguments):
            edit, used = Replace(path, (replacement,)), REPLACE_ARGUMENTS
        case _:
            return None, arguments
    return edit, {name: value for name, value in arguments.items() if name not in used}


def _replacement(step: Any) -> Replacement | None:
    match step:
        case {"old_string": str(old), "new_string": str(new)}:
            return Replacement(old, new, bool(step.get("replace_all") or step.get("allow_multiple")))
    return None
