"""OpenCode's requests for a permission. Our plug-in adds the call that each is for."""

from dataclasses import replace

from pydantic import BaseModel

from termyard.agents.diffs import hunks_of
from termyard.agents.tool_calls import ToolCall, as_text
from termyard.model.base import Json
from termyard.model.edits import Delete, Edit, Patch
from termyard.model.signals import Asked
from termyard.model.status import RequestKind

EDIT_PERMISSION = "edit"
# By permission: what its patterns are of.
KINDS = {"bash": "commands", EDIT_PERMISSION: "edits", "external_directory": "paths"}


class NativeCall(BaseModel):
    tool: str
    input: Json = {}


class Permission(BaseModel):
    permission: str = ""
    patterns: list[str] = []
    # What the reply `always` allows, until it exits.
    always: list[str] = []
    metadata: Json = {}
    call: NativeCall | None = None
    folder: str | None = None
    # The call's arguments are yet to come.
    incomplete: bool = False


def describe(key: str | None, wanted: Permission) -> tuple[Asked, str]:
    # The patterns of a command are only those of its parts that need a permission. An MCP tool's is `*`.
    subject = str(wanted.metadata.get("command") or ", ".join(each for each in wanted.patterns if each != "*"))
    arguments = wanted.call.input if wanted.call else {}
    asked = Asked(RequestKind.PERMISSION, is_answerable=True)
    if edits := _edits(wanted.metadata):
        asked = replace(asked, edits=edits)
    elif wanted.permission == "bash":
        asked = ToolCall("bash", {"command": subject} | arguments).permission(wanted.folder)
    else:
        parts = (subject, wanted.metadata.get("diff"), wanted.call and f"{wanted.call.tool} {as_text(arguments)}")
        asked = replace(asked, detail="\n\n".join(str(each).strip() for each in parts if each))
    summary = f"{wanted.permission}: {subject}" if subject else wanted.permission
    asked = replace(asked, is_answerable=not wanted.incomplete)
    return replace(asked, key=key, session_scope=_scope(wanted), outlasts_turn=True), summary


def _edits(metadata: Json) -> tuple[Edit, ...]:
    match metadata:
        case {"files": [_, *_] as files}:  # Of one patch.
            edits = tuple(filter(None, map(_patched, files)))
            return edits if len(edits) == len(files) else ()
        case {"filepath": str(path), "diff": str(diff)}:
            return (Patch(path, hunks_of(diff)),)
    return ()


def _patched(file: object) -> Edit | None:
    match file:
        case {"filePath": str(path), "type": "delete"}:
            return Delete(path)
        case {"filePath": str(path), "patch": str(diff), **others}:
            return Patch(path, hunks_of(diff), str(others["movePath"]) if others.get("movePath") else None)
    return None


def _scope(wanted: Permission) -> str | None:
    if not wanted.always:
        return None
    kind = KINDS.get(wanted.permission, f"uses of {wanted.permission}")
    return f"all {kind}" if "*" in wanted.always else f"{kind} that match {', '.join(wanted.always)}"
