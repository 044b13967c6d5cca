"""Operations on a session's terminal: reading it, typing in it, and handing it files."""

import asyncio
import re
import shlex
import tempfile
from pathlib import Path, PurePosixPath

from pydantic import Field

from termyard.agents.registry import Registry
from termyard.features.core.module import Module, RawBody
from termyard.features.sessions.files import SessionFiles
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.operations import SessionRequest
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.host import protocol
from termyard.model.base import Output
from termyard.model.errors import Conflict

MAX_UPLOAD_BYTES = 32 * 1024 * 1024
MAX_NAME_BYTES = 200
MAX_SUBMIT_PAUSES = 10
# Any of these could end a paste early, or act as a key.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

module = Module("terminals")


class ScreenRequest(SessionRequest):
    scrollback: bool = False


class InputRequest(SessionRequest):
    data: str
    """Raw keys: Enter is a carriage return."""


class PromptRequest(SessionRequest):
    text: str = Field(min_length=1, max_length=1_000_000)


class UploadRequest(SessionRequest):
    name: str = Field(max_length=1000)


class Screen(Output):
    text: str


class Upload(Output):
    path: str
    quoted: str
    """The path as it can be typed into a shell."""


@module.operation("session.screen", route="GET /api/sessions/{id}/screen")
async def read_screen(roster: Roster, terminals: Terminals, request: ScreenRequest) -> Screen:
    """Read the text of a session's terminal."""
    read = protocol.ReadScreen(terminal=roster.get(request.id).id, scrollback=request.scrollback)
    return Screen(text=(await terminals.ask(read, protocol.Screen)).text)


@module.operation("session.input", route="POST /api/sessions/{id}/input")
async def send_input(roster: Roster, terminals: Terminals, request: InputRequest) -> None:
    """Type into a session's terminal."""
    await terminals.do(protocol.Write(terminal=roster.get(request.id).id, data=request.data.encode()))


@module.operation("session.prompt", route="POST /api/sessions/{id}/prompt")
async def send_prompt(lifecycle: Lifecycle, registry: Registry, terminals: Terminals, request: PromptRequest) -> None:
    """Paste a prompt into a session, and submit it."""
    text = CONTROL.sub("", re.sub(r"\r\n?", "\n", request.text))
    async with lifecycle.alone_with(request.id) as record:

        async def type_in(keys: str) -> None:
            if record.status.request:
                raise Conflict("The agent is waiting for an answer, and a prompt would be typed into its dialog.")
            await terminals.do(protocol.Write(terminal=record.id, data=keys.encode()))

        look = protocol.ReadScreen(terminal=record.id, scrollback=False)
        screen = await terminals.ask(look, protocol.Screen)
        paste = f"\x1b[200~{text}\x1b[201~" if screen.bracketed_paste else text
        if (definition := registry.find(record.agent)) and definition.backend.submit_seconds:
            await type_in(paste)
            # The pause counts from when the CLI has taken the paste in, which a busy machine delays.
            for _ in range(MAX_SUBMIT_PAUSES):
                is_shown = await terminals.ask(look, protocol.Screen) != screen
                await asyncio.sleep(definition.backend.submit_seconds)
                if is_shown:
                    break
            paste = ""
        await type_in(f"{paste}\r")


@module.operation("session.upload", route="POST /api/sessions/{id}/uploads", status=201)
async def upload(roster: Roster, files: SessionFiles, request: UploadRequest, body: RawBody) -> Upload:
    """Store a file outside any repository, for as long as the session exists."""
    record = roster.get(request.id)
    content = await body.read(MAX_UPLOAD_BYTES)
    path = await asyncio.to_thread(_store, files.uploads(record.id), _safe_name(request.name), content)
    return Upload(path=str(path), quoted=shlex.quote(str(path)))


def _safe_name(name: str) -> PurePosixPath:
    printable = "".join(character for character in name.replace("\\", "/") if character.isprintable())
    # The end is kept, since agents tell an image by its extension.
    last = PurePosixPath(printable).name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return PurePosixPath(last if last.strip(". ") else "file")


def _store(uploads: Path, name: PurePosixPath, content: bytes) -> Path:
    uploads.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder each, so that a file keeps its name and replaces no other.
    path = Path(tempfile.mkdtemp(dir=uploads, prefix=""), name)
    path.write_bytes(content)
    return path
