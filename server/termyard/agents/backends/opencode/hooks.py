"""Parses our plug-in's events. OpenCode has no transcript file, so they also carry the title and usage."""

from dataclasses import replace

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, PositiveInt

from termyard.agents.backends.opencode.attach import TUI_VARIABLE, attach_plugin
from termyard.agents.diffs import hunks_of
from termyard.agents.status_sources import AgentEvent, HookSpec, ModelReading
from termyard.agents.tool_calls import NativeQuestions, ToolCall, as_text
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.edits import Delete, Edit, Patch
from termyard.model.status import Answer, RequestKind, State
from termyard.model.usage import Usage

TURN_ENDS = ("finished", "failed", "interrupted")
EDIT_PERMISSION = "edit"
# What each permission's patterns match.
KINDS = {"bash": "commands", EDIT_PERMISSION: "edits", "external_directory": "paths"}


class Cache(BaseModel):
    read: NonNegativeInt = 0
    write: NonNegativeInt = 0


class Tokens(BaseModel):
    input: NonNegativeInt
    output: NonNegativeInt
    reasoning: NonNegativeInt = 0
    cache: Cache = Cache()

    @property
    def total_input(self) -> int:
        return self.input + self.cache.read + self.cache.write

    @property
    def total_output(self) -> int:
        return self.output + self.reasoning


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


class Payload(BaseModel):
    name: str
    time: AwareDatetime | None = None
    session: Name | None = None
    key: Name | None = None  # The id of a request or a subagent.
    message: str = ""
    attempt: int | None = None
    model: str | None = None  # That of the last prompt.
    prompt: str | None = None
    tool: str = ""
    input: Json = {}
    permission: Permission = Permission()
    question: NativeQuestions = NativeQuestions()
    title: str | None = None
    last_message: str | None = None
    total_tokens: Tokens | None = None
    reply_tokens: Tokens | None = None
    context_window: PositiveInt | None = None


def _translate(body: Json, _event: str | None) -> AgentEvent:
    payload = Payload.model_validate(body)
    total, reply = payload.total_tokens, payload.reply_tokens
    is_counted = total is not None and total.total_input > 0
    return AgentEvent(
        *_interpret(payload),
        at=payload.time,
        conversation_id=payload.session,
        has_history=payload.session is not None,
        is_cleared=payload.name == "switched" and payload.session is None,
        prompt=payload.prompt,
        title=payload.title,
        last_message=payload.last_message,
        # Until a prompt is sent, the last one may be from before a restart with another model.
        model=ModelReading(payload.model) if payload.name in TURN_ENDS and payload.model else None,
        usage=Usage(
            input_tokens=total.total_input if total and is_counted else None,
            output_tokens=total.total_output if total and is_counted else None,
            context_tokens=reply.total_input + reply.total_output if reply else None,
            context_window=payload.context_window,
        ),
    )


def _interpret(payload: Payload) -> tuple[signals.Fact | None, str]:
    match payload.name:
        case "ready":
            return signals.Ready(), ""
        case "switched" | "interrupted":
            return signals.StateReported(State.IDLE), ""
        case "prompted":
            return signals.Prompted(), ""
        case "called":
            return signals.Progressed(), ToolCall(payload.tool, payload.input).summary
        case "retrying":
            return signals.Retrying(payload.attempt), payload.message
        case "answering":
            return signals.RetryEnded(), ""
        case "finished":
            return signals.Finished(State.DONE), payload.last_message or ""
        case "failed":
            return signals.Finished(State.ERROR), payload.message
        case "delegated" if payload.key:
            return signals.SubagentStarted(payload.key, outlasts_turn=True), payload.message
        case "closed" if payload.key:
            return signals.Closed(payload.key), ""
        case "permission" | "question" | "login":
            return _request(payload)
    return None, ""


def _request(payload: Payload) -> tuple[signals.Asked, str]:
    if payload.name == "login":
        return signals.Asked(RequestKind.AUTH, payload.key, outlasts_turn=True), "Connect a provider"
    if payload.name == "question":
        questions = payload.question.view()
        fact = signals.Asked(
            RequestKind.QUESTION, payload.key, questions=questions, is_answerable=True, outlasts_turn=True
        )
        return fact, questions[0].text if questions else ""
    return _permission_request(payload.key, payload.permission)


def _answer(body: Json, answer: Answer) -> Json:
    """Describe the client call that the plug-in must make."""
    if body.get("name") == "permission":
        reply = "always" if answer.for_session else "once" if answer.allows else "reject"
        message = {"message": answer.reason} if answer.reason else {}
        return {"method": "reply", "arguments": {"reply": reply} | message}
    return {"method": "reply", "arguments": {"answers": answer.answers}} if answer.allows else {"method": "reject"}


def _rename(body: Json, title: str) -> Json | None:
    """Rename the conversation, but not while OpenCode may still overwrite the title with its own."""
    is_settled = body.get("title") or body.get("name") == "finished"
    return {"title": title} if is_settled and body.get("name") not in ("permission", "question") else None


def _permission_request(key: str | None, wanted: Permission) -> tuple[signals.Asked, str]:
    # A command's patterns cover only the parts that need permission. An MCP tool's pattern is `*`.
    subject = str(wanted.metadata.get("command") or ", ".join(each for each in wanted.patterns if each != "*"))
    arguments = wanted.call.input if wanted.call else {}
    asked = signals.Asked(RequestKind.PERMISSION, is_answerable=True)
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
        case {"files": [_, *_] as files}:  # The files of one patch.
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


HOOKS = HookSpec(
    translate=_translate,
    attach=attach_plugin,
    remedy=(
        "Check that `args` doesn't pass --pure, that the termyard plug-in is not switched off in OpenCode, "
        f"and that {TUI_VARIABLE}, if you set it, is the full path of a valid file."
    ),
    can_wait=lambda body, _heard: body.get("waits") is True,
    answer=_answer,
    rename=_rename,
)
