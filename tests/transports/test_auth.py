"""Authentication of every route, the checks of Host and Origin, and the pages' security headers."""

import re
import socket
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest
from starlette.routing import Mount, WebSocketRoute
from websockets.exceptions import InvalidStatus

from termyard.agents.registry import Registry
from termyard.assembly import assemble
from termyard.composition import standard_product
from termyard.core.address import NO_ADDRESS
from termyard.core.container import Container
from termyard.features.access.token import AccessToken
from termyard.model.config import AgentsConfig
from termyard.model.settings import Settings
from termyard.store.claim import FolderClaim
from termyard.store.database import Database
from termyard.store.folder import DataFolder
from termyard.transports.openapi import openapi_document
from tests.support.tab import Tab

OPEN_TO_ANYONE = {("POST", "/login"), *(("GET", path) for path in ("/", "/healthz", "/login", "/static/icon.svg"))}
OPEN_TO_SESSIONS = {
    *((each.method, each.path) for each in standard_product().operations.values() if each.for_agents),
    ("GET", "/mcp/tools"),
    ("POST", "/mcp/tools/{name}"),
    ("GET", "/api/openapi.json"),
    ("POST", "/hooks/{id}"),
    ("POST", "/hooks/{id}/wait"),
}


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Every method and path of the assembled product, so that a new route is covered automatically."""
    folder, database = (
        DataFolder(tmp_path_factory.mktemp("data")),
        Database(Path(), standard_product().tables, Mock(), Mock()),
    )
    services = Container(
        Settings(),
        standard_product(),
        Registry(AgentsConfig(path=folder.path)),
        folder,
        NO_ADDRESS,
        AccessToken(folder, from_environment="a", local_key="b"),
        FolderClaim(folder, gives_way=False),
        database,
    )
    found = []
    for route, _ in assemble(services).routes:
        if isinstance(route, WebSocketRoute):
            found.append(("SOCKET", route.path))
        elif isinstance(route, Mount):
            found.append(("GET", f"{route.path}/icon.svg"))
        else:
            found += [(method, route.path) for method in route.methods - {"HEAD"}]
    return found


def status_of(server, method, path, headers):
    if method != "SOCKET":
        body = {"token": server.token} if (method, path) == ("POST", "/login") else None
        return httpx.request(method, server.url + path, headers=headers, data=body, verify=False).status_code
    try:
        with Tab(server, additional_headers=headers):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def filled(path, id):
    return re.sub(r"\{\w+\}", id, path)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize("headers", [{}, bearer("not-the-token-of-this-server"), bearer("x")])
def test_only_the_open_routes_answer_without_sign_in(server, routes, headers):
    id = server.open("shell")["id"]
    statuses = {(method, path): status_of(server, method, filled(path, id), headers) for method, path in routes}

    assert ("SOCKET", "/ws") in statuses
    assert {route for route, status in statuses.items() if status != 401} == OPEN_TO_ANYONE
    assert status_of(server, "GET", "/a/route/added/later", headers) == 401


def test_a_sessions_token_opens_only_the_routes_for_agents(server, routes):
    id = server.open("shell")["id"]
    headers = bearer(server.session_file(id)["token"])
    statuses = {(method, path): status_of(server, method, filled(path, id), headers) for method, path in routes}

    passed = {route for route, status in statuses.items() if status != 403}
    assert passed == OPEN_TO_ANYONE | OPEN_TO_SESSIONS - {("DELETE", "/api/sessions/{id}")}  # It can't close itself.
    assert not [path for _, path in passed if path.endswith(("/answer", "/input", "/restart", "/links"))]


def test_a_sessions_token_is_good_for_that_session_alone_and_until_it_closes(server):
    own, other = server.open("shell")["id"], server.open("shell")["id"]
    headers = bearer(server.session_file(own)["token"])

    assert server.api.post(f"/hooks/{other}", json={"state": "done"}, headers=headers).status_code == 403
    assert server.session(other)["status"]["state"] == "unknown"
    assert server.api.get("/api/self", headers=headers).json()["session"] == own
    server.api.delete(f"/api/sessions/{own}")
    assert server.api.get("/api/self", headers=headers).status_code == 401


def test_every_api_route_is_in_the_openapi_document(routes):
    paths = openapi_document(standard_product())["paths"]
    documented = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert {route for route in routes if route[1].startswith(("/api", "/hooks", "/mcp"))} <= documented


@pytest.mark.parametrize(
    "host", ["elsewhere.test:{port}", "localhost:{other}", "localhost", "localhost:{port}.test", ""]
)
def test_a_foreign_host_is_refused_even_with_the_token(server, host):
    response = server.api.get("/api/sessions", headers={"Host": host.format(port=server.port, other=server.port + 1)})
    assert (response.status_code, response.json()["error"]["code"]) == (403, "foreign_host")
    assert "--public-url" in response.json()["error"]["message"]


@pytest.mark.parametrize("route", [("GET", "/api/sessions"), ("POST", "/api/sign-in-links"), ("SOCKET", "/ws")])
@pytest.mark.parametrize(
    "origin", ["http://elsewhere.test", "http://localhost:{other}", "https://localhost:{port}", "null"]
)
def test_a_foreign_origin_is_refused_even_with_the_token(server, route, origin):
    headers = bearer(server.token) | {"Origin": origin.format(port=server.port, other=server.port + 1)}
    assert status_of(server, *route, headers) == 403


def test_a_host_and_an_origin_that_agree_can_both_be_foreign(server):
    name = f"elsewhere.test:{server.port}"
    assert server.api.get("/api/sessions", headers={"Host": name, "Origin": f"http://{name}"}).status_code == 403


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "LocalHost", "[::1]"])
def test_each_loopback_name_is_accepted(server, name):
    headers = {"Host": f"{name}:{server.port}", "Origin": f"http://{name}:{server.port}"}
    assert server.api.get("/api/sessions", headers=headers).status_code == 200


def test_the_server_listens_on_ipv6_loopback_if_the_machine_has_it(server):
    def can(action):
        try:
            action().close()
        except OSError:
            return False
        return True

    has_ipv6 = can(lambda: socket.create_server(("::1", 0), family=socket.AF_INET6))
    assert can(lambda: socket.create_connection(("::1", server.port))) == has_ipv6


def test_a_public_url_adds_exactly_its_own_host_and_origin(stopped_server):
    server = stopped_server.start("--public-url", "https://Dev.example.test/")

    def status(host, origin):
        return server.api.get("/api/sessions", headers={"Host": host, "Origin": origin}).status_code

    assert status("dev.example.test", "https://dev.example.test") == 200
    assert status("dev.example.test:443", "https://dev.example.test") == 200
    assert status("dev.example.test:8443", "https://dev.example.test") == 403
    assert status("dev.example.test", "http://dev.example.test") == 403
    assert server.printed_link.startswith("https://dev.example.test/login")


@pytest.mark.parametrize("path", ["/", "/login", "/no-such-page"])
def test_pages_forbid_inline_script_and_framing(server, path):
    response = server.api.get(path, headers={"Accept": "text/html"})
    policy = dict(part.strip().split(" ", 1) for part in response.headers["content-security-policy"].split(";"))

    assert policy.get("script-src", policy["default-src"]) == "'self'"
    assert policy["frame-ancestors"] == "'none'"
    assert not re.search(r"<script(?![^>]*\bsrc=)", response.text)


def test_a_refused_origin_is_escaped_on_the_error_page(server):
    response = server.api.get("/", headers={"Accept": "text/html", "Origin": "http://<b>bold</b>"})
    assert response.status_code == 403
    assert "&lt;b&gt;bold" in response.text
