"""How an agent gets Termyard's tools. tests/agents checks that the real CLIs accept them."""

import json
import stat
import subprocess
from pathlib import Path

import pytest

from termyard.agents.mcp import McpSite, NotSetUp, start_script
from termyard.agents.registry import known_backends
from termyard.model.config import McpServer
from termyard.model.errors import BadUsage
from termyard.model.settings import read_agents_config
from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import install_python, install_recorder, recorded_launch

CONFIG = """
[mcp_servers.docs]
command = "~/my tools/docs"
args = ["--índice"]
env = { DOCS_KEY = "hunter2-hunter2" }

[mcp_servers.resting]
command = "resting"
enabled = false

[agents.work]
base = "claude"
command = "claude"

[agents.plain]
command = "recorder"

[agents.told]
command = "recorder"
instruction_flag = "--system"
"""


@pytest.fixture(scope="module")
def server(shared_server):
    install_idle_claude(shared_server)
    for name in ("recorder", "codex", "copilot", "opencode", "pi", "gemini", "grok"):
        install_recorder(shared_server, name)
    shared_server.configure(CONFIG)
    return shared_server


def launch(server, agent, **options):
    session = server.open(agent, **options)
    return session, recorded_launch(server, session["id"])


def claudes_file(argv):
    return Path(next(each for each in argv if each.startswith("--mcp-config=")).partition("=")[2])


def test_mcp_servers_are_passed_in_a_private_folder_that_is_deleted_on_close(server):
    session, launched = launch(server, "work", prompt="Hello")
    path = claudes_file(launched["argv"])
    servers = json.loads(path.read_text())["mcpServers"]

    assert list(servers) == ["termyard", "docs"]
    assert (servers["docs"]["command"], servers["docs"]["args"]) == (f"{server.home}/my tools/docs", ["--índice"])
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]
    assert (launched["argv"][-1], session["integration"]["state"]) == ("Hello", "connecting")
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    assert not path.parent.exists()


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "opencode", "pi"])
def test_no_secret_of_a_server_is_in_the_agents_argv_or_environment(server, agent):
    session, launched = launch(server, agent)
    files = [path.read_text() for path in (server.data / "sessions" / session["id"]).rglob("*") if path.is_file()]

    assert "hunter2" not in json.dumps(launched)
    assert server.session_file(session["id"])["token"] not in json.dumps(launched)
    assert any("hunter2" in text for text in files)


def test_a_start_script_passes_every_word_as_it_is():
    word = 'it\'s $HOME; `id` \\ "é"\n'
    server = McpServer(command="/bin/sh", args=["-c", 'printf %s "$WORD$0"', word], env={"WORD": word})
    assert subprocess.check_output(["/bin/sh", "-c", start_script(server)], text=True) == word * 2


@pytest.mark.parametrize(("agent", "flag"), [("told", "--system"), ("grok", "--rules")])
def test_without_mcp_an_instruction_flag_points_at_ctl_and_leaves_the_prompt_alone(server, agent, flag):
    session, launched = launch(server, agent, prompt="Hello")
    assert "$TERMYARD_CTL" in launched["argv"][launched["argv"].index(flag) + 1]
    assert (launched["argv"][-1], session["integration"]["state"]) == ("Hello", "cli-fallback")

    Agent(server, session["id"]).call("self.get")
    assert server.session(session["id"])["integration"]["state"] == "connected"


def test_without_mcp_or_a_flag_the_instructions_join_only_an_existing_first_prompt(server):
    session, launched = launch(server, "plain", prompt="Hello")
    (prompt,) = launched["argv"]
    assert (prompt.splitlines()[0], "$TERMYARD_CTL" in prompt) == ("Hello", True)
    assert session["integration"]["state"] == "cli-fallback"

    for options, argv in (({}, []), ({"prompt": "/init"}, ["/init"])):
        session, launched = launch(server, "plain", **options)
        assert (launched["argv"], session["integration"]["state"]) == (argv, "needs-setup")
        assert "instruction_flag" in session["integration"]["remedy"]
    assert server.open("shell")["integration"] is None


def test_gemini_must_be_integrated_with_the_current_servers(server):
    def integration():
        return server.open("gemini")["integration"]

    assert integration() == {"state": "needs-setup", "remedy": "Run `termyard integrate gemini`, and restart it."}
    assert server.run("integrate", "gemini").returncode == 0
    assert integration()["state"] == "connecting"
    assert not [path for path in (server.home / ".gemini").rglob("*.*") if "hunter2" in path.read_text()]

    server.configure(f'{CONFIG}\n[mcp_servers.new]\ncommand = "new"')
    assert integration()["state"] == "needs-setup"
    server.configure(CONFIG)


def test_an_agent_that_never_connects_to_the_tools_is_flagged_until_it_does(server):
    agent = Agent.open(server)
    agent.report("done")
    agent.wait_for_integration("needs-setup", timeout=40)
    assert "/mcp" in agent.session["integration"]["remedy"]

    server.api.get("/mcp/tools", headers=agent.headers).raise_for_status()
    assert agent.session["integration"] == {"state": "connected", "remedy": None}


def test_run_gives_the_users_servers_alone_and_the_next_run_clears_its_files(server):
    source = "import sys\nif '--mcp-config=' in sys.argv[1]: print(open(sys.argv[1].partition('=')[2]).read())"
    install_python(server, "printer", source)
    server.configure(f'{CONFIG}\n[agents.printer]\nbase = "claude"')

    dry = server.run("run", "printer", "--dry-run").stdout
    assert "hunter2" not in dry
    assert not claudes_file(json.loads(dry)["argv"]).exists()
    for _ in range(2):
        assert list(json.loads(server.run("run", "printer").stdout)["mcpServers"]) == ["docs"]
        assert len(list((server.data / "runs").iterdir())) == 1
    server.configure(CONFIG)


def test_opencode_keeps_the_users_own_config_variables(tmp_path):
    def attach(**env):
        return known_backends()["opencode"].mcp.attach(McpSite({"docs": McpServer(command="docs")}, tmp_path, env)).env

    assert list(attach(OPENCODE_CONFIG_CONTENT="{}")) == ["OPENCODE_CONFIG"]
    (merged,) = attach(OPENCODE_CONFIG="/mine.json", OPENCODE_CONFIG_CONTENT='{"mcp": {"own": {}}, "x": 1}').values()
    assert json.loads(merged) == {"x": 1, "mcp": {"own": {}, "docs": {"type": "local", "command": ["docs"]}}}
    with pytest.raises(NotSetUp):
        attach(OPENCODE_CONFIG="/mine.json", OPENCODE_CONFIG_CONTENT="{ // mine")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[mcp_servers.Termyard]\ncommand = "x"', "Termyard's own"),
        ('[mcp_servers."a.b"]\ncommand = "x"', "a name is"),
        ('[mcp_servers.docs]\nurl = "https://example.com"', "unknown key 'url'"),
        ("[mcp_servers.docs]\nargs = []", "`command` is missing"),
        ('[mcp_servers.docs]\ncommand = "x"\nenv = { "A B" = "c" }', "env"),
    ],
)
def test_a_bad_server_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadUsage, match=cause):
        read_agents_config(Path("config.toml"), text)
