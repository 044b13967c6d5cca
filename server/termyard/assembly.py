"""A profile says what the product consists of, and `assemble` wires it together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from termyard.features import access, canvas
from termyard.features.agents import accounts, presets
from termyard.features.agents import config_operations as config
from termyard.features.agents import operations as agents
from termyard.features.core.module import Module, Operation
from termyard.features.core.services import Services
from termyard.features.sessions import operations as sessions
from termyard.features.sessions import terminal_operations as terminals
from termyard.model.errors import Problem
from termyard.transports.failures import Failures
from termyard.transports.gate import Entrance, Gate
from termyard.transports.hooks import hook_transport
from termyard.transports.http import http_transport
from termyard.transports.pages import page_transport
from termyard.transports.socket import socket_transport

Transport = Callable[[Services, Sequence[Operation]], list[Entrance]]


@dataclass(frozen=True)
class Profile:
    modules: tuple[Module, ...]
    transports: tuple[Transport, ...]

    @property
    def operations(self) -> list[Operation]:
        return [operation for module in self.modules for operation in module.operations]


STANDARD = Profile(
    modules=tuple(each.module for each in (access, agents, config, accounts, presets, sessions, terminals, canvas)),
    transports=(http_transport, socket_transport, hook_transport, page_transport),
)


def assemble(profile: Profile, services: Services) -> Gate:
    """Serve the result while `services` is running."""
    entrances = [entrance for transport in profile.transports for entrance in transport(services, profile.operations)]
    handlers = dict.fromkeys(
        (Problem, HTTPException, ClientDisconnect, OSError, Exception), services.get(Failures).handle
    )
    app = Starlette(routes=[entrance.route for entrance in entrances], exception_handlers=handlers)
    return Gate(app, entrances, services)
