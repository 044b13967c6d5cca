"""`termyard service` on macOS, against a fake `launchctl` that really runs the job."""

import json
import os
import plistlib
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.support import fake_launchctl
from tests.support.daemons import free_port, is_listening
from tests.support.fakes import install_python
from tests.support.server import Server, is_alive

pytestmark = pytest.mark.slow

# Only the service's own modules take this for a Mac, since the rest has to work here.
AS_ON_A_MAC = """
import sys, types
from termyard.cli import main, service
service.sys = service.command.sys = types.SimpleNamespace(platform="darwin", executable=sys.executable)
main.main()
"""
JOB = f"gui/{os.getuid()}/termyard.server"


class Mac:
    def __init__(self, server):
        self.server = server
        self.plist = server.home / "Library" / "LaunchAgents" / "termyard.server.plist"
        self.logs = server.home / "Library" / "Logs" / "termyard"
        self.state = server.home / "launchd"
        self.state.mkdir()
        install_python(server, "launchctl", Path(fake_launchctl.__file__).read_text())

    def service(self, *args, env=None, status=0):
        argv = [sys.executable, "-c", AS_ON_A_MAC, "service", *args]
        result = subprocess.run(argv, env=self.server.env | (env or {}), capture_output=True, text=True, timeout=90)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    def install(self, **options):
        """Installs on a new port, and points the test's client there."""
        server, port = self.server, free_port()
        output = self.service("install", "--data-dir", server.data, "--port", str(port), **options)
        server.api.base_url = f"http://127.0.0.1:{port}"
        server.api.headers["Authorization"] = f"Bearer {server.run('token').stdout.strip()}"
        assert is_listening(port)
        return output

    @property
    def job(self):
        return plistlib.loads(self.plist.read_bytes())

    @property
    def process(self):
        return psutil.Process(int((self.state / "pid").read_text()))

    @property
    def changes(self):
        calls = map(json.loads, (self.state / "calls").read_text().splitlines())
        return [call for call in calls if call[0] != "print"]


@pytest.fixture
def mac(tmp_path):
    with closing(Server(tmp_path / "Zoë's <Mac> & 100% $HOME", may_fork=False)) as server:
        yield Mac(server)
        server.run("stop")


def test_the_job_serves_with_no_secret_in_its_file_its_arguments_or_its_logs(mac):
    (mac.state / "disabled").touch()
    output = mac.install(env={"TERMYARD_TOKEN": mac.server.token, "TERMYARD_SAVE_SCREENS": "false"})

    assert mac.changes == [["enable", JOB], ["bootstrap", f"gui/{os.getuid()}", str(mac.plist)]]
    assert f"launchctl kickstart -k {JOB}" in output
    assert "TERMYARD_TOKEN is left out" in output
    expected = {"AbandonProcessGroup": True, "KeepAlive": {"SuccessfulExit": False}, "ProcessType": "Interactive"}
    assert mac.job.items() >= expected.items()
    assert f"--data-dir={mac.server.data}" in mac.process.cmdline()
    assert mac.process.environ()["TERMYARD_SAVE_SCREENS"] == "False"
    assert mac.plist.stat().st_mode & 0o777 == 0o644  # launchd refuses a file that others can write.
    assert mac.server.open_shell()["pid"]
    written = "".join(path.read_text() for path in (mac.plist, mac.logs / "server.log", mac.logs / "output.log"))
    assert "is running at" in written
    for secret in ("code=", mac.server.token, mac.server.run("token").stdout.strip()):
        assert secret not in written


def test_terminals_outlive_a_second_install_and_the_removal(mac):
    server = mac.server
    mac.install()
    session, first = server.open_shell(), mac.process

    mac.install()

    assert not is_alive(first)
    assert [call[0] for call in mac.changes[2:]] == ["bootout", "enable", "bootstrap", "bootstrap"]
    server.type(session["id"], "echo pid $$\r")
    server.wait_for_text(session["id"], f"pid {session['pid']}")

    second = mac.process
    assert "Terminals go on running" in mac.service("remove")
    assert (is_alive(second), mac.plist.exists(), is_alive(psutil.Process(session["pid"]))) == (False, False, True)
    assert "There is no" in mac.service("remove")


def test_it_takes_over_from_a_server_that_was_started_by_hand(mac):
    session = mac.server.start().open_shell()
    assert "has stopped" in mac.install()
    assert mac.server.process.wait(30) == 0
    assert mac.server.session(session["id"])["pid"] == session["pid"]


def test_without_a_desktop_it_is_left_for_the_next_login_and_the_running_server_stays(mac):
    mac.server.start()
    (mac.state / "no-desktop").touch()
    assert "when you next do" in mac.service("install", "--data-dir", mac.server.data)
    assert (mac.job["RunAtLoad"], mac.changes, mac.server.process.poll()) == (True, [], None)
    assert "Removed" in mac.service("remove")


def test_the_usual_folders_of_a_mac_set_no_variable_that_terminals_would_inherit(mac):
    (mac.state / "no-desktop").touch()
    usual = str(mac.server.home / "Library" / "Application Support")
    mac.service("install", env={"XDG_CONFIG_HOME": usual, "XDG_DATA_HOME": usual})
    assert mac.job["EnvironmentVariables"] == {}


def test_a_refusal_by_launchd_is_passed_on(mac):
    (mac.state / "refuses").touch()
    assert "Operation not permitted. Check" in mac.service("install", "--data-dir", mac.server.data, status=1)


def test_a_path_that_a_property_list_cannot_hold_changes_nothing(mac):
    assert "control character" in mac.service("install", "--data-dir", mac.server.root / "a\x01b", status=2)
    assert not mac.plist.exists()


def test_a_file_of_someone_else_is_left_alone(mac):
    mac.plist.parent.mkdir(parents=True)
    mac.plist.write_bytes(theirs := plistlib.dumps({"Label": "termyard.server"}))
    for command in ("install", "remove"):
        assert "was not written by Termyard" in mac.service(command, status=1)
    assert (mac.plist.read_bytes(), (mac.state / "calls").exists()) == (theirs, False)
