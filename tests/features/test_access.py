"""Signing in, devices and the access token."""

import json
import stat

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.fakes import install_recorder, recorded_launch
from tests.support.sign_in import SECRET_HEADER, Browser, add_cookie_sign_in, expire_sign_ins, signed_in
from tests.support.tab import Tab

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile/15E148 Safari/604.1"


def test_the_printed_link_signs_in_once(server):
    first, second = Browser(server), Browser(server)

    second.get(server.printed_link)  # As a chat program does, to show a preview.
    first.open_link(server.printed_link)

    assert (first.is_signed_in(), list(first.cookies)) == (True, [])
    assert "has been used" in second.open_link(server.printed_link).text
    assert second.refusal() == "unauthorized"


def test_the_login_form_takes_the_access_token(server):
    browser = Browser(server)
    assert browser.submit(token="wröng").status_code == 401
    assert browser.refusal() == "unauthorized"

    browser.submit(token=f" {server.token}\n")

    assert browser.is_signed_in()


def test_a_sign_in_survives_a_restart_and_its_error_says_whether_it_expired_or_was_revoked(server):
    expired = signed_in(server)
    server.stop()
    expire_sign_ins(server)
    browser = signed_in(server)
    server.kill()
    server.start()
    assert browser.is_signed_in()

    server.stop()
    server.token = "another-token-of-full-length"
    server.start()
    assert (expired.refusal(), browser.refusal()) == ("unauthorized", "signed_out")


def test_an_old_cookie_grants_no_access_and_is_listed_until_its_browser_signs_in_again(server):
    name, cookie = add_cookie_sign_in(server)
    browser = Browser(server, cookies={name: cookie}, headers={SECRET_HEADER: cookie})
    assert (browser.refusal(), browser.submit().status_code) == ("unauthorized", 401)
    assert "must sign in again" in server.run("devices", env={"COLUMNS": "200"}).stdout

    browser.submit(token=server.token)

    devices = browser.get("/api/devices").json()["devices"]
    assert [(each["is_caller"], each["must_sign_in"]) for each in devices] == [(True, False)]


def test_sign_out_closes_the_sockets_of_that_browser_alone(server):
    leaving, staying = signed_in(server), signed_in(server)
    with leaving.open_tab() as closed, staying.open_tab() as open:
        leaving.post("/api/sign-out").raise_for_status()

        with pytest.raises(ConnectionClosed) as closing:
            closed.receive()
        open.send("ping")
        open.wait_for("pong")

    assert closing.value.rcvd.code == 4401
    assert leaving.refusal() == "signed_out"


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


@pytest.mark.cold_start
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
    for secret in (server.token, server.session_file(id)["token"], browser.secret):
        assert secret not in repr(exposed)
    assert stat.S_IMODE((server.data / "sessions" / id / "session.json").stat().st_mode) == 0o600


def devices_of(server):
    return json.loads(server.run("devices", "--json").stdout)["devices"]


def test_a_revoked_device_loses_its_socket_and_stays_out_after_a_crash(server):
    laptop, phone = signed_in(server), signed_in(server, headers={"User-Agent": IPHONE})
    with phone.open_tab() as tab:
        _, listed = devices_of(server)
        assert (listed["name"], listed["is_connected"]) == ("Mobile Safari on iOS", True)

        table = server.run("devices", "--revoke", listed["id"].upper()).stdout

        with pytest.raises(ConnectionClosed, match="4401"):
            tab.receive()
    assert ("Unknown browser" in table, "iOS" in table) == (True, False)
    assert "no signed-in device" in server.run("devices", "--revoke", listed["id"]).stderr
    server.kill()
    server.start()
    assert (phone.refusal(), laptop.refusal()) == ("signed_out", None)


def test_rotating_the_token_revokes_its_sign_ins_and_links_but_ends_no_session(stopped_server):
    stopped_server.token = None
    server = stopped_server.start()
    browser, link, id = signed_in(server), server.sign_in_link(), server.open_shell()["id"]
    with Tab(server) as script:
        token = server.run("token", "--rotate").stdout.strip()
        with pytest.raises(ConnectionClosed, match="4401"):
            script.wait_for("pong")

    assert (server.api.get("/api/sessions").status_code, browser.refusal()) == (401, "signed_out")
    assert Browser(server).open_link(link).status_code == 401
    assert server.run("token").stdout.strip() == token
    server.api.headers["Authorization"] = f"Bearer {token}"
    server.hook(id, {"state": "done"})
    server.wait_for_state(id, "done")


def test_a_token_from_the_environment_is_neither_printed_nor_rotated(server):
    for flags in ((), ("--rotate",)):
        result = server.run("token", *flags)
        assert (result.returncode, result.stdout, "TERMYARD_TOKEN" in result.stderr) == (1, "", True)


def test_a_checkout_with_an_outdated_page_starts_and_says_how_to_build_it(stopped_server, installation):
    (static := installation / "static").unlink()
    (static / "dist").mkdir(parents=True)
    (static / "early.js").touch()
    (static / "dist" / "manifest.json").write_text('{"web/main.tsx": {}, "web/plain.css": {}}')
    response = stopped_server.start().api.get("/login")
    assert (response.status_code, "make run" in response.text) == (503, True)
