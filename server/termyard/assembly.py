"""Wires a product's modules and transports into one ASGI application. It names none of them."""

import pkgutil

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from termyard.core.container import Container
from termyard.core.product import Product
from termyard.model.errors import Problem
from termyard.transports.auth import AuthMiddleware, Transport
from termyard.transports.errors import ErrorResponder


def assemble(container: Container) -> AuthMiddleware:
    """Create every service. Serve the result while `container` is running."""
    product = container.get(Product)
    for module in product.modules.values():
        container.provide(module.provides)
    for module in product.modules.values():
        for kind in module.all_services:
            container.create(kind)
    transports: list[Transport] = [container.get(pkgutil.resolve_name(each)) for each in product.transports.values()]
    routes = [route for transport in transports for route in transport.routes()]
    errors = ErrorResponder([transport.error_page for transport in transports])
    handlers = dict.fromkeys((Problem, HTTPException, ClientDisconnect, OSError, Exception), errors.handle)
    app = Starlette(routes=[each.route for each in routes], exception_handlers=handlers)
    app.router.redirect_slashes = False  # Its redirects would leave out a sub-path.
    return AuthMiddleware(app, routes, errors, container)
