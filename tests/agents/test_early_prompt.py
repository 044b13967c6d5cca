"""A prompt that is sent while its CLI is still starting."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.model_steps import Say
from tests.agents.scenarios.terminal import unique
from tests.agents.user_files import project
from tests.support.git import Repository
from tests.support.wait import wait_until


def send(harness, id, prompt):
    """Sends a prompt, waits for its turn to end, and returns the request that carried it."""
    harness.model.script(prompt, step := Say(unique("It is done")))
    harness.server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt}).raise_for_status()
    harness.wait_for_text(id, step.text)
    harness.server.wait_for_state(id, "done")
    return harness.model.request_for(step)


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", CLIS)
def test_an_early_prompt_arrives_after_a_launch_and_after_a_resume(harness):
    id = harness.open(cols=100, rows=30)
    send(harness, id, "Light the lamp")

    harness.server.api.post(f"/api/sessions/{id}/restart").raise_for_status()

    assert send(harness, id, "Trim the wick").has_prompt("Light the lamp")


@pytest.mark.parametrize("agent", CLIS)
def test_an_early_prompt_arrives_after_a_worktree_set_up_has_written_to_the_screen(stopped_harness):
    harness = stopped_harness.start()
    server, repository = harness.server, Repository.create(harness.server.root / "app")
    trusted = project(server)
    trusted.rename(server.root / "aside")  # The worktree takes its place, so that no CLI asks about trust.
    worktree = {"branch": trusted.name, "location": str(trusted.parent), "set_up": "echo Installed; read answer"}
    body = {"agent": harness.cli.id, "cwd": str(repository.path), "worktree": worktree}
    id = server.api.post("/api/worktrees", json=body).raise_for_status().json()["id"]
    server.wait_for_state(id, "working")
    server.type(id, "\r")
    wait_until(lambda: server.session(id)["status"]["state"] != "working")

    assert send(harness, id, "Light the lamp").has_prompt("Light the lamp")
