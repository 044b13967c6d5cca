"""The harness for one real CLI: a real server that launches it, and a scripted model that answers it."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.agents.model_server import ModelServer
from tests.agents.model_steps import Say
from tests.agents.real_cli import RealCli
from tests.agents.user_files import marker_file, project
from tests.support.server import Server
from tests.support.wait import wait_until

# Some CLIs take ten seconds to start on a quiet machine.
TIMEOUT_SECONDS = 60
REPLY = "The lamp is lit."


@dataclass
class FirstProbe:
    """The state after the first probe, before any launch."""

    agent: dict
    model_paths: list
    ran_users_code: bool


@dataclass
class AgentHarness:
    cli: RealCli
    server: Server
    model: ModelServer
    # What `prepare` wrote, by path.
    settings: dict
    first_probe: FirstProbe | None = None

    def start(self):
        self.server.start()
        self.first_probe = FirstProbe(self.probe(), list(self.model.paths), marker_file(self.server).exists())
        return self

    def probe(self, account="default"):
        """Returns the agent as the picker shows it. Retries a probe that times out, as it can on a busy machine."""

        def answer():
            self.server.refresh(self.cli.id, account=account)
            response = self.server.api.get(f"/api/agents/{self.cli.id}", params={"account": account})
            agent = response.raise_for_status().json()
            return "timeout" not in (agent["health"], agent["models"]["health"]) and agent

        return wait_until(answer, TIMEOUT_SECONDS)

    def open(self, **options):
        return self.server.open(self.cli.id, cwd=str(project(self.server)), **options)["id"]

    def sign_in(self, account="default"):
        response = self.server.api.post(f"/api/agents/{self.cli.id}/sign-in", json={"account": account})
        return response.raise_for_status().json()["id"]

    def wait_for_text(self, id, text):
        self.server.wait_for_text(id, text, TIMEOUT_SECONDS)

    def first_turn(self, prompt, **options):
        """Launches with a first prompt, and returns the request that carried it."""
        self.model.script(prompt, Say(REPLY))
        return self._answered(self.open(prompt=prompt, **options), prompt)

    def turn(self, id, prompt):
        """Submits a prompt to a session that is starting, and returns the request that carried it."""
        self.model.script(prompt, Say(REPLY))
        self.wait_for_text(id, self.cli.ready)
        self.server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt}).raise_for_status()
        return self._answered(id, prompt)

    def close_sessions(self):
        for session in self.server.api.get("/api/sessions").raise_for_status().json()["sessions"]:
            self.server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
        _wait_until_none_runs_in(project(self.server))

    def changed_settings(self):
        return [path for path, content in self.settings.items() if not path.exists() or path.read_bytes() != content]

    def _answered(self, id, prompt):
        self.wait_for_text(id, REPLY)
        return next(request for request in reversed(self.model.requests) if request.has_prompt(prompt))


@contextmanager
def make_harness(cli, root):
    """Yields a harness whose server has not been started. On exit, checks that none of its processes is left."""
    server = Server(root)
    with ModelServer() as model:
        try:
            project(server).mkdir()
            cli.prepare(server, model)
            yield AgentHarness(cli, server, model, _settings(cli, server.home))
        finally:
            server.close()
            _wait_until_none_runs_in(root)


def _settings(cli, home):
    files = [path for path in home.rglob("*") if path.is_file() and not path.is_symlink()]
    return {path: path.read_bytes() for path in files if str(path.relative_to(home)) not in cli.state_files}


def _wait_until_none_runs_in(folder):
    def running():
        return [each for each in psutil.process_iter(["cwd"]) if Path(each.info["cwd"] or "/").is_relative_to(folder)]

    wait_until(lambda: not running(), explain=running)
