"""A dev server on another port of the host gets what a browser sends by itself, and that must grant no access."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from tests.e2e.driver import Node, open_shell
from tests.support.browser import secret_of
from tests.support.sign_in import SECRET_HEADER, add_cookie_sign_in
from tests.support.tab import Tab

TITLE = "a-private-title"
# Without this header, a refusal outside /api is answered with a not-found page.
NOT_A_PAGE = {"Accept": "*/*"}


@pytest.fixture
def dev_server():
    """A server that records each request's headers in `received`, and overwrites the cookies that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listener.received.append(dict(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            for name in re.findall(r"([\w-]+)=", self.headers.get("Cookie", "")):
                self.send_header("Set-Cookie", f"{name}=planted; Path=/")
            self.end_headers()
            self.wfile.write(b"<h1>My app</h1>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.received, listener.url = [], f"http://127.0.0.1:{listener.server_port}/"
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        yield listener
        listener.shutdown()


def assert_all_is_refused(server, session, headers, secrets):
    """Replays `headers` on every route. No response may contain any of `secrets`."""
    paths = server.api.get("/api/openapi.json").json()["paths"]
    routes = [(method, re.sub(r"\{\w+\}", session, path)) for path, methods in paths.items() for method in methods]
    assert {("post", "/api/sign-out"), ("post", f"/api/sessions/{session}/uploads"), ("get", "/mcp/tools")} < {*routes}
    guess = headers.get(SECRET_HEADER, "")
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as replay:
        statuses = {route: replay.request(*route, headers=NOT_A_PAGE).status_code for route in routes}
        assert [route for route, status in statuses.items() if status != 401] == [("get", "/healthz")]
        pages = [replay.get(path) for path in ("/", "/login", f"/login?code={guess}", "/ws", "/other")]
        forms = ({}, {"secret": guess}, {"token": guess}, {"code": guess})
        sign_ins = [replay.post("/login", data=form) for form in forms]
    assert {each.status_code for each in sign_ins} == {401}
    assert [text for each in (*pages, *sign_ins) for text in ("termyard-secret", *secrets) if text in each.text] == []
    with pytest.raises(InvalidStatus, match="401"):
        Tab(server, additional_headers=headers | NOT_A_PAGE, subprotocols=["termyard", f"secret.{guess}"])


@pytest.mark.journey
def test_a_dev_server_gains_no_access_and_its_cookies_sign_nobody_out(stopped_server, dev_server, tabs):
    server, page = stopped_server.start(), tabs.blank()
    session = open_shell(server, title=TITLE)
    # The browser is given the cookie after its sign-in, so that the cookie's own sign-in is still listed.
    name, cookie = add_cookie_sign_in(server)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(server.sign_in_link())
    Node(page, session).shows("$")
    assert page.context.cookies() == []
    page.context.add_cookies([{"name": name, "value": cookie, "url": server.url}])
    secret = secret_of(page)

    page.evaluate("url => { location.href = url; }", dev_server.url)
    expect(page.get_by_role("heading")).to_have_text("My app")
    assert page.evaluate("localStorage.length") == 0

    sent = dev_server.received[0]
    assert cookie in sent["Cookie"]
    assert secret not in repr([dev_server.received, urls, server.output])
    assert not [file for file in server.data.glob("termyard.db*") if secret.encode() in file.read_bytes()]
    forged = {"Origin": server.url, "Referer": f"{server.url}/", "Sec-Fetch-Site": "same-origin", SECRET_HEADER: cookie}
    headers = {name: value for name, value in sent.items() if name not in ("Host", "Connection")} | forged
    assert_all_is_refused(server, session, headers, [secret, session, TITLE, server.token])

    assert [each["value"] for each in page.context.cookies()] == ["planted"]
    page.evaluate("for (let n = 0; n < 150; n++) document.cookie = `large${n}=é${'x'.repeat(4000)}`")
    page.goto(server.url)
    Node(page, session).shows("$")
    assert len(server.api.get("/api/devices").json()["devices"]) == 2
