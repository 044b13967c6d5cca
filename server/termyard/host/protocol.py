"""The messages between a server and the PTY host.

A new server must work with the host of any earlier release, so only add messages and fields with defaults, and raise
`VERSION`. Each side ignores fields, notices and frame kinds that it does not know.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

VERSION = 4
# From this version on, a host shares its PTYs with the server, and can hand over.
HANDOVER_VERSION = 4

MAX_CELLS = 1000
Shade = Annotated[int, Field(ge=0, le=255)]
Color = tuple[Shade, Shade, Shade]
Cells = Annotated[int, Field(ge=1, le=MAX_CELLS)]


class Message(BaseModel):
    # Keys, arguments and environments are bytes, since they need not be valid UTF-8.
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", frozen=True)


class Appearance(Message):
    cols: Cells
    rows: Cells
    foreground: Color
    background: Color


class Command(Message):
    argv: list[bytes]
    env: dict[bytes, bytes]
    cwd: bytes


class Output(Message):
    """A terminal's output from the position `start` on, and the DEC modes that were set after it."""

    start: int
    data: bytes
    modes: list[int] = []


class Hello(Message):
    """Opens a connection, and is answered by `Welcome`."""

    type: Literal["hello"] = "hello"
    save_screens: bool
    # The host numbers its events above this, whatever the clock says.
    last_sequence: int = 0
    wants_unsaved: bool = False


class Ping(Message):
    """Any reply will do, even an older host's refusal."""

    type: Literal["ping"] = "ping"


class ShareDescriptors(Message):
    """Turns this connection into a `DescriptorChannel`, on which the host speaks first."""

    type: Literal["share"] = "share"


class Spawn(Message):
    """Runs a command. It ends any program in this terminal, whose output moves to the scrollback."""

    type: Literal["spawn"] = "spawn"
    terminal: str
    command: Command
    appearance: Appearance
    # The earlier output stays in view, above the new program's.
    shows_earlier_output: bool = False


class Restore(Message):
    """Recreates a terminal from its saved screen and the output since. It adopts a PTY that has been sent for it."""

    type: Literal["restore"] = "restore"
    terminal: str
    appearance: Appearance
    unsaved: Output | None = None
    # Another host has just ended its program. The exit is reported at an `End`, or at a `Spawn` that fails.
    has_unreported_exit: bool = False


class Attach(Message):
    type: Literal["attach"] = "attach"
    terminal: str
    view: int = Field(ge=0, lt=2**32)  # It becomes a frame's stream number.


class Detach(Message):
    type: Literal["detach"] = "detach"
    view: int


class Resize(Message):
    type: Literal["resize"] = "resize"
    terminal: str
    cols: Cells
    rows: Cells


class Write(Message):
    type: Literal["write"] = "write"
    terminal: str
    data: bytes


class ReadScreen(Message):
    """Answered by `Screen`."""

    type: Literal["read"] = "read"
    terminal: str
    scrollback: bool


class End(Message):
    """Ends the program, and keeps the screen as it is now. What the program writes as it exits is dropped."""

    type: Literal["end"] = "end"
    terminal: str


class Close(Message):
    type: Literal["close"] = "close"
    terminal: str
    # The screen is saved for a later `Spawn` or `Restore`. Otherwise its file is deleted.
    keeps_screen: bool = False


class HandOver(Message):
    """Replaces the host's code in place, by running `command`. The connection then closes, with no reply."""

    type: Literal["hand_over"] = "hand_over"
    command: Command


class Shutdown(Message):
    """Ends every terminal, keeping its saved screen, and then the host."""

    type: Literal["shutdown"] = "shutdown"


class Event(Message):
    """Something that happened in a terminal. Recent events are replayed in `Welcome`."""

    type: Literal["event"] = "event"
    terminal: str
    sequence: int
    at: float
    kind: str  # "start", "report" (OSC 7501), "title", "exit", or for OSC 133 "prompt", "command" or "result"
    text: str = ""
    row: str = ""  # command: the row above the cursor, where the command line ends
    pid: int | None = None  # start: the process; report and title: the foreground process group
    exit_code: int | None = None


class Unsaved(Message):
    """New output of a terminal, for the server's copy. What came before `saved` is now on disk."""

    type: Literal["unsaved"] = "unsaved"
    terminal: str
    output: Output
    saved: int


class TerminalState(Message):
    terminal: str
    cols: int
    rows: int
    events: list[Event]
    # The running program. One that was adopted has no `start` among its events.
    pid: int | None = None


class Welcome(Message):
    type: Literal["welcome"] = "welcome"
    version: int
    build: str
    pid: int
    terminals: list[TerminalState]


class Cursor(Message):
    column: int
    row: int
    is_shown: bool
    hint: str  # Dim text after the cursor: a placeholder or a suggestion.


class Screen(Message):
    type: Literal["screen"] = "screen"
    text: str
    bracketed_paste: bool
    cursor: Cursor | None = None
    title: str = ""
    is_half_drawn: bool = False  # A synchronized frame is still open.


class Done(Message):
    type: Literal["done"] = "done"


class Failure(Message):
    """Answers a request or, with `view`, refuses that viewer's input."""

    type: Literal["failure"] = "failure"
    code: str
    message: str
    view: int | None = None


class Reset(Message):
    """A snapshot follows for this view, then live output."""

    type: Literal["reset"] = "reset"
    view: int
    cols: int
    rows: int


class Size(Message):
    type: Literal["size"] = "size"
    view: int
    cols: int
    rows: int


TerminalRequest = Spawn | Restore | Resize | Write | ReadScreen | End | Close
Request = TerminalRequest | Hello | Ping | ShareDescriptors | Attach | Detach | HandOver | Shutdown
Response = Welcome | Screen | Done | Failure | Event | Unsaved | Reset | Size

REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])
RESPONSES: TypeAdapter[Response] = TypeAdapter(Annotated[Response, Field(discriminator="type")])


class HostError(Exception):
    """A request that the host refused, or that could not reach it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def as_failure(self, view: int | None = None) -> Failure:
        return Failure(code=self.code, message=str(self), view=view)
