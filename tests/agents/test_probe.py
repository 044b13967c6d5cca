"""Probing the real CLIs for their versions, capabilities and models."""

import pytest

from termyard.agents.registry import known_backends
from tests.agents.clis import CLIS
from tests.agents.install import pinned_version, write


def test_every_verified_backend_has_a_real_cli_test():
    assert {id for id, backend in known_backends().items() if backend.is_verified} == CLIS.keys()


@pytest.mark.core
@pytest.mark.parametrize("agent", CLIS)
def test_a_probe_finds_everything_without_a_model_request_or_running_the_users_code(harness, agent):
    cli, found = harness.cli, harness.first_probe.agent

    assert (found["availability"], found["health"], found["backend"]) == ("available", "ok", agent)
    assert found["version"] == pinned_version(cli.package)
    assert found["permission_modes"] == list(cli.modes)
    assert found["capabilities"] == known_backends()[agent].capabilities
    assert (found["models"]["source"], found["models"]["health"]) == (cli.model_source, "ok")
    assert {cli.own_model, cli.choices["model"]} <= {model["id"] for model in found["models"]["items"]}
    assert harness.first_probe.model_paths == []
    assert not harness.first_probe.ran_users_code


@pytest.mark.parametrize("agent", ["claude"])
def test_auto_mode_is_refused_for_a_claude_model_without_it(stopped_harness):
    server = stopped_harness.server
    write(server.home / ".claude" / "settings.json", {"model": "claude-haiku-4-5"})
    server.start()

    refused = {model["id"]: model["refused_permission_modes"] for model in stopped_harness.probe()["models"]["items"]}

    assert (refused["claude-haiku-4-5"], refused["sonnet"]) == (["auto"], [])
    assert "no permission mode 'auto'" in server.refusal("claude", model="claude-haiku-4-5", permission_mode="auto")
