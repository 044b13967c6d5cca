import stat

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.fakes import install_recorder, recorded_launch
from tests.support.tab import Tab


def browser_of(server):
    return httpx.Client(base_url=server.url, follow_redirects=True, verify=False)


def signed_in(server):
    (browser := browser_of(server)).get(server.link()).raise_for_status()
    return browser


def tab_of(server, browser):
    return Tab(server, additional_headers={"Cookie": "; ".join(map("=".join, browser.cookies.items()))})


def test_the_printed_link_signs_in_once(server):
    first, second = browser_of(server), browser_of(server)

    first.head(server.printed_link)  # As a chat program does, to show a preview.
    redirect = first.get(server.printed_link).history[0]

    assert "HttpOnly" in redirect.headers["set-cookie"]
    assert "SameSite=lax" in redirect.headers["set-cookie"]
    assert first.get("/api/sessions").status_code == 200
    assert "has been used" in second.get(server.printed_link).text
    assert second.get("/api/sessions").status_code == 401


def test_the_login_form_takes_the_access_token(server):
    browser = browser_of(server)
    assert browser.get("/", headers={"Accept": "text/html"}).url.path == "/login"
    assert browser.post("/login", data={"token": "wröng"}).status_code == 401
    assert browser.get("/api/sessions").status_code == 401

    browser.post("/login", data={"token": f" {server.token}\n"})

    assert browser.get("/api/sessions").status_code == 200


def test_a_sign_in_outlasts_a_restart_but_not_a_new_token(server):
    browser = signed_in(server)
    server.kill()
    server.start()
    assert browser.get("/api/sessions").status_code == 200

    server.stop()
    server.token = "another-token-of-full-length"
    server.start()
    assert browser.get("/api/sessions").status_code == 401


def test_sign_out_closes_the_sockets_of_that_browser_alone(server):
    leaving, staying = signed_in(server), signed_in(server)
    with tab_of(server, leaving) as closed, tab_of(server, staying) as open:
        leaving.post("/api/sign-out").raise_for_status()

        with pytest.raises(ConnectionClosed) as closing:
            closed.receive()
        open.send("ping")
        open.wait_for("pong")

    assert closing.value.rcvd.code == 4401
    assert leaving.get("/api/sessions").status_code == 401


def test_a_generated_token_is_kept_in_a_private_file(stopped_server):
    server = stopped_server
    server.token = None
    server.data.mkdir(mode=0o755)
    server.start()
    token = (server.data / "token").read_text()
    server.stop()
    server.start()

    assert (server.data / "token").read_text() == token
    assert stat.S_IMODE((server.data / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert server.api.get("/api/sessions").status_code == 200


def test_no_secret_is_in_an_argv_a_log_or_a_terminals_environment(server):
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write(f"export TERMYARD_TOKEN={server.token}\n")
    install_recorder(server)
    browser = signed_in(server)
    id = server.open("claude")["id"]
    launch = recorded_launch(server, id)
    server.hook(id, {"state": "done"})

    processes = [psutil.Process(server.process.pid), server.host, *server.host.children(recursive=True)]
    exposed = [launch, server.host.environ(), server.output, (server.data / "host.log").read_text()]
    exposed += [process.cmdline() for process in processes]
    for secret in (server.token, server.contact(id)["token"], *browser.cookies.values()):
        assert secret not in repr(exposed)
    assert stat.S_IMODE((server.data / "sessions" / id / "session.json").stat().st_mode) == 0o600
