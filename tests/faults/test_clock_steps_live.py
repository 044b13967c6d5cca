"""Follow-ups, answers, the inbox and alerts, while the wall clock of a running server is set back and forward."""

import pytest

from tests.support.alert_receiver import AlertReceiver
from tests.support.claude_driver import Claude, install_claude
from tests.support.wait import wait_until
from tests.support.wall_clock import WallClock


@pytest.fixture
def wall(stopped_server):
    wall = WallClock(stopped_server)
    install_claude(stopped_server.start())
    return wall


def test_follow_ups_and_answers_are_neither_delayed_nor_given_up(wall, stopped_server):
    server = stopped_server
    agent = Claude(server, "agent").show_box().work()
    for text in ("one", "two"):
        agent.post("follow-ups", text=text).raise_for_status()

    def queue():
        return server.api.get("/api/follow-ups").json()["queues"]

    wall.set(minutes=-10)
    agent.finish()
    wait_until(lambda: len(queue()[0]["items"]) == 1, explain=queue)

    wall.set(minutes=10)  # The turn of "one" has yet to start, and must not count as overdue.
    path = f"/api/sessions/{agent.id}/follow-ups/{queue()[0]['items'][0]['id']}"
    server.api.patch(path, json={"text": "three"}).raise_for_status()
    agent.work().show_permission("make")
    agent.ask("Bash", command="make")
    wall.set(minutes=-20)
    answered = agent.post("answer", request=agent.status["request"]["id"], decision="allow")
    assert answered.is_success, answered.text
    agent.show_box().work().finish()
    wait_until(lambda: agent.prompts == ["one", "three"], explain=queue)


def test_the_inbox_keeps_its_order_and_each_alert_arrives_once(wall, stopped_server):
    server = stopped_server
    with AlertReceiver((429, {"Retry-After": "2"})) as ntfy:
        server.api.put("/api/alerts/webhook", json={"url": ntfy.url, "include_text": True}).raise_for_status()
        first, second, third = (server.open_shell()["id"] for _ in range(3))
        server.hook(first, {"state": "done", "message": "first"})
        ntfy.wait_for(1)
        wall.set(minutes=-10)
        server.hook(second, {"state": "done", "message": "second"})
        ntfy.wait_for(3)

        server.stop()
        wall.set(minutes=-20)
        server.start()
        server.hook(third, {"state": "done", "message": "third"})
        assert [each["id"] for each in server.api.get("/api/inbox").json()["sessions"]] == [first, second, third]

        # Each takes a second, so the last comes after any alert that the restart would have repeated.
        for count in range(4, 8):
            ntfy.wait_for(count)
            server.hook(third, {"state": "working"})
            server.hook(third, {"state": "done", "message": "third"})
        ntfy.wait_for(8)
        assert sorted(ntfy.texts()[1:]) == ["first", "second", *["third"] * 5]
