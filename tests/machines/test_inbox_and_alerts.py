"""The inbox and alerts of a hub: retries, stalled sessions and a machine whose clock differs."""

from datetime import datetime

from tests.support.alert_receiver import AlertReceiver
from tests.support.machine import wait_for_machine
from tests.support.wait import wait_until
from tests.support.wall_clock import WallClock


def inbox(hub):
    return [each["id"] for each in hub.api.get("/api/inbox").json()["sessions"]]


def test_a_machines_alert_outlasts_a_crash_of_the_hub_and_its_lost_session_can_be_dismissed(gpu, stopped_hub):
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    id = hub.open_shell(machine="gpu", cwd="~")["id"]
    with AlertReceiver((503, {"Retry-After": "3"})) as ntfy:
        hub.api.put("/api/alerts/webhook", json={"url": ntfy.url}).raise_for_status()
        gpu.connect_api().hook(id, {"state": "done"})
        wait_until(lambda: hub.api.get("/api/alerts").json()["undelivered"])
        hub.kill()
        hub.start()
        assert "on gpu" in ntfy.wait_for(2).title
        assert ntfy.posts[0].headers["Idempotency-Key"] == ntfy.posts[1].headers["Idempotency-Key"]

    wait_for_machine(hub, "online")
    assert gpu.run("stop", "--all").returncode == 0  # The hub starts it again.
    wait_until(lambda: hub.api.get(f"/api/sessions/{id}").json().get("stall") == "lost")
    hub.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    assert inbox(hub) == [id]
    hub.api.post(f"/api/sessions/{id}/dismiss").raise_for_status()
    assert inbox(hub) == []


def test_the_longest_wait_comes_first_although_the_clocks_differ(gpu, stopped_hub):
    wall = WallClock(hub := stopped_hub)
    wait_for_machine(hub.start(), "online")
    first, third, busy = (hub.open_shell(machine="gpu", cwd="~")["id"] for _ in range(3))
    second = hub.open_shell()["id"]
    gpu.connect_api().hook(first, {"state": "done"})
    wait_until(lambda: hub.session(first)["status"]["unread"])
    hub.hook(second, {"state": "done"})
    gpu.hook(third, {"state": "done"})
    hub.type(busy, "sleep 600\r")
    wait_until(lambda: (hub.session(busy)["shell"] or {}).get("running"))

    def age_at_start():
        session = hub.session(busy)
        started_at = session["shell"]["running"]["started_at"]
        return datetime.fromisoformat(started_at) - datetime.fromisoformat(session["created_at"])

    age = age_at_start()

    for minutes in (-10, 10):
        wall.set(minutes=minutes)
        wait_until(lambda: inbox(hub) == [first, second, third], explain=lambda: inbox(hub))
        assert age_at_start() == age
