"""Real CLIs in a new worktree: after its set-up command, and as a fork."""

from pathlib import Path

import pytest

from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.user_files import project
from tests.support.git import Repository


@pytest.mark.parametrize("agent", ["copilot", "gemini"])
def test_after_the_set_up_its_trust_dialog_is_blocked_and_its_first_prompt_is_answered(stopped_harness, agent):
    harness = stopped_harness.start()
    server, repository = harness.server, Repository.create(harness.server.root / "app")
    harness.model.script("Trim the wick", Say(REPLY))
    worktree = {"branch": "wick", "location": str(server.root / "trees"), "set_up": "touch ready"}
    body = {"agent": agent, "cwd": str(repository.path), "prompt": "Trim the wick", "worktree": worktree}
    id = server.api.post("/api/worktrees", json=body).raise_for_status().json()["id"]

    request = server.wait_for_state(id, "blocked", TIMEOUT_SECONDS)["status"]["request"]
    assert request["summary"] == "Do you trust this folder?"
    assert (server.root / "trees/wick/ready").exists()
    if agent == "gemini":  # It answers behind its dialog, and is resumed after it.
        harness.wait_for_text(id, REPLY)
    server.type(id, "\r")
    server.wait_for_state(id, "idle" if agent == "gemini" else "done", TIMEOUT_SECONDS)
    harness.wait_for_text(id, REPLY)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_fork_goes_on_in_its_worktree_with_the_conversation_so_far(stopped_harness, agent):
    harness = stopped_harness.start()
    server, repository = harness.server, Repository.create(project(harness.server))
    harness.model.script("Trim the wick", Say(REPLY))
    harness.model.script("Try a new wick", Say("It burns."))
    parent = harness.open(prompt="Trim the wick")
    server.wait_for_state(parent, "done", TIMEOUT_SECONDS)
    repository.write({"wick": "short"})

    fork = (
        server.api.post(f"/api/sessions/{parent}/worktree", json={"prompt": "Try a new wick"}).raise_for_status().json()
    )

    harness.wait_for_text(fork["id"], "It burns.")
    request = next(each for each in reversed(harness.model.requests) if each.has_prompt("Try a new wick"))
    assert "Trim the wick" in request.text
    assert server.wait_for_state(fork["id"], "done", TIMEOUT_SECONDS)["folder"] == fork["cwd"] != str(repository.path)
    assert Path(fork["cwd"], "wick").read_text() == "short"
