"""Gives an agent Termyard's tools: as an MCP server, or else by instructions for `termyard ctl`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from termyard.agents.arguments import Arguments, Attachment, fill
from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.agents.mcp import McpSite, NotSetUp
from termyard.launch.environment import Environment
from termyard.launch.request import Launch, ServerEndpoints
from termyard.model.config import McpServer
from termyard.model.tools import OWN_SERVER, ToolConnection

INSTRUCTIONS = (
    "You are running in a Termyard terminal. Only if you need to start, wait for or read another agent, or to leave a "
    'note on the canvas, run `"$TERMYARD_CTL" guide.read` in a shell to learn how.'
)
MANUAL_REMEDY = "Give it a first prompt at launch, or tell it to run `$TERMYARD_CTL guide.read`."


@dataclass(frozen=True)
class ToolPlan:
    attachment: Attachment = field(default_factory=Attachment)
    tool_connection: ToolConnection | None = None
    prompt_suffix: str = ""  # Appended to the first prompt.


def plan_tools(
    definition: Definition, backend: Backend, launch: Launch, servers: Mapping[str, McpServer], env: Environment
) -> ToolPlan:
    """Choose how the agent gets its tools. It never invents a first prompt, which would cost a turn. Blocking."""
    if not (endpoints := launch.endpoints) or backend.is_shell or launch.sign_in:
        return ToolPlan()
    attachment, remedy = _attach_servers(backend, endpoints, servers, env)
    is_native = backend.mcp is not None and endpoints.mcp_server is not None and remedy is None
    if endpoints.has_ctl and (flag := _instruction_args(definition, backend, launch, is_native=is_native)):
        attachment = replace(attachment, args=(*attachment.args, *fill(flag, INSTRUCTIONS)))
        return ToolPlan(attachment, ToolConnection(state="connecting" if is_native else "cli-fallback", remedy=remedy))
    if is_native:
        return ToolPlan(attachment, ToolConnection(state="connecting"))
    if not endpoints.has_ctl:
        return ToolPlan(attachment, ToolConnection(state="needs-setup", remedy=remedy) if remedy else None)
    # Text after a CLI's own command would become its arguments.
    if launch.has_prompt and not (launch.prompt or "").lstrip().startswith(("/", "!")):
        return ToolPlan(attachment, ToolConnection(state="cli-fallback", remedy=remedy), f"\n\n({INSTRUCTIONS})")
    manual = MANUAL_REMEDY
    if definition.is_custom:
        manual += " To automate that, set `instruction_flag` in the config file."
    return ToolPlan(attachment, ToolConnection(state="needs-setup", remedy=remedy or manual))


def _attach_servers(
    backend: Backend, endpoints: ServerEndpoints, servers: Mapping[str, McpServer], env: Environment
) -> tuple[Attachment, str | None]:
    """Return the attachment for the MCP servers, and a remedy if that fails."""
    servers = {OWN_SERVER: endpoints.mcp_server, **servers} if endpoints.mcp_server else servers
    if not (backend.mcp and servers):
        return Attachment(), None
    try:
        return backend.mcp.attach(McpSite(servers, endpoints.folder, env)), None
    except NotSetUp as fault:
        return Attachment(), str(fault)


def _instruction_args(definition: Definition, backend: Backend, launch: Launch, *, is_native: bool) -> Arguments | None:
    template = None if is_native else backend.instruction_args
    template = (flag, "{}") if (flag := definition.options.instruction_flag) else template
    # A second flag would replace the user's own instructions.
    given = {argument.partition("=")[0] for argument in (*definition.options.args, *launch.extra_args)}
    return template if template and template[0] not in given else None
