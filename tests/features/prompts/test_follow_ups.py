"""The follow-up queue, and one prompt to several sessions."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.claude_driver import Claude, install_claude
from tests.support.tab import Tab
from tests.support.wait import wait_until


@pytest.fixture(scope="module")
def server(shared_server):
    install_claude(shared_server)
    return shared_server


def add(agent, *texts):
    return [agent.post("follow-ups", text=text).raise_for_status().json()["items"][-1]["id"] for text in texts]


def queue_of(agent):
    queues = agent.server.api.get("/api/follow-ups").json()["queues"]
    return next((each for each in queues if each["session"] == agent.id), {"items": [], "held": None})


def wait_for_hold(agent, reason):
    wait_until(lambda: queue_of(agent)["held"] == reason, explain=lambda: queue_of(agent))


def is_in_inbox(agent):
    return agent.id in [each["id"] for each in agent.server.api.get("/api/inbox").json()["sessions"]]


def receives(agent, *prompts):
    wait_until(lambda: agent.prompts == list(prompts), explain=lambda: (agent.keys, queue_of(agent)))
    wait_until(lambda: prompts[-1] not in [each["text"] for each in queue_of(agent)["items"]])


def test_follow_ups_go_in_order_one_per_turn_and_only_the_last_result_is_unread(server):
    agent = Claude(server, "order").show_box()
    _, second, dropped, _ = add(agent, "one", "too", "never", "three")
    receives(agent, "one")
    agent.work()
    path = f"/api/sessions/{agent.id}/follow-ups"
    server.api.patch(f"{path}/{second}", json={"text": "two"}).raise_for_status()
    server.api.delete(f"{path}/{dropped}").raise_for_status()
    assert [each["text"] for each in queue_of(agent)["items"]] == ["two", "three"]

    agent.finish()
    receives(agent, "one", "two")
    agent.wait_for(lambda session: not session["status"]["unread"])
    assert server.api.patch(f"{path}/{second}", json={"text": "late"}).status_code == 404
    agent.work()
    assert agent.prompts == ["one", "two"]
    agent.finish()
    receives(agent, "one", "two", "three")
    assert agent.work().finish().status["unread"]


@pytest.mark.parametrize(("report", "reason"), [("state=error", "failed"), ("state=idle", "interrupted")])
def test_a_failed_or_interrupted_turn_holds_the_queue_even_after_the_next_good_turn(server, report, reason):
    agent = Claude(server, reason).show_box().work()
    add(agent, "one")
    agent.report(report)
    wait_for_hold(agent, reason)
    agent.work().finish().work()
    assert (agent.keys, queue_of(agent)["held"]) == (b"", reason)
    agent.post("seen").raise_for_status()
    assert is_in_inbox(agent)
    agent.post("follow-ups/release").raise_for_status()
    agent.finish()
    receives(agent, "one")


def test_follow_ups_are_held_after_a_restart_and_restored_with_a_reopened_session(server):
    restarted, closed = (Claude(server, title).work() for title in ("restarted", "closed"))
    for agent in (restarted, closed):
        add(agent, "one")
    restarted.post("restart", fresh=True).raise_for_status()
    server.api.delete(f"/api/sessions/{closed.id}").raise_for_status()
    server.api.post(f"/api/canvas/closed/{closed.id}/reopen", json={}).raise_for_status()
    for agent in (restarted, closed):
        wait_until(lambda agent=agent: queue_of(agent)["held"] in ("exited", "restarted"))
        assert [each["text"] for each in queue_of(agent)["items"]] == ["one"]


def test_no_follow_up_is_typed_into_a_dialog_or_a_draft_or_while_the_user_types(server):
    agent = Claude(server, "dialog").work()
    (id,) = add(agent, "one")
    agent.show_permission("rm -r build")
    agent.ask("Bash", command="rm -r build")
    assert agent.post(f"follow-ups/{id}/send").status_code == 409
    assert (agent.keys, queue_of(agent)["held"]) == (b"", None)

    agent.show_box()
    agent.work()
    with Tab(server) as tab:
        server.type(agent.id, "x")
        agent.finish()
        tab.wait_for("follow_ups", lambda message: message["queue"]["is_giving_way"])
    assert wait_until(lambda: queue_of(agent)["obstacle"])["code"] == "draft"
    agent.post("seen").raise_for_status()
    assert (agent.prompts, queue_of(agent)["held"], is_in_inbox(agent)) == ([], None, True)

    assert agent.post(f"follow-ups/{id}/send", clear=True).json() == {"delivery": "confirmed", "cleared": "x"}
    assert (agent.prompts, is_in_inbox(agent)) == (["one"], False)


def test_a_queue_is_bounded_and_a_shell_has_none(server):
    agent = Claude(server, "full").work()
    add(agent, *map(str, range(20)))
    assert "limit" in agent.post("follow-ups", text="more").json()["error"]["message"]
    assert [agent.post("follow-ups", text=text).status_code for text in (" \n", "x" * 50_001)] == [422, 422]
    refusal = server.api.post(f"/api/sessions/{server.open_shell()['id']}/follow-ups", json={"text": "ls"})
    assert refusal.json()["error"]["code"] == "shell"


def test_after_a_crash_a_due_follow_up_is_sent_and_an_uncertain_one_is_held(server):
    away, cut_off = Claude(server, "away").show_box().work(), Claude(server, "cut off").work()
    add(away, "one")
    (id,) = add(cut_off.show_box(enter="loses the text"), "two")

    # Kill the server while it waits for confirmation.
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(cut_off.post, f"follow-ups/{id}/send")
        wait_until(lambda: cut_off.prompts)
        server.kill()
        assert isinstance(sending.exception(), httpx.TransportError)
    for agent in (away, cut_off):
        agent.report("state=done")
    server.start()
    cut_off.show_box()
    receives(away, "one")
    assert (cut_off.prompts, queue_of(cut_off)["held"]) == (["two"], "unsure")

    cut_off.post("follow-ups/release").raise_for_status()
    receives(cut_off, "two", "two")


def test_a_prompt_to_many_has_a_result_for_each_and_reaches_nobody_twice(server):
    ready, asking = Claude(server, "ready").show_box(), Claude(server, "asking").work().ask("Bash", command="make")
    shell = server.open_shell()["id"]
    body = {"sessions": [ready.id, asking.id, shell, "nobody", ready.id], "text": "echo $((6 * 7))", "key": "k"}

    def send(**changes):
        results = server.api.post("/api/prompts", json=body | changes).raise_for_status().json()["results"]
        return [each["code"] or each["outcome"] for each in results]

    assert send() == ["sent", "dialog_open", "shell", "not_found"]
    assert send(when="done") == ["sent", "queued", "shell", "not_found"]
    assert "42" not in server.screen(shell)
    server.stop()
    server.start()
    assert send(shells=[shell]) == ["sent", "queued", "sent", "not_found"]
    server.wait_for_text(shell, "42")
    assert ready.prompts == ["echo $((6 * 7))"]
    assert (asking.keys, len(queue_of(asking)["items"])) == (b"", 1)
