"""Fixtures for tests in which agents call tools: a server with several fake agents, and one running agent."""

import pytest

from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import install_recorder

CONFIG = """
[agents.wild]
base = "claude"
command = "claude"
permission_mode = "bypass"

[agents.slow]
base = "claude"

[agents.runner]
base = "shell"
command = "bash"
prompt_args = ["-c", "{prompt}"]
"""


@pytest.fixture(scope="module")
def server_with_agents(shared_server):
    install_idle_claude(shared_server)
    for name in ("pi", "openclaude"):
        install_recorder(shared_server, name)
    shared_server.configure(CONFIG)
    return shared_server


@pytest.fixture
def server(server_with_agents):
    yield server_with_agents
    server_with_agents.clear_canvas()


@pytest.fixture
def agent(server):
    return Agent.open(server)
