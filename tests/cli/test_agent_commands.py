"""The commands that need no server: `run`, `agents` and `doctor`."""

import json
import subprocess
import sys

import pytest

from tests.cli.test_commands import assert_refused
from tests.support.fake_cli import FakeCli

REPORTER = """#!/bin/sh
case "$1" in --help|--version) exit ;; esac
printf '%s|' "$$" "$TERM" "$TMUX" "$CLAUDECODE$TERMYARD_TOKEN" "$@"
yes | head -c 0
exit 7
"""


@pytest.fixture
def home(stopped_server):
    FakeCli(stopped_server)
    return stopped_server


def test_run_execs_the_agent_in_the_current_terminal(home):
    home.install("mine", REPORTER)
    home.configure("[agents.mine]\nargs = []")
    env = home.env | {"TERM": "screen", "TMUX": "outer", "CLAUDECODE": "1", "TERMYARD_TOKEN": home.token}
    argv = [home.command, "mine", "--data-dir", home.data, "--", "--flag", "two words"]

    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout.read() == f"{process.pid}|screen|outer||--flag|two words|"
    assert process.returncode == 7


def test_a_dry_run_prints_the_plan_with_secrets_masked(home):
    home.configure(
        '[defaults.claude]\nargs = ["--api-key", "hunter2", "--token=hunter3"]\npermission_mode = "manual"\n'
        'env = { MY_TOKEN = "hunter4", PROXY = "http://me:hunter5@proxy.test", PLAIN = "shown" }'
    )
    env = {"ANTHROPIC_API_KEY": "hunter6", "CLAUDECODE": "1"}
    result = home.run("run", "claude", "--dry-run", "--model", "opus", "--", "--extra", "hunter6", env=env)

    plan = json.loads(result.stdout)
    assert "hunter" not in result.stdout + result.stderr
    masked = ["--api-key", "***", "--token=***"]
    assert plan["argv"][1:] == [*masked, "--permission-mode", "manual", "--model", "opus", "--extra", "***"]
    assert (plan["env"]["PLAIN"], plan["api_key_variable"]) == ("***", "ANTHROPIC_API_KEY")
    assert "CLAUDECODE" in plan["unset"]


def test_run_passes_the_same_preflight(home):
    assert_refused(home.run("run", "claude", "--model", "opsu"), 2, "Valid choices: opus, sonnet")
    assert_refused(home.run("serv"), 2, "no agent 'serv'")
    assert_refused(home.run("codex"), 1, "npm install -g @openai/codex")


def test_agents_lists_what_can_be_used(home):
    agents = {agent["id"]: agent for agent in json.loads(home.run("agents", "--json").stdout)["agents"]}
    assert (agents["claude"]["version"], agents["claude"]["models"]["source"]) == ("1.2.3", "runtime")
    assert agents["codex"]["availability"] == "missing"
    assert ["claude", "available", "1.2.3", "2"] in [
        line.split()[:4] for line in home.run("agents").stdout.splitlines()
    ]


def test_doctor_reports_problems_and_their_remedies(home):
    healthy = home.run("doctor")
    assert (healthy.returncode, "npm install -g @openai/codex" in healthy.stdout) == (0, True)

    home.configure('[agents.mine]\ncommand = "gone --fast"')
    result = home.run("doctor", "--json")
    (problem,) = [check for check in json.loads(result.stdout)["checks"] if check["verdict"] == "problem"]
    assert (result.returncode, problem["name"]) == (1, "mine")
    assert "put its arguments in `args`" in problem["message"]

    home.configure("[agents.claude]")
    result = home.run("doctor", "--json")
    assert (result.returncode, json.loads(result.stdout)["ok"]) == (2, False)


@pytest.mark.parametrize("args", [["doctor"], ["run", "claude", "--dry-run"], ["ctl", "session.list"]])
def test_only_serve_loads_the_web_framework(home, args):
    argv = [sys.executable, "-X", "importtime", "-m", "termyard", *args, "--data-dir", home.data]
    imports = subprocess.run(argv, env=home.env, capture_output=True, text=True).stderr
    assert "pydantic" in imports
    assert "starlette" not in imports
