"""Runs a real Termyard server with its own home folder, and wraps its API and commands."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from termyard.features.machines.http_client import LIMITS
from termyard.store.folder import DataFolder
from tests.support.forked import ForkedProcess
from tests.support.wait import wait_until

TERMYARD = Path(sys.executable).with_name("termyard")


class Server:
    """A server with its data and home folders under `root`. `api` is an HTTP client with the owner's token."""

    def __init__(self, root: Path, command=TERMYARD, *, may_fork=True):
        self.root = root
        self.command = command
        self.may_fork = may_fork
        self.home = root / "home"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        # The system's profile would put back the folders in which a developer's own agents are installed.
        (self.home / ".bash_profile").write_text("PS1='$ '\nunset HISTFILE PROMPT_COMMAND\nPATH=~/bin:/usr/bin:/bin\n")
        self.config = self.home / ".config" / "termyard" / "config.toml"
        self.data = root / "data"
        self.token = secrets.token_urlsafe(24)
        self.env = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "SHELL": "/bin/bash"}
        self.env["XDG_CONFIG_HOME"] = str(self.home / ".config")
        self.port = 0
        self.process = None
        self.api = httpx.Client(timeout=60, trust_env=False, verify=False, limits=LIMITS)
        self._output = root / "server.log"
        self._forked_host = None

    # The process

    def start(self, *args, **popen_options):
        """Starts the server. A restart uses the same port, unless `port` has been set to 0."""
        self._output.touch()
        earlier = len(self.output)
        argv = ["serve", "--port", str(self.port), "--data-dir", self.data, *args]
        env = self.env | ({"TERMYARD_TOKEN": self.token} if self.token else {})
        if self._forks(env) and not popen_options:
            if not self.data.exists():
                self._fork_host()
            self.process = self._fork(argv, env, self._output, self._output)
        else:
            with self._output.open("a") as output:
                files = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
                self.process = subprocess.Popen(
                    [self.command, *argv], env=env, cwd=self.root, start_new_session=True, **files, **popen_options
                )

        def printed_link():
            assert self.process.poll() is None, self.output
            return re.search(r"http\S+/login\S+\n", self.output[earlier:])

        self.printed_link = wait_until(printed_link, timeout=60, explain=lambda: self.output)[0].strip()
        listening = psutil.Process(self.process.pid).net_connections("tcp")
        self.port = next(each.laddr.port for each in listening if each.status == psutil.CONN_LISTEN)
        self.url = self.api.base_url = f"{'https' if '--tls-cert' in args else 'http'}://127.0.0.1:{self.port}"
        self.api.headers["Authorization"] = f"Bearer {self.token or (self.data / 'token').read_text().strip()}"
        self.api.get("/healthz").raise_for_status()
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.output

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def reboot(self):
        """Kills the server and the host together, which ends every terminal, and starts the server again."""
        self.kill()
        (host := self.host).kill()
        wait_until(lambda: not is_alive(host))
        return self.start()

    def close(self):
        """Ends the server, the host and every terminal. Fails if the server or the host has logged a traceback."""
        self.api.close()
        try:
            if self.process and self.process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    _terminate(psutil.Process(self.process.pid))
                self.process.wait()
        finally:
            if old_host := DataFolder(self.data).old_host_process():
                _terminate(old_host)
            with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
                if (host := self.host) == self._forked_host or "termyard.host" in host.cmdline():
                    _terminate(host)
        for link in Path(f"/tmp/termyard-{os.getuid()}").glob("*"):
            with suppress(FileNotFoundError):
                if link.readlink() == self.data:
                    link.unlink()
        for log in filter(Path.exists, (self._output, *self.data.glob("*.log"))):
            assert "Traceback" not in log.read_text(), log.read_text()

    @property
    def output(self):
        return self._output.read_text()

    @property
    def host(self):
        return psutil.Process(int((self.data / "host.lock").read_text()))

    def run(self, *args, env=None):
        """Runs another `termyard` command on the same data folder."""
        env = self.env | {"TERMYARD_DATA_DIR": str(self.data)} | (env or {})
        if not self._forks(env):
            argv = [self.command, *args]
            return subprocess.run(argv, env=env, capture_output=True, text=True, timeout=60, cwd=self.root)
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            process = self._fork(args, env, stdout.name, stderr.name)
            try:
                return subprocess.CompletedProcess(args, process.wait(60), stdout.read(), stderr.read())
            finally:
                process.kill()

    def configure(self, text):
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.config.write_text(text)

    def install(self, name, script):
        """Puts an executable on the server's PATH."""
        path = self.bin / name
        path.write_text(script)
        path.chmod(0o755)
        return path

    def _forks(self, env):
        return self.may_fork and self.command == TERMYARD and not any(name.startswith("PYTHON") for name in env)

    def _fork(self, args, env, stdout, stderr):
        return ForkedProcess("termyard", args, env=env, cwd=self.root, stdout=stdout, stderr=stderr)

    def _fork_host(self):
        """Starts a folder's first PTY host, which the server then finds running. It starts any later one itself."""
        (folder := DataFolder(self.data)).create()
        options = {"env": self.env, "cwd": "/", "stdout": os.devnull, "stderr": self._output}
        assert ForkedProcess("termyard.host", [folder.short_path], **options).wait(60) == 0, self.output
        self._forked_host = wait_until(lambda: (self.data / "host.lock").read_text() and self.host)

    # The API

    def sign_in_link(self):
        return self.api.post("/api/sign-in-links").raise_for_status().json()["url"]

    def agents(self):
        return {agent["id"]: agent for agent in self.api.get("/api/agents").raise_for_status().json()["agents"]}

    def refresh(self, agent, **options):
        response = self.api.post("/api/agents/refresh", json={"agent": agent, **options}).raise_for_status()
        return next(each for each in response.json()["agents"] if each["id"] == agent)

    def refusal(self, agent, status=422, **options):
        """Tries a launch that must fail, and returns the error message."""
        response = self.api.post("/api/sessions", json={"agent": agent, "cwd": str(self.home), **options})
        assert response.status_code == status, response.text
        return response.json()["error"]["message"]

    def notices(self):
        return {each["topic"]: each for each in self.api.get("/api/notices").raise_for_status().json()["notices"]}

    def doctor(self):
        """Returns the checks of `termyard doctor` that are not ok, as lines of text."""
        checks = json.loads(self.run("doctor", "--json").stdout)["checks"]
        return ["{verdict} {name}: {message} {remedy}".format(**each) for each in checks if each["verdict"] != "ok"]

    def nodes(self):
        return {node["id"]: node for node in self.api.get("/api/canvas/nodes").json()["nodes"]}

    def clear_canvas(self):
        if ids := list(self.nodes()):
            self.api.post("/api/canvas/close", json={"ids": ids}).raise_for_status()
        for node in self.api.get("/api/canvas/closed").json()["closed"]:
            self.api.delete(f"/api/canvas/closed/{node['id']}").raise_for_status()
        for project in self.api.get("/api/projects").json()["projects"][1:]:
            self.api.delete(f"/api/projects/{project['id']}").raise_for_status()

    def open(self, agent, **options):
        response = self.api.post("/api/sessions", json={"agent": agent, "cwd": str(self.home), **options})
        assert response.status_code == 201, response.text
        return response.json()

    def open_shell(self, **options):
        """Returns once the shell is at its prompt."""
        session = self.open("shell", **options)
        self.wait_for_text(session["id"], "$")
        return session

    def session(self, id):
        return self.api.get(f"/api/sessions/{id}").raise_for_status().json()

    def screen(self, id, scrollback=False):
        response = self.api.get(f"/api/sessions/{id}/screen", params={"scrollback": scrollback})
        return response.raise_for_status().json()["text"]

    def type(self, id, keys):
        self.api.post(f"/api/sessions/{id}/input", json={"data": keys}).raise_for_status()

    def wait_for_text(self, id, text, timeout=20):
        wait_until(lambda: text in self.screen(id), timeout, explain=lambda: f"No {text!r} in:\n{self.screen(id)}")

    def wait_for_state(self, id, state, timeout=20):
        def explain():
            return f"Not {state}: {self.session(id)['status']}\n{self.screen(id)}"

        return wait_until(lambda: (now := self.session(id))["status"]["state"] == state and now, timeout, explain)

    def session_file(self, id):
        """Returns the contents of the session's TERMYARD_SESSION_FILE."""
        return json.loads((self.data / "sessions" / id / "session.json").read_text())

    def link_nodes(self, source, target, **options):
        return (
            self.api.post("/api/links", json={"source": source, "target": target, **options}).raise_for_status().json()
        )

    def hook(self, id, payload):
        details = self.session_file(id)
        headers = {"Authorization": f"Bearer {details['token']}"}
        return self.api.post(details["hook_url"], json=payload, headers=headers).raise_for_status()


def _terminate(process):
    """Sends SIGTERM, so that the process ends its children. If it hangs, it is killed and the test fails."""
    process.resume()
    process.terminate()
    try:
        wait_until(lambda: not is_alive(process), 30, lambda: f"{process} has not ended.")
    except AssertionError:
        process.kill()
        raise


def is_alive(process):
    """Whether a process is running. A zombie counts as gone, since a container may have no init to reap it.

    A process shows as a zombie once its main thread has gone, but its sockets and locks last until the others have.
    """
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False
