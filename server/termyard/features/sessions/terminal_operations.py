"""Operations on a session's terminal: reading it, typing in it, and handing it files."""

import shlex
from typing import Annotated, Self

from pydantic import Field, model_validator

from termyard.features.core.module import Caller, Module, RawBody
from termyard.features.input.model import Sent
from termyard.features.input.prompter import Options, Prompter
from termyard.features.links.links import Links
from termyard.features.links.model import Right
from termyard.features.links.prompting import Prompting
from termyard.features.sessions.operations import SessionRequest
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.features.sessions.uploads import Uploads
from termyard.model.base import Output
from termyard.model.errors import Forbidden

# Room for the 16 MiB of input that a terminal queues.
MAX_PASTE_BYTES = 17 * 2**20
MAX_FILES = 10

module = Module()


class ScreenRequest(SessionRequest):
    scrollback: bool = False


class TypingRequest(SessionRequest):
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
    """Paths, as from `session.upload`. Each is pasted by itself after the text, which is how agents take an image."""
    clear: bool = False
    """First close an open view, leave shell mode or erase a draft. Only the user may."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.text and not self.files:
            raise ValueError("text: A prompt needs text or a file")
        return self


class UploadRequest(SessionRequest):
    name: str = Field(max_length=1000)


class Screen(Output):
    text: str


class Upload(Output):
    path: str
    quoted: str
    """The path as it can be typed into a shell."""


@module.operation("session.screen", route="GET /api/sessions/{id}/screen", for_agents=True)
async def read_screen(
    roster: Roster, terminals: Terminals, links: Links, caller: Caller, request: ScreenRequest
) -> Screen:
    """Read the text of a session's terminal."""
    links.require(caller, Right.READ, request.id)
    return Screen(text=(await terminals.read_screen(roster.get(request.id).id, scrollback=request.scrollback)).text)


@module.operation("session.input", route="POST /api/sessions/{id}/input", max_bytes=MAX_PASTE_BYTES)
async def send_input(prompter: Prompter, request: InputRequest) -> None:
    """Type into a session's terminal."""
    await prompter.type_keys(request.id, request.data, request.key)


@module.operation("session.prompt", route="POST /api/sessions/{id}/prompt", for_agents=True, max_bytes=MAX_PASTE_BYTES)
async def send_prompt(prompter: Prompter, prompting: Prompting, caller: Caller, request: PromptRequest) -> Sent:
    """Submit a prompt to an agent, or a command to a shell. It returns once the agent has the text."""
    is_user = caller.session is None
    if request.clear and not is_user:
        raise Forbidden("Only the user may clear what is in an agent's terminal.", code="not_allowed")
    await prompting.admit(caller, request.id, " ".join((request.text, *request.files)), request)
    options = Options(clear=request.clear, allows_commands=is_user)
    return await prompter.submit(request.id, request.text, options, files=request.files, key=request.key)


@module.operation("session.upload", route="POST /api/sessions/{id}/uploads", status=201)
async def upload(roster: Roster, uploads: Uploads, request: UploadRequest, body: RawBody) -> Upload:
    """Store a file outside any repository, for a month or until the session is closed and forgotten."""
    path = await uploads.store(roster.get(request.id).id, request.name, body)
    return Upload(path=str(path), quoted=shlex.quote(str(path)))
