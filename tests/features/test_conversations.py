"""Restarting, parking, resuming and forking conversations."""

import json

import psutil
import pytest

from tests.support.fake_claude import FakeClaude, install_fake_claude, reply
from tests.support.fake_cli import CLAUDE_HELP
from tests.support.server import is_alive


@pytest.fixture
def agent(server):
    agent = FakeClaude.open(server, model="opus", effort="high", permission_mode="plan")
    agent.turn()
    return agent


def restarted(agent, **body):
    agent.post("restart", **body).raise_for_status()
    return FakeClaude(agent.server, agent.id)


def value(agent, flag):
    return agent.argv[agent.argv.index(flag) + 1] if flag in agent.argv else None


def test_another_model_resumes_the_conversation_and_is_kept(agent):
    for again in (restarted(agent, model="sonnet"), restarted(agent)):
        flags = [value(again, flag) for flag in ("--resume", "--model", "--effort", "--permission-mode")]
        assert flags == [agent.conversation, "sonnet", None, "plan"]


def test_a_mode_that_the_user_chose_in_the_agent_is_kept(agent):
    agent.fire("UserPromptSubmit", permission_mode="default")
    assert value(restarted(agent), "--permission-mode") == "manual"


def test_a_switch_to_default_is_refused_if_the_cli_does_not_say_what_that_is(agent):
    before = agent.session
    assert "Choose the model by name" in agent.post("restart", model=None).text
    assert agent.session == before


def test_a_kept_mode_or_effort_gives_way_to_a_model_that_lacks_it(server):
    models = [{"value": "opus", "supportsAutoMode": True, "supportedEffortLevels": ["high"]}, {"value": "haiku"}]
    listing = json.dumps({"type": "control_response", "response": {"response": {"models": models}}})
    install_fake_claude(server, {"--help": CLAUDE_HELP, "models": listing})
    agent = FakeClaude(server, server.open("claude", model="opus", effort="high")["id"])
    agent.fire("UserPromptSubmit", permission_mode="auto")
    agent.fire("Stop", permission_mode="auto")
    assert agent.post("restart", model="haiku", permission_mode="auto").status_code == 422

    again = restarted(agent, model="haiku")

    assert [value(again, flag) for flag in ("--model", "--effort", "--permission-mode")] == ["haiku", None, "manual"]


def test_a_missing_folder_is_asked_for_and_a_bad_one_changes_nothing(server):
    (old := server.root / "old").mkdir()
    agent = FakeClaude.open(server, cwd=str(old))
    agent.turn()
    before, new = agent.session, old.rename(server.root / "new")
    for action, body in (("restart", {}), ("restart", {"fresh": True}), ("branch", {})):
        assert agent.post(action, **body).json()["error"]["code"] == "folder_missing"
        assert agent.post(action, cwd=str(old), **body).json()["error"]["code"] == "bad_folder"
    assert (agent.session["pid"], agent.session["cwd"]) == (before["pid"], str(old))
    assert agent.post("branch", cwd=str(new)).json()["cwd"] == str(new)

    server.api.delete(f"/api/sessions/{agent.id}").raise_for_status()
    server.api.post(f"/api/canvas/closed/{agent.id}/reopen").raise_for_status()
    assert agent.session["resume_problem_code"] == "folder_missing"

    for again in (restarted(agent, cwd=str(new)), restarted(agent)):
        assert value(again, "--resume") == agent.conversation
    assert (psutil.Process(again.session["pid"]).cwd(), again.session["resume_problem_code"]) == (str(new), None)


def test_a_refused_switch_leaves_the_agent_running(agent):
    before = agent.session
    assert agent.post("restart", effort="enormous").status_code == 422
    assert agent.session == before


def test_a_cleared_conversation_does_not_come_back(agent):
    agent.fire("SessionStart", source="clear", session_id="cleared")
    assert value(restarted(agent), "--resume") is None


def test_two_agents_each_resume_their_own_conversation_in_their_launch_folder_and_account(server, agent):
    account = server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).json()["id"]
    moved = FakeClaude.open(server, account=account)
    moved.fire("UserPromptSubmit", cwd=str(server.bin))
    moved.fire("Stop", cwd=str(server.bin))
    agent.fire("SessionStart", source="clear", session_id="cleared")
    agent.fire("UserPromptSubmit", session_id="cleared")
    for each in (agent, moved):
        psutil.Process(each.session["pid"]).kill()
        each.wait_for_state("exited")

    def launch_of(again):
        process = psutil.Process(again.session["pid"])
        return value(again, "--resume"), process.cwd(), process.environ().get("CLAUDE_CONFIG_DIR")

    home, accounts_folder = str(server.home), str(server.data / "accounts" / account)
    assert launch_of(restarted(agent)) == ("cleared", home, None)
    assert launch_of(restarted(moved)) == (moved.conversation, home, accounts_folder)


