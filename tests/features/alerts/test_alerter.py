"""When alerts are raised and when they are suppressed, as seen at a webhook."""

import base64

import pytest

from tests.support.alert_receiver import AlertReceiver
from tests.support.tab import Tab
from tests.support.wait import wait_until


@pytest.fixture
def ntfy(server):
    with AlertReceiver() as receiver:
        server.api.put(
            "/api/alerts/webhook", json={"url": f"{receiver.url}/topic", "include_text": True}
        ).raise_for_status()
        # The first post also sets up the HTTP client, and those that queue behind it would leave in any order.
        server.api.post("/api/alerts/test").raise_for_status()
        receiver.posts.clear()
        yield receiver


def report(server, id, state, message=""):
    server.hook(id, {"state": state, "message": message})


def all_sent(server, ntfy):
    """The texts of all alerts, sorted, since two posts can overtake each other.

    Alerts are raised in order, so one for a new session proves that no earlier one is still to be raised.
    """
    with Tab(server) as tab:
        last, raised = server.open("shell")["id"], set()
        report(server, last, "done", f"last {last}")
        while f"last {last}" not in raised:
            raised.add(tab.wait_for("alert")["alert"]["body"])
    wait_until(lambda: raised <= set(ntfy.texts()), explain=lambda: (raised, ntfy.texts()))
    return sorted(text for text in ntfy.texts() if not text.startswith("last "))


def watch(tab, id):
    tab.send("watch", session=id)
    tab.send("ping")
    tab.wait_for("pong")


def test_a_blocked_agent_alerts_once_with_its_folder_its_command_and_a_link(server, ntfy):
    (server.home / "api").mkdir()
    id = server.open_shell(cwd=str(server.home / "api"), title="Migrate")["id"]
    report(server, id, "blocked", "Bash: rm -r build")

    post = ntfy.wait_for(1)
    assert (post.path, post.title, post.body) == ("/topic", "api: Migrate (shell) needs you", b"Bash: rm -r build")
    assert post.headers["Click"] == f"{server.url}/#session={id}"
    assert (post.headers["Priority"], post.headers["Tags"]) == ("high", "raised_hand")
    assert "Authorization" not in post.headers

    report(server, id, "blocked", "Bash: rm -r build")
    server.api.patch(f"/api/sessions/{id}", json={"title": "Renamed"}).raise_for_status()
    assert all_sent(server, ntfy) == ["Bash: rm -r build"]


def test_an_alert_names_the_project_of_a_session_that_has_one(server, ntfy):
    project = server.api.post("/api/projects", json={"folder": "~", "name": "Shop"}).json()["id"]
    report(server, server.open("shell", project=project)["id"], "blocked")
    assert ntfy.wait_for(1).title == "Shop: Shell needs you"


def test_a_passing_status_raises_no_alert_and_an_updated_one_sends_its_latest_text(server, ntfy):
    passing, refined = (server.open_shell()["id"] for _ in range(2))
    server.type(passing, r"printf '\033]7501;state=%s\033\\' blocked working; cat" + "\r")
    words = " ".join(base64.b64encode(text).decode() for text in (b"Draft", b"Final"))
    server.type(refined, rf"printf '\033]7501;state=done:msg=%s\033\\' {words}" + "\r")
    server.wait_for_state(passing, "working")
    server.wait_for_state(refined, "done")

    assert all_sent(server, ntfy) == ["Final"]


def test_an_open_tab_suppresses_nothing_and_receives_the_alert(server, ntfy):
    id, other = (server.open_shell()["id"] for _ in range(2))
    with Tab(server) as tab:
        tab.attach(id)
        watch(tab, other)
        report(server, id, "error", "Overloaded")

        alert = tab.wait_for("alert")["alert"]
    assert (alert["session"], alert["kind"], alert["body"]) == (id, "error", "Overloaded")
    assert all_sent(server, ntfy) == ["Overloaded"]


def test_an_alert_is_listed_until_it_is_out_of_date(server):
    def listed():
        return server.api.get("/api/alerts/current").json()["alerts"]

    id = server.open("shell")["id"]
    with Tab(server) as tab:
        report(server, id, "done", "Built")
        alert = tab.wait_for("alert")["alert"]
    assert listed() == [alert]
    server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    assert listed() == []


