"""A real CLI that takes over a terminal from a worktree's set-up command."""

import pytest

from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.model_steps import Say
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
