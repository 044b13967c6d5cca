"""Whatever has stalled stays in the inbox until it is dealt with, even once it has been seen."""

from datetime import timedelta

import pytest

from tests.support.alert_receiver import AlertReceiver
from tests.support.claude_driver import Claude, install_claude
from tests.support.clock import let_time_pass
from tests.support.sign_in import change_stopped_database
from tests.support.wait import wait_until


def stalls_once_seen(server):
    for session in server.api.get("/api/sessions").json()["sessions"]:
        server.api.post(f"/api/sessions/{session['id']}/seen").raise_for_status()
    return {each["title"]: each["stall"] for each in server.api.get("/api/inbox").json()["sessions"]}


def test_a_lost_session_and_a_failed_resume_stay_until_they_run_or_are_dismissed(server):
    install_claude(server)
    resumed, left, broken = (Claude(server, title).work().finish() for title in ("resumed", "left", "broken"))
    assert left.post("dismiss").status_code == 409
    server.stop()
    server.host.kill()
    server.start()
    assert stalls_once_seen(server) == dict.fromkeys(("resumed", "left", "broken"), "lost")

    broken.break_resume()
    broken.post("restart").raise_for_status()
    broken.wait_for(lambda session: session["stall"] == "resume_failed")
    left.post("dismiss").raise_for_status()
    server.stop()
    server.start()
    assert stalls_once_seen(server) == {"resumed": "lost", "broken": "resume_failed"}

    for each in (resumed, broken):
        each.post("restart", fresh=True).raise_for_status()
    assert stalls_once_seen(server) == {}


@pytest.mark.slow
def test_follow_ups_for_an_agent_without_a_status_wait_in_the_inbox_until_it_has_one(server):
    install_claude(server)
    agent = Claude(server, "silent", is_silent=True).show_box()
    let_time_pass(server, timedelta(seconds=25))
    agent.post("follow-ups", text="one").raise_for_status()
    wait_until(lambda: stalls_once_seen(server) == {"silent": "follow_ups"})

    agent.report("state=idle")
    wait_until(lambda: agent.prompts == ["one"] and stalls_once_seen(server) == {})


@pytest.mark.slow
def test_a_follow_up_that_starts_no_turn_raises_an_alert_for_those_behind_it(server):
    install_claude(server)
    agent = Claude(server, "agent").show_box().work()
    for text in ("one", "two"):
        agent.post("follow-ups", text=text).raise_for_status()
    agent.finish()
    agent.wait_for(lambda session: agent.prompts and not session["status"]["unread"])
    with AlertReceiver() as ntfy:
        server.api.put("/api/alerts/webhook", json={"url": ntfy.url}).raise_for_status()
        server.stop()
        long_ago = "UPDATE follow_ups SET document = json_set(document, '$.sent_at', '2020-01-01T00:00:00Z')"
        change_stopped_database(server, long_ago)
        server.start()
        assert ntfy.wait_for(1).body == b"It has finished.\nIts follow-ups are waiting for you."
    assert stalls_once_seen(server) == {"agent": "follow_ups"}
