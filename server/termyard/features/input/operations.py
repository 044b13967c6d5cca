"""Operations that type into a terminal, or submit a prompt."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from termyard.core.module import Call, Module
from termyard.core.permissions import Right
from termyard.core.routing import BY_ID
from termyard.features.input.outcomes import Sent
from termyard.features.input.policy import PromptPolicy
from termyard.features.input.progress import InputRow
from termyard.features.input.sender import Options, PromptSender
from termyard.model.base import IdRequest
from termyard.model.errors import Forbidden
from termyard.sessions.model import MAX_FILES

# This leaves room for the 16 MiB of input that a terminal queues.
MAX_PASTE_BYTES = 17 * 2**20

module = Module(tables={"input_states": InputRow})


class TypingRequest(IdRequest):
    key: str | None = Field(None, min_length=1, max_length=200)
    """An idempotency key. A request that repeats one of the session's last 100 types nothing."""


class InputRequest(TypingRequest):
    data: str
    """Raw keys: Enter is a carriage return."""


class PromptRequest(TypingRequest):
    text: str = Field(max_length=1_000_000)
    files: list[Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\r\n]*$")]] = Field(
        default_factory=list, max_length=MAX_FILES
    )
    """Paths, as from `session.upload`. Each is pasted separately after the text, so that agents attach images."""
    clear: bool = False
    """First close an open view, leave shell mode or erase a draft. Only the user may."""

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if not self.text and not self.files:
            raise ValueError("A prompt needs text or a file")
        return self


@module.operation(
    "session.input", route="POST /api/sessions/{id}/input", for_agents=False, machine=BY_ID, max_bytes=MAX_PASTE_BYTES
)
async def send_input(sender: PromptSender, request: InputRequest) -> None:
    """Type into a session's terminal."""
    await sender.type_keys(request.id, request.data, request.key)


# An agent also needs the right to write. `PromptPolicy` checks that, because it may first ask the user to grant it.
@module.operation(
    "session.prompt",
    route="POST /api/sessions/{id}/prompt",
    for_agents=Right.READ.on("id"),
    machine=BY_ID,
    max_bytes=MAX_PASTE_BYTES,
)
async def send_prompt(sender: PromptSender, policy: PromptPolicy, call: Call, request: PromptRequest) -> Sent:
    """Submit a prompt to an agent, or a command to a shell. It returns once the agent has the text."""
    is_user = call.caller.session is None
    if request.clear and not is_user:
        raise Forbidden("Only the user may clear what is in an agent's terminal.", code="not_allowed")
    await policy.check(call, request.id, " ".join((request.text, *request.files)))
    options = Options(clear=request.clear, allows_commands=is_user)
    return await sender.submit(request.id, request.text, options, files=request.files, key=request.key)
