"""Starting, stopping and calling the server from the command line."""

import json
import socket
import sqlite3
from contextlib import closing

import psutil
import pytest

from termyard.store.schema import MIGRATIONS
from tests.support.server import is_alive
from tests.support.sign_in import signed_in
from tests.support.wait import wait_until


def assert_refused(result, code, words):
    assert result.returncode == code, result.stderr
    assert words in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        (["--port", "70000"], {}, "port"),
        ([], {"TERMYARD_PORT": "high"}, "port"),
        ([], {"TERMYARD_TOKEN": "short"}, "20 characters"),
        ([], {"TERMYARD_TOKEN": "é" * 20}, "plain ASCII"),
        (["--config", "x" * 5000], {}, "too long"),
        (["--host", "0.0.0.0"], {}, "--allow-http"),
        (["--config", "missing.toml"], {}, "missing.toml"),
        (["--data-dir", "/dev/null/data"], {}, "cannot be the data folder"),
        (["--colour"], {}, "--colour"),
    ],
)
def test_bad_usage_exits_with_2(stopped_server, args, env, words):
    assert_refused(stopped_server.run("serve", *args, env=env), 2, words)


def test_a_second_server_on_one_data_folder_is_refused(server):
    assert_refused(server.run("serve", "--port", "0"), 1, "already running on the data folder")
    assert server.run("ctl", "session.list").returncode == 0


def test_a_port_in_use_is_refused(stopped_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(stopped_server.run("serve", "--port", str(port)), 1, f"Port {port} is already in use")


def test_the_database_is_migrated_and_in_wal_mode(server):
    with closing(sqlite3.connect(server.data / "termyard.db")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert database.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
def test_a_database_from_a_newer_version_is_refused_untouched(stopped_server, journal_mode):
    stopped_server.data.mkdir()
    path = stopped_server.data / "termyard.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA journal_mode = {journal_mode}; PRAGMA user_version = 999; CREATE TABLE t (c);")
    before = path.read_bytes()

    assert_refused(stopped_server.run("serve", "--port", "0"), 1, "newer Termyard")
    assert path.read_bytes() == before


@pytest.mark.cold_start
def test_stop_leaves_terminals_running_and_stop_all_ends_them(server):
    shell, host = psutil.Process(server.open_shell()["pid"]), server.host

    assert server.run("stop").returncode == 0
    assert server.process.wait(20) == 0
    assert is_alive(shell)

    assert server.run("stop", "--all").returncode == 0
    assert not is_alive(shell)
    wait_until(lambda: not is_alive(host))


def test_link_prints_a_link_that_signs_in(server):
    output = server.run("link").stdout
    assert "█" in output
    assert signed_in(server, output.split()[-1]).is_signed_in()


def test_open_hands_the_browser_a_link_without_putting_it_in_argv(stopped_server):
    server = stopped_server
    server.env["BROWSER"] = str(server.install("browser", '#!/bin/sh\necho "$1" > ~/draft; mv ~/draft ~/opened\n'))
    server.start("--open")
    wait_until((server.home / "opened").exists)

    assert (server.home / "opened").read_text().strip() == (server.data / "open.html").as_uri()
    link = (server.data / "open.html").read_text().partition("url=")[2].partition('"')[0]
    assert signed_in(server, link).is_signed_in()


def test_ctl_calls_operations_and_exits_with_1_on_failure(server):
    id = json.loads(server.run("ctl", "session.open", '{"agent": "shell", "cwd": "~"}').stdout)["id"]
    server.wait_for_text(id, "$")

    screen = server.run("ctl", "session.screen", json.dumps({"id": id, "scrollback": True}))
    failure = server.run("ctl", "session.get", '{"id": "nope"}')

    assert json.loads(screen.stdout) == {"text": "$"}
    assert (failure.returncode, json.loads(failure.stdout)["error"]["code"]) == (1, "not_found")
    assert_refused(server.run("ctl", "session.get", "{"), 2, "not valid JSON")


def test_ctl_in_a_terminal_acts_as_its_session(server):
    id = server.open_shell()["id"]
    server.type(id, '"$TERMYARD_CTL" self.get; "$TERMYARD_CTL" session.list\r')
    server.wait_for_text(id, f'"session": "{id}"')
    server.wait_for_text(id, '"code": "forbidden"')


def test_commands_say_when_no_server_runs(stopped_server):
    assert_refused(stopped_server.run("link"), 1, "No server is running")
    assert "No server is running" in stopped_server.run("stop", "--all").stdout
