"""Sessions through the API: launching, hooks, prompts, restarts, uploads and closing."""

import json
import os
import shlex
import sqlite3
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import install_recorder, install_script, recorded_launch, run_python
from tests.support.tab import Tab
from tests.support.wait import wait_until


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


def test_a_shell_runs_in_the_chosen_folder_at_the_chosen_size(server):
    (folder := server.home / "café au lait").mkdir()
    typed = unicodedata.normalize("NFD", "~/Café au Lait/")
    session = server.open_shell(cwd=typed, cols=71, rows=13, title=" Mine ")

    server.type(session["id"], 'echo "$$ $PWD $(stty size)" | tail -c 40\r')

    server.wait_for_text(session["id"], "café au lait 13 71")
    assert (session["cwd"], session["title"], session["machine"]) == (str(folder), "Mine", "local")
    assert session["id"] in [each["id"] for each in server.api.get("/api/sessions").json()["sessions"]]


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ('{"agent": "shell", ', "bad_json", "not valid JSON"),
        ("[]", "bad_json", "JSON object"),
        ("[" * 100_000, "bad_json", "not valid JSON"),
        ('{"agent": "shell"}', "invalid", "`cwd` is missing"),
        ('{"agent": "shell", "cwd": "~", "colums": 80}', "invalid", "colums"),
        ('{"agent": "shell", "cwd": "~", "cols": 100000}', "invalid", "cols"),
        ('{"agent": "shell", "cwd": "a\\u0000b"}', "invalid", "NUL"),
        ('{"agent": "clod", "cwd": "~"}', "unknown_agent", "no agent 'clod'"),
        ('{"agent": "shell", "cwd": "/no/such/folder"}', "bad_folder", "/no/such/folder does not exist"),
        ('{"agent": "shell", "cwd": "~nobody-here/x"}', "bad_folder", "does not exist"),
        ('{"agent": "shell", "cwd": "~/.bash_profile"}', "bad_folder", "is a file"),
        ('{"agent": "shell", "cwd": "~", "permission_mode": "plan"}', "bad_choice", "no permission mode 'plan'"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_launch_is_refused_in_plain_words_and_leaves_nothing(server, body, code, words):
    before = server.api.get("/api/sessions").json()
    response = server.api.post("/api/sessions", content=body)

    assert (response.status_code, response.json()["error"]["code"]) == (422, code)
    assert words in response.json()["error"]["message"]
    assert server.api.get("/api/sessions").json() == before


def test_a_missing_or_broken_executable_is_refused(stopped_server):
    server = stopped_server.start()

    def refusal():
        response = server.api.post("/api/sessions", json={"agent": "claude", "cwd": "~"})
        assert response.status_code == 422
        return response.json()["error"]

    missing = refusal()
    assert missing["code"] == "agent_missing"
    assert "npm install" in missing["message"]
    assert str(server.bin) in missing["message"]

    server.install("claude", "#!/no/such/interpreter\n")
    assert refusal()["code"] == "spawn_failed"
    assert server.api.get("/api/sessions").json() == {"sessions": []}
    assert list((server.data / "sessions").iterdir()) == []


def test_an_unknown_session_or_route_is_not_found(server):
    for path in ("/api/sessions/nope", "/api/sessions/nope/screen", "/api/nope"):
        response = server.api.get(path)
        assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")


def test_a_body_past_the_limit_is_refused(server):
    id = server.open("shell")["id"]
    announced = server.api.post(f"/hooks/{id}", content=b" " * 9 * 2**20)
    streamed = server.api.post(f"/hooks/{id}", content=(b" " * 2**20 for _ in range(9)))
    assert announced.status_code == streamed.status_code == 413
    assert "8 MiB" in streamed.json()["error"]["message"]


def test_an_upload_that_is_cut_short_leaves_no_file(server):
    def stored_files():
        return list((server.data / "uploads").glob("*/*/*"))

    def half_a_file():
        yield b"the first half"
        wait_until(lambda: any(path.name == "cut" for path in stored_files()))
        raise ConnectionAbortedError

    id = server.open("shell")["id"]
    with pytest.raises((ConnectionAbortedError, httpx.TransportError)):
        server.api.post(f"/api/sessions/{id}/uploads?name=cut", content=half_a_file())
    wait_until(lambda: not any(path.name == "cut" for path in stored_files()))


def test_every_tab_is_told_of_a_session_from_its_start_to_its_end(server):
    with Tab(server) as first, Tab(server) as second:
        id = server.open("shell")["id"]
        server.api.patch(f"/api/sessions/{id}", json={"title": "Renamed"}).raise_for_status()
        server.hook(id, {"state": "blocked", "message": "May I?"})
        moved = server.api.patch(f"/api/canvas/nodes/{id}", json={"x": 5, "y": -7}).raise_for_status().json()
        assert server.api.delete(f"/api/sessions/{id}").status_code == 204

        for tab in (first, second):
            blocked = tab.wait_for("session", lambda message: message["session"]["status"]["request"])["session"]
            assert (blocked["title"], blocked["status"]["request"]["summary"]) == ("Renamed", "May I?")
            tab.wait_for("node", node=moved)
            tab.wait_for("removed", session=id)


def test_seeing_a_session_clears_its_unread_mark(server):
    id = server.open("shell")["id"]
    server.hook(id, {"state": "done"})
    assert server.session(id)["status"]["unread"]
    server.api.post(f"/api/sessions/{id}/seen")
    assert not server.session(id)["status"]["unread"]


def test_a_bad_hook_is_refused_and_changes_nothing(server):
    id = server.open("shell")["id"]
    for payload in ({"state": "asleep"}, {"state": "exited"}, {"hook_event_name": "Stop"}):
        response = server.api.post(f"/hooks/{id}", json=payload)
        assert (response.status_code, "state" in response.json()["error"]["message"]) == (422, True)
    assert server.session(id)["status"]["state"] == "unknown"


def test_a_native_hook_may_name_its_event_in_the_query(server):
    install_recorder(server)
    id = server.open("claude")["id"]
    server.api.post(f"/hooks/{id}?event=UserPromptSubmit", json={"session_id": "abc"}).raise_for_status()
    assert (server.session(id)["status"]["state"], server.session(id)["conversation_id"]) == ("working", "abc")


def test_any_program_can_report_through_its_terminal(server):
    id = server.open_shell()["id"]
    server.type(id, r"printf '\e]7501;state=blocked:kind=question:msg=V2hpY2g/\e\\'" + "\r")
    status = server.wait_for_state(id, "waiting")["status"]
    assert (status["source"], status["request"]["summary"]) == ("osc7501", "Which?")


def test_a_shell_is_busy_only_while_it_runs_something(server):
    id = server.open_shell()["id"]

    def activity():
        return server.api.get(f"/api/sessions/{id}/activity").json()

    assert not activity()["busy"]
    server.type(id, "sleep 600\r")
    wait_until(lambda: activity() == {"busy": True, "reason": "It is running sleep."})


def test_a_prompt_is_pasted_whole_and_cannot_end_its_own_paste(server):
    program = r"""
import os, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004hready")
keys = b""
while not keys.endswith(b"\r"):
    keys += os.read(0, 100)
print(keys, flush=True)
os.read(0, 1)
"""
    id = run_python(server, program)
    server.wait_for_text(id, "ready")
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "one\r\ntwo\x1b[201~\x03"}).raise_for_status()
    server.wait_for_text(id, r"b'\x1b[200~one\ntwo[201~\x1b[201~\r'")


