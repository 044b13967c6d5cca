"""The events that our plug-in sends. OpenCode keeps no transcript file, so they also carry the title and the usage."""

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, PositiveInt

from termyard.agents.backends.opencode.attach import TUI_VARIABLE, attach_plugin
from termyard.agents.backends.opencode.permissions import Permission, describe
from termyard.agents.status_sources import AgentEvent, HookSpec
from termyard.agents.tool_calls import ToolCall
from termyard.model.base import Json
from termyard.model.choices import Name
from termyard.model.signals import (
    Asked,
    Closed,
    Fact,
    Finished,
    Progressed,
    Prompted,
    Ready,
    StateReported,
    SubagentStarted,
)
from termyard.model.status import Answer, Option, Question, RequestKind, State
from termyard.model.usage import Usage


class Cache(BaseModel):
    read: NonNegativeInt = 0
    write: NonNegativeInt = 0


class Tokens(BaseModel):
    input: NonNegativeInt
    output: NonNegativeInt
    reasoning: NonNegativeInt = 0
    cache: Cache = Cache()

    @property
    def taken(self) -> int:
        return self.input + self.cache.read + self.cache.write

    @property
    def given(self) -> int:
        return self.output + self.reasoning


class NativeQuestion(BaseModel):
    question: str
    options: list[Option] = []
    multiple: bool = False


class Questions(BaseModel):
    questions: list[NativeQuestion] = []


class Payload(BaseModel):
    name: str
    time: AwareDatetime | None = None
    session: Name | None = None
    key: Name | None = None  # Of a request or a subagent.
    message: str = ""
    prompt: str | None = None
    tool: str = ""
    input: Json = {}
    permission: Permission = Permission()
    question: Questions = Questions()
    title: str | None = None
    last_message: str | None = None
    total_tokens: Tokens | None = None
    reply_tokens: Tokens | None = None
    context_window: PositiveInt | None = None


def _translate(body: Json, _event: str | None) -> AgentEvent:
    payload = Payload.model_validate(body)
    total, reply = payload.total_tokens, payload.reply_tokens
    is_counted = total is not None and total.taken > 0
    return AgentEvent(
        *_interpret(payload),
        at=payload.time,
        conversation_id=payload.session,
        has_history=payload.session is not None,
        is_cleared=payload.name == "switched" and payload.session is None,
        prompt=payload.prompt,
        title=payload.title,
        last_message=payload.last_message,
        usage=Usage(
            input_tokens=total.taken if total and is_counted else None,
            output_tokens=total.given if total and is_counted else None,
            context_tokens=reply.taken + reply.given if reply else None,
            context_window=payload.context_window,
        ),
    )


def _interpret(payload: Payload) -> tuple[Fact | None, str]:
    match payload.name:
        case "ready":
            return Ready(), ""
        case "switched" | "interrupted":
            return StateReported(State.IDLE), ""
        case "prompted":
            return Prompted(), ""
        case "called":
            return Progressed(), ToolCall(payload.tool, payload.input).summary
        case "retrying":
            return Progressed(), f"Retrying: {payload.message}"
        case "finished":
            return Finished(State.DONE), payload.last_message or ""
        case "failed":
            return Finished(State.ERROR), payload.message
        case "delegated" if payload.key:
            return SubagentStarted(payload.key, outlasts_turn=True), payload.message
        case "closed" if payload.key:
            return Closed(payload.key), ""
        case "permission" | "question" | "login":
            return _request(payload)
    return None, ""


def _request(payload: Payload) -> tuple[Asked, str]:
    if payload.name == "login":
        return Asked(RequestKind.AUTH, payload.key, outlasts_turn=True), "Connect a provider"
    if payload.name == "question":
        asked = payload.question.questions
        questions = tuple(Question(text=each.question, options=each.options, multiple=each.multiple) for each in asked)
        fact = Asked(RequestKind.QUESTION, payload.key, questions=questions, is_answerable=True, outlasts_turn=True)
        return fact, questions[0].text if questions else ""
    return describe(payload.key, payload.permission)


def _answer(body: Json, answer: Answer) -> Json:
    """A call of OpenCode's client, for the plug-in to make."""
    if body.get("name") == "permission":
        reply = "always" if answer.for_session else "once" if answer.allows else "reject"
        return {
            "method": "reply",
            "arguments": {"reply": reply} | ({"message": answer.reason} if answer.reason else {}),
        }
    return {"method": "reply", "arguments": {"answers": answer.answers}} if answer.allows else {"method": "reject"}


def _rename(body: Json, title: str) -> Json | None:
    """Not while OpenCode may still be making up a title of its own, which would replace the user's."""
    is_settled = body.get("title") or body.get("name") == "finished"
    return {"title": title} if is_settled and body.get("name") not in ("permission", "question") else None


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
