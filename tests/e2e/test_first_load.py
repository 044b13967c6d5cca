"""The page's first load: its size, the connecting message, and a server of another version."""

import json

import pytest
from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.e2e.driver import Node, open_shell
from tests.support.tab import Tab

MAX_BYTES = 450_000


@pytest.mark.journey
def test_the_first_load_is_small_and_all_from_the_server(server, tabs):
    session = open_shell(server)
    # Signed in, with an empty cache. Chromium gives a negative size for what the login page has left there.
    page = tabs.blank(storage_state=tabs.signed_in(server).context.storage_state())
    requests = []
    page.on("request", lambda request: requests.append(request))

    page.goto(server.url)
    Node(page, session).shows("$")

    assert all(request.url.startswith(f"{server.url}/") for request in requests)
    assert sum(request.sizes()["responseBodySize"] for request in requests) < MAX_BYTES


def test_the_page_says_that_it_is_connecting_until_the_server_answers(server, tabs):
    page = tabs.blank()
    page.route_web_socket("**/ws", lambda socket: None)
    page.goto(server.sign_in_link())
    expect(page.get_by_text("Connecting…", exact=True)).to_be_visible()


def test_a_server_of_another_version_offers_a_reload(server, tabs):
    with Tab(server) as tab:
        hello = tab.hello | {"version": "99.0"}
    page = tabs.blank()
    page.route_web_socket("**/ws", lambda socket: socket.send(json.dumps(hello)))
    page.goto(server.sign_in_link())
    expect(page.get_by_role("status")).to_contain_text("The server now runs Termyard 99.0.")
    with page.expect_event("load"):
        page.get_by_role("button", name="Reload").click()


@pytest.mark.parametrize(("accepted", "used"), [("gzip, deflate, br", "br"), ("gzip", "gzip"), ("identity", None)])
def test_a_script_is_sent_in_the_best_encoding_that_the_browser_takes(server, accepted, used):
    script = max((STATIC / "dist" / "assets").glob("main-*.js"), key=lambda path: path.stat().st_size)
    with server.api.stream("GET", f"/static/dist/assets/{script.name}", headers={"Accept-Encoding": accepted}) as reply:
        body, headers = b"".join(reply.iter_raw()), reply.headers
    assert (headers.get("Content-Encoding"), headers["Vary"]) == (used, "Accept-Encoding")
    assert headers["Content-Type"].startswith("text/javascript")
    assert body == script.with_name(script.name + {"br": ".br", "gzip": ".gz", None: ""}[used]).read_bytes()
