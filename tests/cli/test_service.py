"""`termyard service` and its systemd unit."""

import configparser
import shlex
import subprocess

import pytest

from tests.support.daemons import free_port, is_listening
from tests.support.wait import wait_until


@pytest.fixture
def unit(stopped_server):
    return stopped_server.home / ".config" / "systemd" / "user" / "termyard.service"


def service_in(unit):
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read(unit)
    return parser["Service"]


def test_systemd_accepts_the_unit_whatever_is_in_its_paths(stopped_server, unit, tmp_path):
    flags = ("--data-dir", tmp_path / 'my "dätä" 100% $HOME', "--public-url", "https://a.test/agents")
    assert stopped_server.run("service", "install", *flags).returncode == 0

    env = stopped_server.env | {"XDG_RUNTIME_DIR": str(tmp_path)}
    verdict = subprocess.run(["systemd-analyze", "--user", "verify", unit], env=env, capture_output=True, text=True)

    assert (verdict.returncode, verdict.stderr) == (0, "")
    assert r"my \x22dätä\x22 100%% $$HOME" in service_in(unit)["ExecStart"]
    assert service_in(unit)["KillMode"] == "process"


def test_its_command_serves_without_a_secret_in_the_unit_or_the_journal(stopped_server, unit):
    server, port = stopped_server, free_port()
    server.run("service", "install", "--port", str(port), env={"TERMYARD_TOKEN": server.token})

    command = shlex.split(service_in(unit)["ExecStart"])
    server.process = subprocess.Popen(command, env={"HOME": str(server.home)}, stdout=subprocess.PIPE, text=True)
    wait_until(lambda: is_listening(port), timeout=60)

    assert f":{port}/login?code=" in server.run("link").stdout
    server.process.terminate()
    assert "code=" not in server.process.communicate()[0]
    assert server.token not in unit.read_text()


def test_it_names_no_default_data_folder_since_machines_that_share_it_each_have_their_own(stopped_server, unit):
    stopped_server.run("service", "install", env={"TERMYARD_DATA_DIR": "", "XDG_DATA_HOME": "/srv/data"})
    assert "--data-dir" not in unit.read_text()
    assert "Environment=XDG_DATA_HOME=/srv/data\n" in unit.read_text()


def test_remove_deletes_only_our_own_unit(stopped_server, unit):
    stopped_server.run("service", "install")
    assert (stopped_server.run("service", "remove").returncode, unit.exists()) == (0, False)

    unit.write_text("[Service]\n")
    for command in ("install", "remove"):
        assert "was not written by Termyard" in stopped_server.run("service", command).stderr
    assert unit.read_text() == "[Service]\n"


def test_it_runs_the_installers_link_which_outlasts_an_upgrade(stopped_server, unit):
    (link := stopped_server.bin / "termyard").symlink_to(stopped_server.command)
    stopped_server.run("service", "install")
    assert shlex.split(service_in(unit)["ExecStart"])[:2] == [str(link), "serve"]
