"""What the real CLIs say of themselves and of their models."""

import pytest

from termyard.agents.registry import known_backends
from tests.agents.clis import CLIS
from tests.agents.install import pinned_version, write


def test_the_verified_backends_are_those_that_run_here():
    assert {id for id, backend in known_backends().items() if backend.is_verified} == CLIS.keys()


@pytest.mark.core
@pytest.mark.parametrize("agent", CLIS)
def test_a_probe_learns_all_without_a_model_request_or_the_users_code(rig, agent):
    cli, found = rig.cli, rig.first_probe.agent

    assert (found["availability"], found["health"], found["backend"]) == ("available", "ok", agent)
    assert found["version"] == pinned_version(cli.package)
    assert found["permission_modes"] == list(cli.modes)
    assert found["capabilities"] == known_backends()[agent].capabilities
    assert (found["models"]["source"], found["models"]["health"]) == (cli.model_source, "ok")
    assert {cli.own_model, cli.choices["model"]} <= {model["id"] for model in found["models"]["items"]}
    assert rig.first_probe.model_paths == []
    assert not rig.first_probe.ran_users_code


@pytest.mark.parametrize("agent", ["claude"])
def test_auto_mode_is_refused_for_a_claude_model_without_it(stopped_rig):
    server = stopped_rig.server
    write(server.home / ".claude" / "settings.json", {"model": "claude-haiku-4-5"})
    server.start()

    refused = {model["id"]: model["refused_permission_modes"] for model in stopped_rig.probe()["models"]["items"]}

    assert (refused["claude-haiku-4-5"], refused["sonnet"]) == (["auto"], [])
    assert "no permission mode 'auto'" in server.refusal("claude", model="claude-haiku-4-5", permission_mode="auto")
