"""Calls Termyard's tools as an agent does, with its session's token."""

import re
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.fake_cli import CLAUDE_HELP, FakeCli, claude_models
from tests.support.wait import wait_until

HELP = CLAUDE_HELP.replace('"manual"', '"bypassPermissions", "manual"')


def install_idle_claude(server):
    """Installs a fake Claude Code that offers every permission mode and does nothing but wait."""
    models = claude_models("opus", "haiku").replace('"Opus"', '"Opus", "supportsAutoMode": true')
    return FakeCli(server, help=HELP, models=models)


class Agent:
    """A session, as the caller of tools."""

    def __init__(self, server, id):
        self.server, self.id = server, id
        self.headers = {"Authorization": f"Bearer {server.session_file(id)['token']}"}

    @classmethod
    def open(cls, server, agent="claude", **options):
        return cls(server, server.open(agent, **options)["id"])

    def send(self, operation, /, **input):
        return self.server.api.post(f"/mcp/tools/{operation.replace('.', '_')}", json=input, headers=self.headers)

    def call(self, operation, /, **input):
        response = self.send(operation, **input)
        assert response.is_success, response.text
        return response.json()

    def refusal(self, operation, /, **input):
        """Makes a call that must fail, and returns its HTTP status and error code."""
        response = self.send(operation, **input)
        assert response.is_error, response.text
        return response.status_code, response.json()["error"]["code"]

    def child(self, agent="claude", **input):
        return Agent(self.server, self.call("session.open", **{"agent": agent, "cwd": "."} | input)["id"])

    def ask(self, operation, /, **input):
        """Makes a call that needs the user's consent, and returns the id of the consent request."""
        error = self.send(operation, **input).json()["error"]
        assert error["code"] == "consent_pending", error
        return re.search(r"the id (\w+)", error["message"])[1]

    @property
    def session(self):
        return self.server.session(self.id)

    def answer(self, request, decision, **more):
        """Answers one of this session's requests as the user."""
        body = {"request": request, "decision": decision, **more}
        return self.server.api.post(f"/api/sessions/{self.id}/answer", json=body)

    def report(self, state, message=None):
        self.server.hook(self.id, {"state": state, "message": message})

    def wait_for_integration(self, state, timeout=20):
        wait_until(lambda: self.session["integration"]["state"] == state, timeout, explain=lambda: self.session)


@asynccontextmanager
async def mcp_client(server, *args, env=None, **options):
    """Connects the official MCP client to a new `termyard mcp` process."""
    command = StdioServerParameters(command=str(server.command), args=["mcp", *args], env=server.env | (env or {}))
    async with Client(command, **options) as client:
        yield client
