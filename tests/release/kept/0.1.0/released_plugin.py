"""Uses all that this release's manual offers a plug-in. Unlike most files here, record.py does not write it."""

from termyard.plugin import (
    Attachment,
    Backend,
    Caller,
    Conflict,
    Dispatcher,
    Forbidden,
    Input,
    Invalid,
    Mcp,
    McpSite,
    Mode,
    Module,
    NotFound,
    Output,
    Problem,
    Service,
)


def attach(site: McpSite) -> Attachment:
    path = site.folder / "servers.txt"
    return Attachment(
        args=("--servers", str(path)), files={path: " ".join(site.servers)}, env={"SEEN": site.env["HOME"]}
    )


BACKEND = Backend(
    id="sample",
    label="Sample",
    color="#123456",
    commands=("sample",),
    install_hint="Put `sample` on your PATH.",
    args=("--always",),
    prompt_args=("--prompt", "{}"),
    model_args=("--model", "{}"),
    effort_args=("--effort", "{}"),
    title_args=("--title", "{}"),
    login_args=("login",),
    permission_args={
        mode: (f"--{mode.value}",) for mode in (Mode.MANUAL, Mode.ACCEPT_EDITS, Mode.AUTO, Mode.PLAN, Mode.BYPASS)
    },
    instruction_args=("--rules", "{}"),
    mcp=Mcp(attach=attach),
)


class Log:
    def __init__(self) -> None:
        self.lines: list[str] = []


class Background(Service):
    def __init__(self, log: Log) -> None:
        self._log = log

    async def start(self) -> None:
        self._log.lines.append("started")

    async def stop(self) -> None:
        self._log.lines.append("stopped")


module = Module(services=[Background])


class Request(Input):
    text: str


class Result(Output):
    note: str
    session: str | None
    devices: int
    log: list[str]


@module.operation("sample.note", route="POST /api/sample/notes", status=201, for_agents=True)
async def note(dispatcher: Dispatcher, log: Log, caller: Caller, request: Request) -> Result:
    """Leave a note as the caller, and count the devices as the user."""
    node = await dispatcher.call(caller, "canvas.add", {"kind": "note", "text": request.text})
    devices = await dispatcher.call(Caller(), "device.list", {})
    return Result(note=node["id"], session=caller.session, devices=len(devices["devices"]), log=log.lines)


@module.operation("sample.wait", route="POST /api/sample/wait", waits=True)
async def wait() -> None:
    """Take nothing, and return nothing."""


@module.operation("sample.fail", route="POST /api/sample/failures")
async def fail(request: Request) -> None:
    """Raise the problem that is named."""
    problems = {
        "Problem": Problem,
        "Forbidden": Forbidden,
        "NotFound": NotFound,
        "Conflict": Conflict,
        "Invalid": Invalid,
    }
    raise problems[request.text]("As asked.")
