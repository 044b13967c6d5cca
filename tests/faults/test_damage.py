"""The running product with a damaged row or file, or with its data folder deleted."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, suppress

import psutil
import pytest

from tests.e2e.driver import add_note
from tests.support.agent import Agent
from tests.support.fake_claude import FakeClaude
from tests.support.server import is_alive
from tests.support.sign_in import signed_in
from tests.support.wait import wait_until


def change_database(server, *statements):
    with closing(sqlite3.connect(server.data / "termyard.db")) as database:
        database.executescript(";".join(statements))


def assert_takes_keys(server, shell):
    assert server.session(shell["id"])["pid"] == shell["pid"]
    server.type(shell["id"], "clear; echo $((6 * 7))\r")
    server.wait_for_text(shell["id"], "42")


def has_line(lines, *words):
    return any(all(word in line for word in words) for line in lines)


def test_a_bad_row_in_every_table_is_named_and_the_rest_works(server):
    shell, note = server.open_shell(), add_note(server, "kept")
    server.stop()
    with closing(sqlite3.connect(server.data / "termyard.db")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%document%'")]
    tables.remove("machines")  # Only a hub reads it.
    change_database(server, *(f"INSERT INTO {table} VALUES ('bad', '[')" for table in tables))
    assert has_line(server.doctor(), "problem database", f"{len(tables)} saved items", "'bad' in")

    server.start()

    assert_takes_keys(server, shell)
    assert server.nodes().keys() == {shell["id"], note}
    assert f"{len(tables)} saved items" in server.notices()["database.rows"]["message"]
    assert len(list(server.data.glob("damaged/rows/*"))) == len(tables)
    lines = server.doctor()
    assert (has_line(lines, "problem"), has_line(lines, "damaged items", "closed_nodes-bad")) == (False, True)


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("sessions", "cols", "0"),
        ("sessions", "tracked.started_at", "'2026-01-01T00:00:00'"),
        ("devices", "signed_in_at", "'2026-01-01T00:00:00'"),
        ("clock", "total", "1e30"),
    ],
)
def test_a_row_with_an_impossible_value_is_set_aside(server, table, field, value):
    shell = server.open_shell()
    signed_in(server)
    server.stop()
    change_database(server, f"UPDATE {table} SET document = json_set(document, '$.{field}', {value})")
    assert f"in {table}" in server.start().notices()["database.rows"]["message"]
    assert_takes_keys(server, shell)


def test_a_session_whose_row_and_project_are_unreadable_keeps_its_place(server):
    project = server.api.post("/api/projects", json={"folder": str(server.bin)}).json()["id"]
    bad, good = (server.open_shell(project=project, title=title) for title in ("Bad", "Good"))
    server.api.patch(f"/api/canvas/nodes/{bad['id']}", json={"x": 7000}).raise_for_status()
    server.stop()
    change_database(
        server,
        "UPDATE projects SET document = '{}'",
        f"UPDATE sessions SET document = json_set(document, '$.cols', 'wide') WHERE id = '{bad['id']}'",
    )

    server.start()

    for shell in (bad, good):
        assert_takes_keys(server, shell)
        assert server.nodes()[shell["id"]]["project"] == server.session(shell["id"])["project"] == "home"
    assert (server.session(bad["id"])["title"], server.nodes()[bad["id"]]["x"]) == ("Bad", 7000)


def test_a_restored_backup_gives_no_access_back_and_sends_no_follow_up_again(server):
    agent, note = FakeClaude.open(server), add_note(server, "kept")
    agent.fire("UserPromptSubmit")
    agent.wait_for_state("working")
    follow_ups = f"/api/sessions/{agent.id}/follow-ups"
    server.api.post(follow_ups, json={"text": "Delete it all"}).raise_for_status()
    stolen, own = signed_in(server), signed_in(server)
    link = server.link_nodes(agent.id, note, may_write=True)
    server.stop()
    server.start().api.delete(f"/api/links/{link['id']}").raise_for_status()
    device = server.api.get("/api/devices").json()["devices"]
    server.api.delete(f"/api/devices/{min(device, key=lambda each: each['signed_in_at'])['id']}").raise_for_status()
    later = server.open_shell()
    server.kill()
    os.truncate(server.data / "termyard.db", 0)
    assert has_line(server.doctor(), "problem database", "it is empty", "restores the backup")

    server.start()

    assert_takes_keys(server, later)
    assert (server.nodes()[note]["text"], stolen.is_signed_in(), own.is_signed_in()) == ("kept", False, True)
    assert server.api.get("/api/links").json()["links"] == []
    assert [queue["held"] for queue in server.api.get("/api/follow-ups").json()["queues"]] == ["restarted"]
    assert has_line(server.doctor(), "warning database", "restored the backup")


def test_a_request_for_consent_is_not_asked_again_after_a_restore(server):
    agent = Agent(server, FakeClaude.open(server).id)
    consent = agent.ask("session.open", agent="claude", cwd=".", permission_mode="bypass")
    server.stop()
    os.truncate(server.data / "termyard.db", 0)
    server.start()
    assert agent.answer(consent, "allow").is_client_error
    assert list(server.nodes()) == [agent.id]


@pytest.mark.parametrize("content", [b"", bytes(64), b"\xff{" * 40], ids=["empty", "zeros", "noise"])
def test_with_every_file_damaged_a_running_terminal_is_still_in_reach(stopped_server, content):
    server = stopped_server
    server.token = None
    shell = server.start().open_shell()
    server.stop()
    (server.data / "accounts").mkdir(exist_ok=True)
    files = [file for file in server.data.rglob("*") if file.is_file() and file.suffix not in (".lock", ".log")]
    for file in (*files, server.data / "accounts/accounts.json"):
        file.write_bytes(content)
    lines = server.doctor()
    assert all(has_line(lines, f"problem {name}") for name in ("database", "token", "accounts")), lines

    server.start()

    assert_takes_keys(server, shell)
    assert server.notices().keys() == {"database.restored", "sessions", "token", "accounts"}
    assert server.open_shell()
    assert server.run("link").returncode == 0


def test_with_a_damaged_list_of_accounts_no_account_is_guessed_and_the_list_is_not_overwritten(stopped_server):
    server = stopped_server
    (file := server.data / "accounts/accounts.json").parent.mkdir(parents=True)
    file.write_text('{"accounts": [')
    assert FakeClaude.open(server.start(), account="default")
    assert "accounts.json" in server.refusal("claude", 409)
    assert server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).status_code == 409
    assert file.read_text() == '{"accounts": ['


def test_a_deleted_data_folder_is_written_again(stopped_server):
    server = stopped_server
    server.token, server.may_fork = None, False
    agent, shell, note = FakeClaude.open(server.start()), server.open_shell(), add_note(server, "before")
    browser, token = signed_in(server), (server.data / "token").read_text()

    shutil.rmtree(server.data)
    server.api.put(f"/api/canvas/nodes/{note}/text", json={"text": "after"}).raise_for_status()

    wait_until(lambda: "data folder.deleted" in server.notices())
    assert list(server.notices()) == ["data folder.deleted"]
    assert len(json.loads(server.run("ctl", "session.list").stdout)["sessions"]) == 2
    assert server.data.stat().st_mode & 0o777 == 0o700
    agent.fire("UserPromptSubmit")
    agent.wait_for_state("working")
    wait_until(lambda: (server.data / "screens" / shell["id"]).exists())
    server.kill()
    server.start()
    assert_takes_keys(server, shell)
    assert (server.nodes()[note]["text"], browser.is_signed_in(), server.notices()) == ("after", True, {})
    assert (server.data / "token").read_text() == token


@pytest.mark.cold_start
@pytest.mark.parametrize("name", ["data", "my data"])
def test_stop_all_finds_everything_and_no_second_server_starts_when_the_folder_has_just_gone(stopped_server, name):
    server = stopped_server
    server.data = server.root / name
    shell, host = psutil.Process(server.start().open_shell()["pid"]), server.host
    (process := psutil.Process(server.process.pid)).suspend()  # So that it can't have noticed.
    try:
        shutil.rmtree(server.data)
        assert "already running" in server.run("serve", "--port", "0").stderr
        assert has_line(server.doctor(), "problem server", "lost its files")
        shutil.rmtree(server.data)
        stopped = server.run("stop", "--all")
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()

    assert (stopped.returncode, server.process.wait(20)) == (0, 0), stopped.stderr
    wait_until(lambda: not (is_alive(shell) or is_alive(host)))


def test_a_token_that_is_deleted_by_itself_is_not_written_again(stopped_server):
    server = stopped_server
    server.token = None
    token = (server.start().data / "token").read_text()
    for name in ("token", "server.sock"):
        (server.data / name).unlink()
    wait_until(lambda: server.run("ctl", "session.list").returncode == 0)
    server.stop()
    assert (server.start().data / "token").read_text() != token
