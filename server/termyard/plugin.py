"""All that a plug-in may import. These names keep working in later versions, and no other of the package has to."""

from termyard.agents.arguments import Attachment
from termyard.agents.backend import Backend
from termyard.agents.mcp import Mcp, McpSite
from termyard.features.core.module import Caller, Module
from termyard.features.core.services import Service
from termyard.features.dispatcher import Dispatcher
from termyard.model.base import Input, Output
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden, Invalid, NotFound, Problem

__all__ = [
    "Attachment",
    "Backend",
    "Caller",
    "Conflict",
    "Dispatcher",
    "Forbidden",
    "Input",
    "Invalid",
    "Mcp",
    "McpSite",
    "Mode",
    "Module",
    "NotFound",
    "Output",
    "Problem",
    "Service",
]
