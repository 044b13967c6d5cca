"""Grok and Kimi Code before their first turn: signed out, in a folder that is not trusted, and started by hand."""

import pytest

from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Say
from tests.agents.scenarios.terminal import reply
from tests.agents.user_files import project
from tests.support.wait import wait_until

CONFIGS = {"grok": ".grok/config.toml", "kimi": ".kimi-code/config.toml"}
# The text of each CLI's trust dialog, and the key that accepts it.
TRUST = {"grok": ("Do you trust", "y"), "kimi": ("Trust this project?", "\r")}


def request_of(server, id):
    return wait_until(lambda: server.session(id)["status"]["request"], TIMEOUT_SECONDS, lambda: server.screen(id))


def check_takes_no_prompt(server, id):
    response = server.api.post(f"/api/sessions/{id}/prompt", json={"text": "yes, go on"})
    assert response.json()["error"]["code"] == "dialog_open"


@pytest.mark.parametrize("agent", CONFIGS)
def test_a_cli_that_is_signed_out_says_so_and_takes_no_prompt(stopped_harness, agent):
    server = stopped_harness.server
    (server.home / CONFIGS[agent]).unlink()
    harness = stopped_harness.start()
    assert harness.first_probe.agent["auth"] == "signed_out"

    id = harness.open()
    assert request_of(server, id)["kind"] == "auth"
    check_takes_no_prompt(server, id)


@pytest.mark.parametrize("agent", TRUST)
def test_a_first_prompt_waits_for_the_user_to_trust_the_folder(stopped_harness, agent):
    server, (dialog, key) = stopped_harness.server, TRUST[agent]
    server.env.pop("KIMI_CODE_TRUST_WORKSPACE", None)
    write(project(server) / "AGENTS.md", "Keep the lamp lit.")
    harness = stopped_harness.start()
    harness.model.script("Light the lamp", Say(REPLY))

    harness.wait_for_text(id := harness.open(prompt="Light the lamp"), dialog)
    assert not request_of(server, id)["answerable"]
    check_takes_no_prompt(server, id)
    server.type(id, key)
    assert server.wait_for_state(id, "done", TIMEOUT_SECONDS)["status"]["request"] is None
    harness.wait_for_text(id, REPLY)


@pytest.mark.parametrize("agent", ["grok"])
def test_an_integrated_grok_has_a_status_in_a_shell_and_shows_no_error_elsewhere(stopped_harness):
    server = stopped_harness.server
    assert server.run("integrate", "grok").returncode == 0
    harness = stopped_harness.start()
    for command in ("env -u TERMYARD_HOOK grok", "grok"):
        server.type(id := server.open_shell(cwd=str(project(server)))["id"], f"{command}\r")
        harness.wait_for_text(id, harness.cli.ready)
        harness.model.script("Light the lamp", step := reply())
        server.api.post(f"/api/sessions/{id}/prompt", json={"text": "Light the lamp"}).raise_for_status()
        server.wait_for_state(id, "working")
        step.finish.set()
        server.wait_for_state(id, "done" if command == "grok" else "idle")
        assert "hook" not in server.screen(id).lower()
