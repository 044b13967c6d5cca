"""Programs written for a release still work: its API, commands, config file and plug-ins."""

import json
import re
import runpy
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.release.compare import api_breaks
from tests.release.releases import CHECKOUT, DELIBERATE_BREAKS, KEPT, RELEASES, assert_no_breaks
from tests.support.agent import Agent
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.plugins import install_source
from tests.support.server import Server

# The config file and the plug-in of the latest release hold all that those before it had.
LATEST = KEPT / list(RELEASES)[-1]
ENTRY_POINTS = """
[termyard.backends]
sample = released_plugin:BACKEND

[termyard.modules]
sample = released_plugin:module
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server with the plug-in. Its config names a machine, since it would otherwise lack that module's routes."""
    with closing(Server(tmp_path_factory.mktemp("interfaces"))) as server:
        install_source(server, "released_plugin", (LATEST / "released_plugin.py").read_text(), ENTRY_POINTS)
        install_recorder(server, "sample")
        server.install("ssh", "#!/bin/sh\nexit 255\n")
        server.configure('[machines.gpu]\nssh = "gpu.test"\n')
        yield server.start()


def test_the_changelog_has_every_release_and_every_deliberate_break():
    changelog = " ".join((CHECKOUT / "CHANGELOG.md").read_text().split())
    wanted = [*(f"## {version}" for version in RELEASES), *DELIBERATE_BREAKS.values()]
    assert [text for text in wanted if not text or text not in changelog] == []


@pytest.mark.parametrize("version", RELEASES)
def test_the_api_has_all_that_the_release_had(server, version):
    released = json.loads((KEPT / version / "openapi.json").read_text())
    current = server.api.get("/api/openapi.json").raise_for_status().json()
    assert_no_breaks(api_breaks(released, current))


@pytest.mark.parametrize("version", RELEASES)
def test_every_command_takes_the_flags_that_it_took(version, monkeypatch, capsys, tmp_path):
    # If a command did run, it must not find the developer's own server or files.
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TERMYARD_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))

    def takes(command, flags):
        """With `--help` in front the flags are parsed, and the command does not run."""
        monkeypatch.setattr(sys, "argv", [*command.split(), "--help", *flags])
        with pytest.raises(SystemExit) as exit:
            runpy.run_module("termyard", run_name="__main__")
        usage = " ".join(re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out).split())
        return exit.value.code == 0 and f"{command} [OPTIONS]" in usage

    breaks = []
    for line in (KEPT / version / "commands.txt").read_text().splitlines():
        command, flags = line.partition(" --")[0], re.findall(r"--\S+", line)
        if not takes(command, flags):
            refused = [f"{command} {flag}" for flag in flags if not takes(command, [flag])]
            breaks += [f"{each} is gone" for each in (refused if takes(command, []) else [command])]

    assert_no_breaks(breaks)
    assert not takes("termyard serve", ["--never-released"]), "This test would miss a flag that is gone."


def test_a_config_file_with_every_key_is_accepted(stopped_server):
    server = stopped_server
    install_recorder(server, "wrapped")
    server.configure((LATEST / "every-key.toml").read_text())

    run = server.run("run", "gateway", "--dry-run", "--model", "team", "--prompt", "Begin")

    assert run.returncode == 0, run.stderr
    plan = json.loads(run.stdout)
    assert {"--debug", "plan", "team", "--task", "Begin", "--mcp-config"} <= {
        each.partition("=")[0] for each in plan["argv"]
    }
    assert "GATEWAY" in plan["env"]


def test_a_plug_ins_agent_is_launched_as_its_backend_defines(server):
    assert "sample" in server.agents(), server.output
    id = server.open("sample", model="big", permission_mode="plan", title="Mine", prompt="Begin")["id"]
    launch = recorded_launch(server, id)

    line = " ".join(launch["argv"])
    assert [
        each for each in ("--always", "--plan", "--model big", "--title Mine", "--prompt Begin") if each not in line
    ] == []
    assert Path(launch["argv"][launch["argv"].index("--servers") + 1]).read_text() == "termyard"
    assert launch["env"]["SEEN"] == str(server.home)


def test_a_plug_ins_operation_gets_its_caller_its_services_and_the_dispatcher(server):
    by_user = server.api.post("/api/sample/notes", json={"text": "From the user"})
    assert by_user.status_code == 201, by_user.text + server.output
    agent = Agent.open(server, "sample")
    by_agent = agent.call("sample.note", text="From an agent")

    assert by_user.json().items() >= {"session": None, "devices": 0, "log": ["started"]}.items()
    assert (by_agent["session"], server.nodes()[by_agent["note"]]["text"]) == (agent.id, "From an agent")
    assert server.api.post("/api/sample/wait").is_success
    assert server.api.post("/api/sample/wait", headers=agent.headers).status_code == 403


def test_a_plug_ins_errors_map_to_http_statuses(server):
    statuses = {"Problem": 500, "Forbidden": 403, "NotFound": 404, "Conflict": 409, "Invalid": 422}
    responses = {name: server.api.post("/api/sample/failures", json={"text": name}) for name in statuses}

    assert {name: response.status_code for name, response in responses.items()} == statuses
    assert {response.json()["error"]["message"] for response in responses.values()} == {"As asked."}