def test_a_watched_terminal_raises_no_alert(server, ntfy):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        watch(tab, id)
        report(server, id, "blocked", "Watched")
        assert all_sent(server, ntfy) == []
        server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    assert all_sent(server, ntfy) == []


@pytest.mark.parametrize("end", ["looks away", "closes", pytest.param("falls silent", marks=pytest.mark.slow)])
def test_an_unseen_alert_is_sent_when_the_watch_ends(server, ntfy, end):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        watch(tab, id)
        report(server, id, "blocked", "Unseen")
        assert all_sent(server, ntfy) == []
        if end == "looks away":
            watch(tab, None)
        elif end == "closes":
            tab.socket.close()
        if end == "falls silent":
            ntfy.wait_for(2)
        assert all_sent(server, ntfy) == ["Unseen"]


@pytest.mark.slow
def test_pings_keep_a_watch_alive(server, ntfy):
    kept, dropped = (server.open_shell()["id"] for _ in range(2))
    with Tab(server) as pinging, Tab(server) as silent:
        watch(pinging, kept)
        watch(silent, dropped)
        report(server, kept, "done", "Kept")
        report(server, dropped, "done", "Dropped")
        wait_until(lambda: pinging.send("ping") or ntfy.posts)
        assert all_sent(server, ntfy) == ["Dropped"]


@pytest.mark.slow
@pytest.mark.parametrize("leave", ["stop", "kill"])
def test_a_restart_repeats_no_alert_and_reports_a_turn_that_ended_meanwhile(server, ntfy, leave):
    told, working = (server.open_shell()["id"] for _ in range(2))
    report(server, told, "blocked", "Before")
    ntfy.wait_for(1)
    done = rf"printf '\033]7501;state=done:msg={base64.b64encode(b'Meanwhile').decode()}\033\\'"
    server.type(working, f"until [ -e go ]; do sleep 0.05; done; {done}; touch gone\r")
    getattr(server, leave)()
    (server.home / "go").touch()
    wait_until((server.home / "gone").exists)

    server.start()
    ntfy.wait_for(2)
    assert all_sent(server, ntfy) == ["Before", "Meanwhile"]


def test_only_the_chosen_kinds_alert(server, ntfy):
    server.api.put("/api/alerts/kinds", json={"kinds": ["done", "waiting"]}).raise_for_status()
    for state in ("error", "blocked", "waiting"):
        report(server, server.open_shell()["id"], state, state)

    assert all_sent(server, ntfy) == ["waiting"]
    assert server.api.get("/api/alerts").json()["kinds"] == ["waiting", "done"]
    assert server.api.put("/api/alerts/kinds", json={"kinds": ["idle"]}).status_code == 422


@pytest.mark.slow
def test_a_flapping_session_is_rate_limited_without_affecting_others(server, ntfy):
    id = server.open_shell()["id"]
    for turn in range(1, 8):
        report(server, id, "working")
        report(server, id, "done", str(turn))
        if turn < 7:
            ntfy.wait_for(turn)
    assert all_sent(server, ntfy) == list("123456")


def test_a_closed_session_raises_no_alert(server, ntfy):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        watch(tab, id)
        report(server, id, "done", "Closed")
        server.api.delete(f"/api/sessions/{id}").raise_for_status()
    assert all_sent(server, ntfy) == []


def test_an_exit_alerts_in_the_middle_of_a_turn_and_not_after_a_result(server, ntfy):
    crashing, finished = (server.open_shell()["id"] for _ in range(2))
    report(server, crashing, "working")
    report(server, finished, "done", "Built")
    server.type(finished, "exit 0\r")
    server.wait_for_state(finished, "exited")
    server.type(crashing, "exit 3\r")
    reason = server.wait_for_state(crashing, "exited")["status"]["reason"]

    assert all_sent(server, ntfy) == sorted(["Built", reason])
    assert ntfy.posts[ntfy.texts().index(reason)].title.endswith("has exited")
