"""Fixtures for the tests of links."""

from tests.support.agent_fixtures import agent, server, server_with_agents  # noqa: F401