# This agent reports that it is idle, and drops what is typed in the next second.
SLOW_STARTER = r"""
printf '\e]7501;state=idle\a'; read -rst 1
echo up; while :; do read -r line && echo "<$line>"; done
"""


def test_a_prompt_waits_for_an_agent_that_is_idle_before_it_has_drawn_anything(server):
    install_script(server, "openclaude", SLOW_STARTER)
    id = server.open("openclaude")["id"]
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "early"}).raise_for_status()
    server.wait_for_text(id, "<early>")


def test_a_prompt_that_is_sent_during_a_restart_waits_for_the_new_process(server):
    outlast_the_hang_up = "trap 'touch ~/hung-up; exec sleep 60' HUP"
    install_script(server, "openclaude", outlast_the_hang_up + SLOW_STARTER)
    id = server.open("openclaude")["id"]
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "before"}).raise_for_status()
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(server.api.post, f"/api/sessions/{id}/restart")
        wait_until((server.home / "hung-up").exists)
        server.api.post(f"/api/sessions/{id}/prompt", json={"text": "during"}).raise_for_status()
    restart.result().raise_for_status()
    server.wait_for_text(id, "<during>")


def test_an_agent_that_gives_no_status_is_waited_for_only_once(server):
    install_script(server, "openclaude", 'echo up; read -r; while sleep 0.2; do date +%N; done & sed -u "s/.*/<&>/"')
    id = server.open("openclaude")["id"]
    for text in ("first", "second"):  # The screen never stands still after the first.
        server.api.post(f"/api/sessions/{id}/prompt", json={"text": text}, timeout=20).raise_for_status()
    server.wait_for_text(id, "<second>")


