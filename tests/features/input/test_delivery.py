"""Delivering prompts into an agent's input box, with faults that no real CLI can be made to show on cue."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from termyard.features.input.sender import LEFTOVER_SECONDS
from tests.support.agent import Agent
from tests.support.claude_driver import Claude, install_claude
from tests.support.fake_claude import RULE
from tests.support.tab import Tab
from tests.support.wait import wait_until

DIALOG = [RULE, " Bash command", " rm -r build", " Do you want to proceed?", " ❯ 1. Yes", "   2. No"]


@pytest.fixture(scope="module")
def server(shared_server):
    install_claude(shared_server)
    return shared_server


def code_of(response):
    return response.json()["error"]["code"]


def box_of(agent):
    return agent.server.screen(agent.id).split("\n")[1].strip("❯\xa0 ")


def test_text_hidden_by_a_dialog_is_erased_afterwards_and_its_idempotency_key_can_be_reused(server):
    agent = Claude(server, "dialog").show_box(view_on_paste=DIALOG)

    assert code_of(agent.post("prompt", text="Go on", key="k")) == "dialog_open"

    assert b"\r" not in agent.keys
    server.type(agent.id, "\x1b")
    wait_until(lambda: "❯\xa0" in server.screen(agent.id) and box_of(agent) == "")
    agent.show_box()
    assert [agent.post("prompt", text="Go on", key="k").json()["delivery"] for _ in range(2)] == ["confirmed"] * 2
    assert agent.prompts == ["Go on"]


def test_text_that_enter_does_not_submit_is_erased_but_a_viewers_keys_are_kept(server):
    agent = Claude(server, "deaf").show_box(enter="is ignored")
    with Tab(server) as tab, ThreadPoolExecutor(1) as pool:
        tab.attach(agent.id)
        sending = pool.submit(agent.post, "prompt", text="Go on", key="k")
        wait_until(lambda: b"\r" in agent.keys)
        tab.type(b"mine")
        assert code_of(sending.result()) == "not_taken"
        wait_until(lambda: box_of(agent) == "mine", explain=lambda: agent.keys)

    assert agent.keys.count(b"\r") == 2
    assert agent.show_box().post("prompt", text="Go on", key="k").is_success


def test_text_whose_enter_was_taken_for_a_new_line_is_typed_again_and_arrives_once(server):
    agent = Claude(server, "busy").show_box(enter="is a new line once")
    assert agent.post("prompt", text="Go on", key="k").json()["delivery"] == "confirmed"
    assert agent.prompts == ["Go on"]


def test_what_the_user_writes_after_a_prompt_that_never_showed_is_kept(server):
    agent = Claude(server, "swallowed").show_box(view_on_paste=DIALOG)
    assert code_of(agent.post("prompt", text="Go on")) == "dialog_open"
    agent.show_box()
    time.sleep(3 * LEFTOVER_SECONDS)  # Nothing shows that the server has looked at the empty box.

    server.type(agent.id, f"\x1b[200~{'A long paste. ' * 9}\x1b[201~")
    server.wait_for_text(agent.id, "[Pasted text #1]")
    assert code_of(agent.post("prompt", text="Go on")) == "draft"


def test_a_failed_prompt_reports_the_draft_that_it_cleared(server):
    agent = Claude(server, "in vain").show_box("my draft", view_on_paste=DIALOG)
    assert "“my draft”" in agent.post("prompt", text="Go on", clear=True).json()["error"]["message"]


def test_an_empty_box_does_not_confirm_delivery(server):
    agent = Claude(server, "lossy").show_box(enter="loses the text")
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(agent.post, "prompt", text="Go on", key="k")
        wait_until(lambda: agent.prompts)
        agent.write({"operation": "enqueue", "content": "Something else"})
        agent.post("restart", fresh=True).raise_for_status()
    assert code_of(sending.result()) == "unsure"
    assert code_of(agent.post("prompt", text="Go on", key="k")) == "maybe_typed"


def test_delivery_is_unconfirmed_if_the_transcript_is_not_found(server):
    agent = Claude(server, "elsewhere").show_box(enter="loses the text")
    agent.fire("UserPromptSubmit")
    agent.fire("Stop")
    assert agent.post("prompt", text="Go on").json()["delivery"] == "unconfirmed"


def test_another_agents_text_stays_text_and_clears_nothing(server):
    target, sender = Claude(server, "target").show_box("my draft"), Agent(server, Claude(server, "sender").id)
    server.link_nodes(sender.id, target.id, may_write=True)
    text = "![shot](a.png) why red?"
    assert sender.refusal("session.prompt", id=target.id, text=text, clear=True) == (403, "not_allowed")
    assert sender.refusal("session.prompt", id=target.id, text="exit") == (422, "invalid")
    assert target.keys == b""

    assert sender.call("session.prompt", id=target.show_box().id, text=text)["delivery"] == "confirmed"
    assert target.prompts == [f" {text}"]
