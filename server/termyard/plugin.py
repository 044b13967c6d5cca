"""All that a plug-in may import. These names keep working in later versions; the rest of the package may change."""

from termyard.agents.arguments import Attachment
from termyard.agents.backend import Backend
from termyard.agents.mcp import Mcp, McpSite
from termyard.core.container import Service
from termyard.core.dispatcher import Dispatcher
from termyard.core.events import Event, Events, on
from termyard.core.module import Module, NodeKind
from termyard.core.permissions import Caller, Right
from termyard.core.routing import NAMED_MACHINE, THIS_MACHINE, AllMachines, LastKnown, machine_of
from termyard.core.tabs import Broadcast, Tab, TabMessage
from termyard.model.base import Input, Output
from termyard.model.choices import Mode
from termyard.model.errors import Conflict, Forbidden, Invalid, NotFound, Problem
from termyard.model.status import State
from termyard.sessions.events import SessionClosed, SessionDeleted, SessionOpened, StateChanged
from termyard.store.database import Database, Row

__all__ = [
    "NAMED_MACHINE",
    "THIS_MACHINE",
    "AllMachines",
    "Attachment",
    "Backend",
    "Broadcast",
    "Caller",
    "Conflict",
    "Database",
    "Dispatcher",
    "Event",
    "Events",
    "Forbidden",
    "Input",
    "Invalid",
    "LastKnown",
    "Mcp",
    "McpSite",
    "Mode",
    "Module",
    "NodeKind",
    "NotFound",
    "Output",
    "Problem",
    "Right",
    "Row",
    "Service",
    "SessionClosed",
    "SessionDeleted",
    "SessionOpened",
    "State",
    "StateChanged",
    "Tab",
    "TabMessage",
    "machine_of",
    "on",
]
