"""The page behind real nginx, with TLS, under a sub-path."""

import re
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, open_settings, open_shell
from tests.e2e.phone import TOUCH, Phone
from tests.support.browser import REMOTE_NAME, secret_of
from tests.support.server import Server
from tests.support.sign_in import SECRET_HEADER

RECIPE = re.search(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/guides/remote.md").read_text(), re.S)[1]
HOST_LINE = "proxy_set_header Host $host;"
# Chromium loads no service worker under a certificate that it does not trust.
PHONE = TOUCH | {"ignore_https_errors": True, "service_workers": "block"}


@pytest.fixture
def visit(stopped_server, nginx, certificate, tabs):
    """`visit(*replacements)` signs in through nginx, configured by the manual's recipe with those replacements."""

    def visit(*replacements, trusts_it=False):
        flags = ["--trusted-proxy", "127.0.0.1"] if trusts_it else []
        server = stopped_server.start("--public-url", f"https://{REMOTE_NAME}:{nginx.port}/agents/", *flags)
        recipe = RECIPE
        for old, new in (*replacements, (":7420", f":{server.port}")):
            assert old in recipe
            recipe = recipe.replace(old, new)
        nginx.start(certificate, recipe)
        page = tabs.blank(ignore_https_errors=True)
        page.goto(server.printed_link)
        return server, page

    return visit


@pytest.mark.parametrize(
    "replacements",
    [
        [],
        [(":7420/;", ":7420;")],
        [(HOST_LINE, "proxy_set_header Host $http_host;")],
        [(HOST_LINE, "")],
        [("location /agents/", "location /agents"), (":7420/;", ":7420;")],
    ],
    ids=["as in the manual", "path kept", "host with port", "host hidden", "no redirect to the slash"],
)
def test_the_whole_page_works_and_asks_for_nothing_outside_its_path(visit, nginx, replacements):
    server, page = visit(*replacements, trusts_it=(HOST_LINE, "") in replacements)
    home = f"https://{REMOTE_NAME}:{nginx.port}/agents"
    node, responses = Node(page, open_shell(server)), []
    page.on("response", lambda response: responses.append((response.url, response.status)))

    page.goto(home)
    node.run("echo $((6 * 7))")
    node.shows_line("42")
    open_settings(page, "Devices").get_by_role("button", name="Show a sign-in link").click()
    expect(page.get_by_text(f"{home}/login?code=")).to_be_visible()

    assert page.url == f"{home}/"
    assert [(url, status) for url, status in responses if status >= 400 or not url.startswith(home)] == []

    page.get_by_role("dialog").get_by_role("button", name="Sign out").click()
    page.get_by_label("access token").fill(server.token)
    page.keyboard.press("Enter")
    node.shows_line("42")


def test_a_quiet_socket_outlasts_a_short_idle_timeout(visit):
    _, page = visit((HOST_LINE, f"{HOST_LINE} proxy_read_timeout 5s;"))
    page.goto("about:blank")  # Or the socket that opens next might still be that of the first load.
    with page.expect_websocket() as opened:
        page.go_back()
    # Pongs are three seconds apart, so the third comes after the timeout.
    for _ in range(3):
        opened.value.wait_for_event("framereceived", lambda frame: "pong" in frame)


def test_a_proxy_that_does_not_forward_websockets_is_explained_on_the_page(visit):
    _, page = visit(("proxy_set_header Upgrade $http_upgrade;", ""))
    expect(page.get_by_role("status").filter(has_text="must pass the Upgrade header on")).to_be_visible()


def test_a_large_upload_gets_through(visit):
    server, page = visit()
    url, headers = f"api/sessions/{open_shell(server)}/uploads?name=a", {SECRET_HEADER: secret_of(page)}
    upload = "([url, headers]) => fetch(url, {method: 'POST', headers, body: new Uint8Array(2 ** 25)})"
    assert page.evaluate(f"{upload}.then((response) => response.status)", [url, headers]) == 201


def test_two_servers_at_one_origin_keep_their_sign_ins_and_drafts_apart(nginx, certificate, tabs, tmp_path):
    origin, page = f"https://{REMOTE_NAME}:{nginx.port}", tabs.blank(**PHONE)
    with closing(Server(tmp_path / "one")) as one, closing(Server(tmp_path / "two")) as two:
        recipes = ""
        for server in (one, two):
            server.start("--public-url", f"{origin}/{server.root.name}")
            recipes += RECIPE.replace("/agents/", f"/{server.root.name}/").replace(":7420", f":{server.port}")
        nginx.start(certificate, recipes)
        for server in (one, two):
            open_shell(server, title="build")
            page.goto(server.printed_link)
            Phone(page).open("build").box.fill(f"for {server.root.name}")

        (device,) = two.api.get("/api/devices").json()["devices"]
        two.api.delete(f"/api/devices/{device['id']}").raise_for_status()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

        page.goto(f"{origin}/one/")
        expect(Phone(page).open("build").box).to_have_value("for one")
        assert "for two" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_proxy_can_have_a_sign_in_of_its_own(stopped_server, nginx, certificate, tabs):
    server = stopped_server.start("--public-url", f"https://{REMOTE_NAME}:{nginx.port}/agents")
    guard = f"""if ($http_authorization != "Basic {b64encode(b"me:word").decode()}") {{ return 401; }}
        add_header WWW-Authenticate Basic always;"""
    nginx.start(certificate, RECIPE.replace(":7420", f":{server.port}").replace(HOST_LINE, HOST_LINE + guard))
    page = tabs.blank(ignore_https_errors=True, http_credentials={"username": "me", "password": "word"})
    page.goto(server.printed_link)
    Node(page, open_shell(server)).shows("$")
    expect(open_settings(page, "Devices").get_by_role("listitem")).to_contain_text("this browser")


def test_a_public_url_with_the_wrong_port_is_named_on_the_page(stopped_server, nginx, certificate, tabs):
    server = stopped_server.start("--public-url", f"https://{REMOTE_NAME}/agents")
    nginx.start(certificate, RECIPE.replace(":7420", f":{server.port}"))
    page = tabs.blank(ignore_https_errors=True)
    page.goto(server.printed_link.replace(REMOTE_NAME, f"{REMOTE_NAME}:{nginx.port}"))

    expect(page.get_by_role("main").filter(has_text=f":{nginx.port}")).to_contain_text("--public-url")
