"""The limit on open files: a low soft one is raised, and a low hard one is explained."""

import re
import resource
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest
import trustme

from termyard.host.open_files import SPARE, max_terminals
from tests.support.fakes import install_script
from tests.support.server import is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until

HARD = 128
HEALTH_CHECK = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n\r\n"


def start(server, soft, hard=None, flags=()):
    install_script(server, "light", "exec cat\n")
    server.configure("[agents.light]")
    limits = (soft, hard or resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    return server.start(*flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))


def kill_host(server):
    (host := server.host).kill()
    wait_until(lambda: not is_alive(host) and "terminals.replaced" in server.notices())


def assert_takes_keys(server, id, word):
    server.type(id, f"{word}\r")
    server.wait_for_text(id, f"{word}\n{word}")


def assert_new_shell_has_limit(server, limit):
    id = server.open_shell()["id"]
    server.type(id, "echo limit $(ulimit -Sn).\r")
    server.wait_for_text(id, f"limit {limit}.")


def connect(stack, server, count):
    return [stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 20)) for _ in range(count)]


def test_server_and_host_go_past_the_soft_limit_of_macos_and_programs_keep_it(stopped_server, installation):
    server = start(stopped_server, 256)
    ids = [server.open("light")["id"] for _ in range(270)]
    with ExitStack() as stack:
        for connection in connect(stack, server, 300):
            connection.sendall(HEALTH_CHECK % server.port)
            assert connection.recv(12) == b"HTTP/1.1 200"
    assert min(psutil.Process(server.process.pid).num_fds(), server.host.num_fds()) > 270
    assert_new_shell_has_limit(server, 256)

    server.stop()
    with (installation / "host" / "service.py").open("a") as source:
        source.write("# An upgrade.\n")
    assert_new_shell_has_limit(start(server, 256), 256)

    kill_host(server)
    assert_new_shell_has_limit(server, 256)
    for id in ids:
        assert_takes_keys(server, id, "hello")


def test_at_the_hard_limit_a_launch_is_refused_and_the_terminals_survive_their_host(stopped_server):
    server = start(stopped_server, HARD, HARD)
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda _: server.api.post("/api/sessions", json={"agent": "light", "cwd": "~"}), range(40))
        )
    ids = [reply.json()["id"] for reply in replies if reply.is_success]

    assert len(ids) == len(server.nodes()) == max_terminals(HARD)
    assert re.search(rf"limit of {HARD} open files.*ulimit -Hn", server.refusal("light", status=409))
    server.api.post(f"/api/sessions/{ids[0]}/restart").raise_for_status()
    server.stop()
    kill_host(start(server, HARD, HARD))
    for id in ids:
        assert_takes_keys(server, id, "hello")
    server.api.delete(f"/api/sessions/{ids[0]}").raise_for_status()
    wait_until(lambda: server.api.post("/api/sessions", json={"agent": "light", "cwd": "~"}).is_success)


def test_at_the_hard_limit_new_connections_are_told_why_and_open_tabs_keep_working(stopped_server):
    server = start(stopped_server, HARD, HARD)
    id = server.open_shell()["id"]
    server.api.get("/healthz", headers={"Connection": "close"})  # Its connection would time out, and make room.
    with Tab(server) as tab:
        tab.attach(id)
        with ExitStack() as stack:
            connect(stack, server, 2 * HARD)
            (notice,) = tab.wait_for("notices")["notices"]
            assert f"limit of {HARD} open files" in notice["message"]
            refused = httpx.get(f"{server.url}/healthz", trust_env=False)
            assert (refused.status_code, refused.json()["error"]["code"]) == (503, "too_many_files")

            server.host.kill()
            tab.wait_for("reset", channel=1)
            tab.type(b"echo $((6 * 7))\r")
            tab.wait_for_output(b"42")
            assert any("problem connections" in line for line in server.doctor())
        tab.wait_for("notices", lambda message: all(each["topic"] != "connections" for each in message["notices"]))
    assert httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 200


def test_refused_connections_leave_the_spare_files_free(stopped_server):
    server = start(stopped_server, HARD, HARD)
    with ExitStack() as stack:
        *_, last = connect(stack, server, 2 * HARD)
        assert last.recv(12) == b"HTTP/1.1 503"
        assert psutil.Process(server.process.pid).num_fds() <= HARD - SPARE + 8


def test_the_refusal_also_comes_over_tls(stopped_server, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "tls.pem")
    authority.configure_trust(context)
    server = start(stopped_server, HARD, HARD, ("--tls-cert", pem, "--tls-key", pem))
    with ExitStack() as stack:
        for _ in range(HARD):
            connection = stack.enter_context(
                context.wrap_socket(*connect(stack, server, 1), server_hostname="127.0.0.1")
            )
            connection.sendall(HEALTH_CHECK % server.port)
            if b" 200 " not in (reply := connection.recv(4096)):
                break
    assert b"too_many_files" in reply


@pytest.mark.cold_start
def test_a_server_with_too_low_a_limit_for_the_terminals_it_finds_still_reaches_them(stopped_server):
    server = start(stopped_server, 1024)
    ids = [server.open("light")["id"] for _ in range(HARD + 10)]
    server.stop()

    start(server, HARD, HARD)

    assert f"limit of {HARD} open files" in server.notices()["terminals.copies"]["message"]
    for id in ids:
        assert_takes_keys(server, id, "hello")
    server.api.post("/api/canvas/close", json={"ids": ids[max_terminals(HARD) :]}).raise_for_status()
    wait_until(lambda: not server.notices())


def test_doctor_warns_of_a_hard_limit_that_is_too_low(stopped_server):
    def warnings(hard):
        argv = ["prlimit", f"--nofile=256:{hard}", stopped_server.command, "doctor"]
        lines = subprocess.run(argv, env=stopped_server.env, capture_output=True, text=True).stdout.splitlines()
        return [line for line in lines if "open files" in line]

    assert re.match(r"warning .* only 156 terminals.*ulimit -Hn", *warnings(256))
    assert warnings(1024) == []


def test_a_host_with_a_lower_limit_than_its_server_refuses_a_launch_too(stopped_server):
    start(stopped_server, HARD, HARD).open("light")
    stopped_server.stop()
    server = start(stopped_server, 1024)
    for _ in range(max_terminals(HARD) - 1):
        server.open("light")
    assert f"limit of {HARD} open files" in server.refusal("light", status=409)
