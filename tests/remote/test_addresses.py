"""Public URLs, forwarded headers, sign-in logging and compression, which all depend on a request's address."""

import re

import pytest
from websockets.sync.client import connect

from termyard.transports.auth import LINES_PER_PERIOD

PUBLIC = ["https://one.test/agents", "https://two.test", "http://three.test:8000/a/b/"]
VISITOR = "203.0.113.7"


def sign_in(server, path="/login", **headers):
    return server.api.post(path, data={"token": server.token}, headers={"Authorization": ""} | headers)


def test_each_public_url_has_its_own_paths_and_links(stopped_server):
    server = stopped_server.start(*(f"--public-url={url}" for url in PUBLIC))

    def base(host, path):
        return re.search(r'src="(.*?)static/dist/', sign_in(server, path, Host=host).text)[1]

    assert base("one.test", "/agents/login") == base("one.test:443", "/login") == "/agents/"
    assert base("two.test", "/login") == "/"
    assert base("three.test:8000", "/a/b/login") == "/a/b/"
    link = server.api.post("/api/sign-in-links").json()
    wanted = [*(url.rstrip("/") for url in PUBLIC), server.url]
    assert [url.partition("/login?")[0] for url in (link["url"], *link["other_urls"])] == wanted


@pytest.mark.parametrize(
    ("flags", "sender"),
    [((), "127.0.0.1"), (("--trusted-proxy", "10.0.0.0/8"), "127.0.0.1"), (("--trusted-proxy", "127.0.0.1"), VISITOR)],
)
def test_forwarded_headers_count_only_from_a_trusted_proxy(stopped_server, flags, sender):
    server = stopped_server.start(*flags)
    forwarded = {"X-Forwarded-For": VISITOR, "X-Forwarded-Proto": "https", "X-Forwarded-Host": "elsewhere.test"}

    sign_in(server, **forwarded)
    server.api.post("/login", data={"token": "a wrong guess"}, headers=forwarded)

    assert [each["address"] for each in server.api.get("/api/devices").json()["devices"]] == [sender]
    assert f"A sign-in from {sender} failed" in server.output
    assert "a wrong guess" not in server.output


def test_every_kind_of_failed_sign_in_is_logged_up_to_a_limit(server):
    server.api.post("/login", data={"code": "made-up"}, headers={"Authorization": ""})
    for _ in range(LINES_PER_PERIOD * 2):
        server.api.get("/api/sessions", headers={"Authorization": "Bearer made-up"})

    assert server.output.count("its link is wrong") == 1
    assert server.output.count("its bearer token is wrong") == LINES_PER_PERIOD - 1


def test_the_socket_is_compressed_for_remote_viewers_alone(stopped_server):
    server = stopped_server.start("--public-url", "https://one.test", "--public-url", "http://localhost:1")

    def extensions(origin):
        headers = {"Authorization": f"Bearer {server.token}"}
        with connect(f"ws://127.0.0.1:{server.port}/ws", origin=origin, additional_headers=headers, proxy=None) as tab:
            assert '"hello"' in tab.recv()
            return [each.name for each in tab.protocol.extensions]

    assert extensions(None) == extensions(f"http://localhost:{server.port}") == []
    assert extensions("https://one.test") == extensions("http://localhost:1") == ["permessage-deflate"]
