"""Sessions that the database has lost come back on the canvas."""

import os
import shutil

import pytest

from tests.support.fake_claude import FakeClaude
from tests.support.wait import wait_until

pytestmark = pytest.mark.slow


def lose_database(server):
    for file in server.data.glob("termyard.db*"):
        file.unlink()
    shutil.rmtree(server.data / "backups", ignore_errors=True)


def test_an_agent_comes_back_as_itself_with_its_hooks(server):
    agent = FakeClaude.open(server, title="Mine")
    agent.turn()
    before = agent.wait_for_state("done")
    closed = server.open_shell()["id"]
    server.api.delete(f"/api/sessions/{closed}").raise_for_status()
    server.stop()
    lose_database(server)

    server.start()

    kept = ("title", "agent", "pid", "cwd", "conversation_id")
    assert [server.session(agent.id)[name] for name in kept] == [before[name] for name in kept]
    assert server.session(agent.id)["permission_mode_in_doubt"]
    assert list(server.nodes()) == [agent.id]
    agent.fire("UserPromptSubmit")
    assert agent.wait_for_state("working")["status"]["source"] == "hook"
    notice = server.notices()["sessions"]
    server.api.delete(f"/api/notices/{notice['id']}").raise_for_status()
    server.stop()
    assert (server.start().notices(), list(server.nodes())) == ({}, [agent.id])


def test_after_a_reboot_a_session_comes_back_with_its_screen_and_can_be_resumed(server):
    id = server.open_shell(title="Mine")["id"]
    server.type(id, "echo $((6 * 7))\r")
    server.wait_for_text(id, "42")
    server.run("stop", "--all")
    lose_database(server)

    server.start()

    assert (server.session(id)["title"], server.session(id)["stall"]) == ("Mine", "lost")
    assert "42" in server.screen(id)
    server.api.post("/api/resume-all").raise_for_status()
    wait_until(lambda: server.session(id)["pid"])


def test_a_session_that_is_closed_in_an_older_database_is_open_if_its_terminal_runs(server):
    id = server.open_shell()["id"]
    server.api.delete(f"/api/sessions/{id}").raise_for_status()
    server.stop()
    older = (server.data / "termyard.db").read_bytes()
    server.start().api.post(f"/api/canvas/closed/{id}/reopen").raise_for_status()
    pid = server.session(id)["pid"]
    server.stop()
    (server.data / "termyard.db").write_bytes(older)

    server.start()

    assert server.session(id)["pid"] == pid
    assert server.api.get("/api/canvas/closed").json()["closed"] == []


def test_a_screen_of_no_session_is_deleted_after_a_month(server):
    closed = server.open_shell()["id"]
    server.api.delete(f"/api/sessions/{closed}").raise_for_status()
    server.stop()
    screens = server.data / "screens"
    for name in ("old", "recent"):
        (screens / name).touch()
    for name in ("old", closed):
        os.utime(screens / name, (0, 0))
    server.start()
    assert {each.name for each in screens.iterdir()} == {"recent", closed}
