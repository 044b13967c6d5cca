"""Fixtures for the tests of the tools for agents."""

from tests.support.agent_fixtures import agent, server, server_with_agents  # noqa: F401
