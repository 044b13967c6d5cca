"""A first prompt for a CLI that takes none as an argument is typed as its first follow-up, and is never lost."""

from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.fake_cli import FakeCli
from tests.support.wait import wait_until


def queued(server):
    queues = server.api.get("/api/follow-ups").json()["queues"]
    return [(each["held"], [item["text"].splitlines()[0] for item in each["items"]]) for each in queues]


def test_it_stays_queued_through_a_restart_of_the_server(server):
    FakeCli(server, "kimi")
    server.open("kimi", prompt="hello")
    assert queued(server) == [(None, ["hello"])]

    server.stop()
    assert queued(server.start()) == [(None, ["hello"])]


def test_it_is_on_hold_after_a_crash_during_the_launch(server):
    FakeCli(server, "kimi")
    server.open("kimi")
    server.host.suspend()
    try:
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(server.open, "kimi", prompt="hello")
            wait_until(lambda: len(list(server.data.glob("sessions/*/session.json"))) == 2)
            server.kill()
            assert isinstance(opening.exception(), httpx.TransportError)
    finally:
        server.host.resume()

    assert queued(server.start()) == [("restarted", ["hello"])]


def test_it_is_refused_while_follow_ups_are_disabled(stopped_server):
    FakeCli(stopped_server, "kimi")
    stopped_server.configure('[modules]\ndisabled = ["prompts"]')
    assert "takes no first prompt" in stopped_server.start().refusal("kimi", prompt="hello")
