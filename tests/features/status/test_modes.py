"""The permission mode that is shown, kept and inherited is the one in force."""

import psutil
import pytest

from tests.support.agent import Agent
from tests.support.fake_claude import RULE, FakeClaude
from tests.support.fakes import install_recorder, install_script, recorded_launch
from tests.support.wait import wait_until

SHIFT_TAB = "\x1b[Z"


def prompt_with(footer):
    return RULE, "❯ ", RULE, f"  {footer}"


@pytest.fixture
def agent(server):
    agent = FakeClaude.open(server, permission_mode="bypass")
    agent.turn()
    return agent


def mode_after(agent, action, **body):
    """Returns the mode that the new process is started with."""
    argv = FakeClaude(agent.server, agent.post(action, **body).raise_for_status().json()["id"]).argv
    return argv[argv.index("--permission-mode") + 1]


def test_a_mode_change_without_a_turn_is_shown_inherited_and_kept_by_fork_reopen_and_server_restart(server, agent):
    server.type(agent.id, SHIFT_TAB)
    agent.show(*prompt_with("⏵⏵ accept edits on"))
    agent.wait_for(lambda session: session["permission_mode"] == "accept_edits")
    assert Agent(server, agent.id).child().session["permission_mode"] == "accept_edits"
    assert mode_after(agent, "branch") == "acceptEdits"

    agent.show(*prompt_with("⏵⏵ don't ask on"))
    server.api.delete(f"/api/sessions/{agent.id}").raise_for_status()
    server.stop()
    server.start()
    server.api.post(f"/api/canvas/closed/{agent.id}/reopen").raise_for_status()
    assert "dontAsk" in FakeClaude(server, agent.id).argv
    assert (agent.session["permission_mode"], agent.session["permission_mode_name"]) == (None, "Don't ask")


def test_a_mode_key_with_an_unreadable_effect_falls_back_to_manual(server, agent):
    server.type(agent.id, SHIFT_TAB)
    parent = Agent(server, agent.id)
    assert parent.child().session["permission_mode"] == "manual"
    assert agent.session["permission_mode_in_doubt"]
    assert parent.refusal("session.open", agent="claude", cwd=".", permission_mode="bypass") == (403, "consent_pending")
    assert mode_after(agent, "restart") == "manual"
    assert not agent.session["permission_mode_in_doubt"]


def test_a_cli_that_cannot_be_read_keeps_its_mode_only_until_it_is_typed_in(server):
    install_recorder(server, "cursor-agent")
    id = server.open("cursor", permission_mode="bypass")["id"]

    def restart(number, **body):
        recorded_launch(server, id, number - 1)
        server.api.post(f"/api/sessions/{id}/restart", json=body).raise_for_status()
        return recorded_launch(server, id, number)["argv"][-1]

    assert restart(2) == "--force"
    server.type(id, "x")
    assert restart(3) == "plan"
    server.type(id, "x")
    assert restart(4, permission_mode="bypass") == "--force"


def open_screen_printer(server, name, mode):
    """Opens an agent that prints whatever it is given. Returns its id, and a function that draws a screen."""
    install_script(server, name, 'stty -echo; echo ready; while read; do printf "\\e[H\\e[2J"; cat ~/screen; done')
    id = server.open(name, permission_mode=mode)["id"]
    server.wait_for_text(id, "ready")

    def show(*lines):
        (server.home / "screen").write_text("\n".join(lines))
        server.type(id, "\r")
        server.wait_for_text(id, lines[-1])

    return id, show


def test_the_mode_is_read_from_codexs_screen_only_before_the_first_prompt(server):
    id, show = open_screen_printer(server, "codex", "accept_edits")
    banner, chosen, parent = "  >_ OpenAI Codex (v1)", "• Permission selection requested: ", Agent(server, id)
    show(banner, f"{chosen}Read Only", "› First")
    wait_until(lambda: parent.session["permission_mode"] == "manual")

    hook = {"hook_event_name": "UserPromptSubmit", "session_id": "one"}
    server.api.post(f"/hooks/{id}", json=hook, headers=parent.headers).raise_for_status()
    show(banner, f"{chosen}Full Access", "› Second")
    assert parent.child(agent="codex").session["permission_mode"] == "manual"


def test_a_footer_that_is_too_narrow_for_the_mode_leaves_it_in_doubt(server):
    id, show = open_screen_printer(server, "copilot", "bypass")
    show("╹▀▀▀", " Interactive ·   · / a-model")
    wait_until(lambda: server.session(id)["permission_mode_in_doubt"])
    show("╹▀▀▀", " Interactive · Allow All · / commands")
    wait_until(lambda: not server.session(id)["permission_mode_in_doubt"])


def test_a_mode_shown_at_start_up_is_not_kept_for_a_restart(server):
    agent = FakeClaude.open(server, permission_mode="manual")
    agent.show(*prompt_with("⏵⏵ bypass permissions on"))
    agent.report("state=idle")
    agent.wait_for(lambda session: session["permission_mode"] == "bypass")
    assert mode_after(agent, "restart") == "manual"


def test_a_switch_to_default_probes_the_cli_and_changes_nothing_if_the_probe_fails(server, agent):
    before, first_screen = agent.session, server.home / "first-screen"
    first_screen.write_text(" ❯ 1. Yes, I trust this folder")
    refusal = agent.post("restart", permission_mode=None)
    assert (refusal.status_code, "Do you trust this folder?" in refusal.text, agent.session) == (409, True, before)

    first_screen.write_text("\n".join(prompt_with("⏵⏵ accept edits on")))
    assert mode_after(agent, "restart", permission_mode=None) == "acceptEdits"
    assert [each.pid for each in psutil.Process(agent.session["pid"]).parent().children()] == [agent.session["pid"]]
