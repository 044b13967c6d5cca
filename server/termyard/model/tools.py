"""The name and timeouts of Termyard's MCP server, and an agent's connection to it."""

from typing import Literal

from termyard.model.base import Output

OWN_SERVER = "termyard"
# Some CLIs have a fixed tool timeout of ten minutes.
MAX_WAIT_SECONDS, CALL_SECONDS = 540, 600


class ToolConnection(Output):
    """Whether an agent has connected to Termyard's tools."""

    state: Literal["connecting", "connected", "cli-fallback", "needs-setup"]
    remedy: str | None = None
