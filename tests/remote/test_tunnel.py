"""The page through a real SSH tunnel, whose local port is not the server's."""

import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, open_shell
from tests.support.daemons import Sshd, free_port, is_listening
from tests.support.wait import wait_until


@pytest.fixture
def tunnel_port(stopped_server, tmp_path):
    port, stopped_server.port = free_port(), free_port()
    with closing(Sshd(tmp_path / "sshd", stopped_server.env).start()) as sshd:
        forward = f"{port}:127.0.0.1:{stopped_server.port}"
        with subprocess.Popen(["ssh", "-F", sshd.client_config, "-C", "-N", "-L", forward, "box"]) as ssh:
            try:
                wait_until(lambda: is_listening(port), explain=sshd.log.read_text)
                yield port
            finally:
                ssh.terminate()


def test_another_port_is_refused_and_the_error_names_the_flag_that_allows_it(stopped_server, tunnel_port, tabs):
    server, page = stopped_server.start(), tabs.blank()
    page.goto(f"http://localhost:{tunnel_port}/")
    expect(page.get_by_role("main")).to_contain_text("--public-url")
    server.stop()

    server.start("--public-url", f"http://localhost:{tunnel_port}")
    page.goto(server.printed_link)
    node = Node(page, open_shell(server))
    node.run("echo $((6 * 7))")

    node.shows_line("42")
    assert page.url == f"http://localhost:{tunnel_port}/"