def test_parking_ends_the_processes_of_an_idle_agent_until_it_is_resumed(server, agent):
    process = psutil.Process(agent.session["pid"])
    assert FakeClaude.open(server).post("park").status_code == 409, "It has nothing to resume."
    agent.fire("UserPromptSubmit")
    assert agent.post("park").status_code == 409
    agent.fire("Stop")
    agent.post("seen")

    parked = agent.post("park").raise_for_status().json()

    assert (parked["parked"], parked["status"]["state"], parked["status"]["unread"]) == (True, "exited", False)
    assert not is_alive(process)
    again = restarted(agent)
    assert (value(again, "--resume"), again.session["parked"]) == (agent.conversation, False)


def test_a_failed_resume_is_shown_and_only_the_user_starts_a_new_conversation(agent):
    agent.break_resume()
    agent.post("restart").raise_for_status()
    session = agent.wait_for_state("exited")
    assert "could not be resumed" in session["resume_problem"]
    assert (session["status"]["unread"], session["conversation_id"]) == (True, agent.conversation)

    agent.post("restart").raise_for_status()
    assert agent.wait_for(lambda session: session["resume_problem"])["conversation_id"] == agent.conversation
    assert value(restarted(agent, fresh=True), "--session-id") not in (None, agent.conversation)


def test_a_conversation_whose_transcript_has_gone_is_not_launched(agent):
    agent.write(reply("a"))
    pid = agent.wait_for(lambda session: session["last_message"])["pid"]
    agent.transcript.unlink()
    for action in ("restart", "branch"):
        assert agent.post(action).json()["error"]["code"] == "conversation_lost"
    assert agent.session["pid"] == pid
    assert agent.conversation in agent.session["resume_problem"]


def test_after_a_reboot_one_action_resumes_all_that_were_running(server, agent):
    (folder := server.root / "gone").mkdir()
    without_folder, shell, parked = (
        FakeClaude.open(server, cwd=str(folder)),
        server.open_shell(),
        FakeClaude.open(server),
    )
    parked.turn()
    parked.post("park").raise_for_status()
    assert server.run("stop", "--all").returncode == 0
    server.process.wait()
    folder.rmdir()
    server.start()
    assert [server.session(id)["lost"] for id in (agent.id, shell["id"], parked.id)] == [True, True, False]

    outcome = server.api.post("/api/resume-all").raise_for_status().json()

    assert outcome["resumed"] == [agent.id, shell["id"]]
    assert [(each["session"], each["code"]) for each in outcome["failures"]] == [(without_folder.id, "folder_missing")]
    again = FakeClaude(server, agent.id)
    flags = [value(again, flag) for flag in ("--resume", "--model", "--effort", "--permission-mode")]
    assert (flags, again.session["lost"]) == ([agent.conversation, "opus", "high", "plan"], False)
    assert parked.session["parked"]


def test_a_fork_is_placed_beside_its_parent_and_forks_again_on_restart_until_its_first_turn(server, agent):
    assert FakeClaude.open(server).post("branch").status_code == 409, "It has had no turn."
    assert server.api.post(f"/api/sessions/{server.open_shell()['id']}/branch").status_code == 409
    server.api.patch(f"/api/canvas/nodes/{agent.id}", json={"x": 8600, "y": 6320}).raise_for_status()

    response = agent.post("branch")

    assert (response.status_code, response.json()["parent"]) == (201, agent.id)
    fork = FakeClaude(server, response.json()["id"])
    nodes = {node["id"]: (node["x"], node["y"]) for node in server.api.get("/api/canvas/nodes").json()["nodes"]}
    assert nodes[fork.id] == (9460, 6320)
    for each in (fork, fork := restarted(fork)):
        assert "--fork-session" in each.argv
        assert (value(each, "--resume"), value(each, "--model")) == (agent.conversation, "opus")
    fork.turn()
    assert value(restarted(fork), "--resume") == fork.conversation != agent.conversation
