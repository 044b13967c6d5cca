"""`session.wait`: an agent waits for other sessions to finish."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest

from termyard.features.input.progress import Stage, stage_of
from termyard.model.status import Source, Status
from termyard.sessions.model import StatusChange
from termyard.sessions.record import SessionRecord
from termyard.status.tracked import TrackedStatus
from tests.support.wait import wait_until

START = datetime(2026, 1, 1, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


def summary(waited):
    return waited["timed_out"], [(each["state"], each["finished"]) for each in waited["sessions"]]


@pytest.mark.parametrize(
    ("states", "prompted", "now", "stage"),
    [
        ({0: "idle"}, None, 5, "FINISHED"),
        ({0: "unknown"}, None, 99, "RUNNING"),
        ({0: "done"}, 4, 5, "RUNNING"),
        ({0: "done", 5: "working"}, 4, 99, "RUNNING"),
        ({0: "done", 5: "done"}, 4, 6, "FINISHED"),
        ({0: "unknown", 40: "idle"}, 0, 45, "RUNNING"),
        ({0: "idle", 5: "working", 6: "idle"}, 4, 6.5, "RUNNING"),
        ({0: "idle", 5: "working", 6: "idle"}, 4, 8, "FINISHED"),
        ({0: "working", 5: "done"}, 4, 6, "RUNNING"),
        ({0: "working", 5: "done"}, 4, 9, "FINISHED"),
        ({0: "done"}, 4, 40, "NEVER_STARTED"),
        ({0: "exited"}, 4, 4, "FINISHED"),
    ],
)
def test_a_session_has_finished_once_its_state_has_settled_after_the_last_prompt(states, prompted, now, stage):
    timeline = [StatusChange(at=at(time), state=state, source=Source.HOOK, reason="") for time, state in states.items()]
    status = Status(state=timeline[-1].state, source=Source.HOOK, reason="", since=timeline[-1].at)
    record = SessionRecord.model_construct(tracked=TrackedStatus(status=status, started_at=START), timeline=timeline)
    assert stage_of(record, None if prompted is None else at(prompted), at(now)) is Stage[stage]


def test_a_wait_ends_with_the_turn_that_follows_the_prompt(agent):
    child = agent.child("openclaude")
    child.report("done", "Earlier")
    assert summary(agent.call("session.wait", ids=[child.id])) == (False, [("done", True)])

    agent.call("session.prompt", id=child.id, text="Once more")
    assert summary(agent.call("session.wait", ids=[child.id], timeout=0)) == (True, [("done", False)])
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(agent.call, "session.wait", ids=[child.id])
        child.report("working")
        child.report("error", "Out of credit")
    assert summary(waited.result()) == (False, [("error", True)])


def test_a_wait_is_for_all_or_any_and_ends_when_one_needs_the_user(agent):
    quick, slow = agent.child(), agent.child()
    ids = [quick.id, slow.id]
    quick.report("done")
    slow.report("working")
    assert summary(agent.call("session.wait", ids=ids, until="any")) == (False, [("done", True), ("working", False)])
    assert agent.call("session.wait", ids=ids, timeout=0.2)["timed_out"]

    slow.report("waiting", "Which colour?")
    assert [each["needs_user"] for each in agent.call("session.wait", ids=ids)["sessions"]] == [None, "Which colour?"]
    assert agent.call("session.wait", ids=ids, timeout=0.2, through_requests=True)["timed_out"]


@pytest.mark.parametrize("earlier", ["unknown", "done"])
def test_a_shell_has_finished_when_it_runs_no_program(server, agent, earlier):
    shell = server.open_shell()["id"]
    server.hook(shell, {"state": earlier})
    server.link_nodes(agent.id, shell, may_write=True)
    agent.call("session.prompt", id=shell, text="head -1; echo $((6 * 7))")
    wait_until(lambda: server.api.get(f"/api/sessions/{shell}/activity").json()["busy"])
    assert agent.call("session.wait", ids=[shell], timeout=1.5)["timed_out"]

    server.type(shell, "\r")
    assert not agent.call("session.wait", ids=[shell], timeout=20)["timed_out"]
    assert "42" in server.screen(shell)


def fill_waits(agent, pool, send):
    """Opens waits up to the limit, and returns them. The refusal of one more shows that all are open."""
    child = agent.child()
    waits = [pool.submit(send, ids=[child.id], timeout=540) for _ in range(17)]
    wait_until(lambda: any(each.done() for each in waits))
    assert [each.result().status_code for each in waits if each.done()] == [409]
    return child, [each for each in waits if not each.done()]


def test_removing_the_link_ends_a_wait(server, agent):
    with ThreadPoolExecutor(17) as pool:
        _, waits = fill_waits(agent, pool, lambda **input: agent.send("session.wait", **input))
        server.api.delete(f"/api/links/{server.api.get('/api/links').json()['links'][0]['id']}").raise_for_status()
    assert {each.result().json()["error"]["code"] for each in waits} == {"not_linked"}


def test_a_wait_does_not_hold_up_a_server_that_stops(server, agent):
    with ThreadPoolExecutor(17) as pool:
        _, waits = fill_waits(agent, pool, lambda **input: agent.send("session.wait", **input))
        server.stop()
    server.start()
    assert {each.result().json()["error"]["code"] for each in waits} == {"stopping"}


def test_a_wait_ends_when_its_caller_disconnects(server, agent):
    ids, connections = [agent.child().id], [HTTPConnection("127.0.0.1", server.port) for _ in range(17)]
    for connection in connections:
        connection.request("POST", "/api/wait", json.dumps({"ids": ids, "timeout": 540}), agent.headers)
    wait_until(lambda: agent.send("session.wait", ids=ids, timeout=0).status_code == 409)

    for connection in connections:
        connection.close()
    wait_until(lambda: agent.send("session.wait", ids=ids, timeout=0).is_success)


def test_waiting_for_oneself_or_for_too_long_is_refused(agent):
    assert agent.refusal("session.wait", ids=[agent.id]) == (422, "invalid")
    assert agent.refusal("session.wait", ids=[agent.child().id], timeout=3600) == (422, "invalid")