def test_a_held_prompt_does_not_hold_up_a_server_that_stops(stopped_server):
    install_script(stopped_server, "openclaude", "exec cat")
    server = stopped_server.start()
    id = server.open("openclaude")["id"]
    with closing(HTTPConnection("127.0.0.1", server.port)) as held:
        headers = {"Authorization": server.api.headers["Authorization"], "Content-Type": "application/json"}
        held.request("POST", f"/api/sessions/{id}/prompt", '{"text": "early"}', headers)
        server.session(id)  # By this answer, the server has read the request before it.
        server.stop()
        assert json.load(held.getresponse())["error"]["code"] == "stopping"


def test_overlapping_prompts_do_not_mix_when_enter_is_delayed(server):
    install_script(server, "cursor-agent", 'echo up\nwhile read -r line; do echo "<$line>"; done')
    id = server.open("cursor")["id"]
    server.wait_for_text(id, "up")
    with ThreadPoolExecutor(2) as pool:
        pool.map(lambda text: server.api.post(f"/api/sessions/{id}/prompt", json={"text": text}), ("one", "two"))
    for text in ("<one>", "<two>"):
        server.wait_for_text(id, text)


def test_restart_keeps_the_choices_and_does_not_repeat_the_first_prompt(server):
    install_recorder(server)
    session = server.open("claude", prompt="--first", permission_mode="plan")
    id, conversation = session["id"], session["conversation_id"]
    assert recorded_launch(server, id)["argv"][-4:] == ["--session-id", conversation, "--", "--first"]
    server.hook(id, {"hook_event_name": "UserPromptSubmit", "session_id": conversation})

    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()

    assert recorded_launch(server, id, 2)["argv"][-4:] == ["--permission-mode", "plan", "--resume", conversation]


def test_overlapping_restarts_and_a_close_leave_no_process(stopped_server):
    server = stopped_server.start()
    id = server.open_shell()["id"]
    calls = [("POST", f"/api/sessions/{id}/restart")] * 3 + [("DELETE", f"/api/sessions/{id}")] * 2
    with ThreadPoolExecutor(len(calls)) as pool:
        statuses = list(pool.map(lambda call: server.api.request(*call).status_code, calls))

    assert sorted(statuses[3:]) == [204, 404]
    assert set(statuses[:3]) <= {200, 404}
    assert server.host.children() == []


@pytest.mark.parametrize(
    ("name", "stored"), [("my shot's.png", "my shot's.png"), ("../../up.txt", "up.txt"), ("..", "file"), ("a\nb", "ab")]
)
def test_an_upload_is_kept_until_its_closed_session_is_deleted(server, name, stored):
    id, content = server.open("shell")["id"], os.urandom(100_000)
    upload = server.api.post(f"/api/sessions/{id}/uploads", params={"name": name}, content=content).json()

    path = Path(upload["path"])
    assert (path.name, path.read_bytes()) == (stored, content)
    assert path.resolve().is_relative_to(server.data / "uploads" / id)
    assert shlex.split(upload["quoted"]) == [str(path)]
    server.api.delete(f"/api/sessions/{id}")
    assert path.exists()
    server.api.delete(f"/api/canvas/closed/{id}")
    wait_until(lambda: not path.exists())


def test_folders_complete_whatever_the_letter_case(server):
    for name in ("Web site", "webapp", ".web", "other"):
        (server.home / "projects" / name).mkdir(parents=True)
    (server.home / "projects" / "web.txt").touch()

    def complete(path):
        return server.api.get("/api/folders", params={"path": path}).json()["folders"]

    assert complete("~/projects/we") == ["~/projects/Web site/", "~/projects/webapp/"]
    assert complete("~/projects/.") == ["~/projects/.web/"]
    assert complete("/no/such/") == complete("x" * 4000 + "/") == []


def test_a_restart_tells_tabs_of_nothing_but_the_new_process(stopped_server):
    install_idle_claude(server := stopped_server.start())
    agent = Agent.open(server)
    agent.ask("session.open", agent="shell", cwd="/")
    agent.report("done")

    with Tab(server) as tab:
        server.api.post(f"/api/sessions/{agent.id}/restart").raise_for_status()
        tab.send("ping")
        tab.wait_for("pong")
    assert [each["session"]["status"]["state"] for each in tab.messages if each["type"] == "session"] == ["unknown"]


def test_what_features_know_of_a_launch_is_on_disk_before_its_process_starts(stopped_server):
    def stored():
        with closing(sqlite3.connect(server.data / "termyard.db")) as database:
            return database.execute("SELECT a.document, b.document FROM tool_connections a, input_states b").fetchone()

    install_idle_claude(server := stopped_server.start())
    server.host.suspend()
    with ThreadPoolExecutor(1) as pool:
        launch = pool.submit(server.open, "claude", prompt="Begin")
        try:
            tools, input = wait_until(stored)
        finally:
            server.host.resume()
    assert launch.result()["pid"]
    assert ('"connecting"' in tools, '"prompted_at":null' in input) == (True, False)
