"""Termyard's own MCP server, and how far an agent has got with it."""

from typing import Literal

from termyard.model.base import Output

OWN_SERVER = "termyard"
# Some CLIs give up on a tool after ten minutes, and can't be told otherwise.
MAX_WAIT_SECONDS, CALL_SECONDS = 540, 600


class ToolConnection(Output):
    """How an agent was given Termyard's tools."""

    state: Literal["connecting", "connected", "cli-fallback", "needs-setup"]
    remedy: str | None = None
