"""Outages and set-up errors: an unreachable machine says why, keeps its last state, and slows nothing else."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest

from termyard import __version__
from termyard.transports.templates import PACKAGE
from tests.support.alert_receiver import AlertReceiver
from tests.support.machine import machine_of, wait_for_machine
from tests.support.server import TERMYARD, is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until


def connect(hub):
    return hub.api.post("/api/machines/gpu/connect").raise_for_status().json()


def test_a_machines_last_state_survives_a_hub_restart_and_catches_up_on_reconnect(gpu, stopped_hub):
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    kept, closed = (hub.open_shell(machine="gpu", cwd="~") for _ in range(2))
    hub.stop()
    gpu.sshd.close()
    gpu.connect_api().api.delete(f"/api/sessions/{closed['id']}").raise_for_status()
    gpu.hook(kept["id"], {"state": "done"})

    hub.start()
    assert "Connection" in wait_for_machine(hub, "offline")["reason"]
    assert hub.api.get("/api/sessions").json()["sessions"] == [kept, closed]
    assert hub.session(kept["id"]) == kept
    assert "gpu is offline" in hub.refusal("shell", status=503, machine="gpu")
    assert "Offline" in hub.run("doctor").stdout
    hub.open_shell()

    with Tab(hub) as tab:
        tab.send("attach", channel=1, session=kept["id"])
        tab.type(b"lost")
        tab.wait_for("error", code="machine_offline")
        gpu.sshd.start()
        tab.wait_for("removed", session=closed["id"])
        tab.wait_for("session", lambda message: message["session"]["status"]["state"] == "done")
        tab.wait_for("reset", channel=1)
        tab.type(b"echo $$\r")
        assert b"lost" not in tab.wait_for_output(b"%d\r" % kept["pid"])


def test_a_stalled_connection_blocks_nothing_local_and_a_call_on_it_fails_as_unsure(gpu, stopped_hub):
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    remote = hub.open_shell(machine="gpu", cwd="~")["id"]

    gpu.proxy.hold()
    hub.open_shell()
    assert {each["machine"] for each in hub.agents().values()} == {"local"}
    assert machine_of(hub)["state"] == "online"  # So neither has waited for ssh to give up.
    assert hub.api.post(f"/api/sessions/{remote}/input", json={"data": "x"}).json()["error"]["code"] == "unsure"


def test_killing_either_server_keeps_the_terminal_and_leaves_no_ssh_process(gpu, stopped_hub):
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    shell, first = hub.open_shell(machine="gpu", cwd="~"), gpu.running["pid"]

    os.kill(first, signal.SIGKILL)
    wait_for_machine(hub, "offline")
    wait_for_machine(hub, "online")
    assert (hub.session(shell["id"])["pid"], gpu.running["pid"] != first) == (shell["pid"], True)

    (ssh,) = [each for each in psutil.Process(hub.process.pid).children() if each.name() == "ssh"]
    hub.kill()
    wait_until(lambda: not is_alive(ssh))
    assert gpu.connect_api().session(shell["id"])["status"]["state"] != "exited"


def test_a_host_key_that_is_not_known_is_never_accepted(gpu, stopped_hub):
    known = gpu.sshd.known_hosts.read_text()
    gpu.sshd.known_hosts.write_text("")
    gpu.sshd.client_config.write_text(f"{gpu.sshd.client_config.read_text()}\nLogLevel QUIET")
    machine = wait_for_machine(stopped_hub.start(), "offline")

    assert "Host key verification failed" in machine["reason"]
    assert "`ssh box`" in machine["remedy"]
    assert gpu.sshd.known_hosts.read_text() == ""
    gpu.sshd.known_hosts.write_text(known)
    assert connect(stopped_hub)["state"] == "online"


def test_a_missing_install_shows_the_install_command_and_another_path_can_be_configured(gpu, stopped_hub):
    hub = stopped_hub
    gpu.installed.rename(gpu.home / "my 'termyard'")
    (gpu.home / ".bashrc").write_text("printf 'a chatty rc file'")
    machine = wait_for_machine(hub.start(), "offline")
    assert machine["reason"] == "termyard was not found there."
    assert f"ssh box pipx install --force ./termyard-{__version__}-py3-none-any.whl" in machine["remedy"]

    hub.stop()
    hub.configure(f"""{hub.config.read_text()}command = "~/my 'termyard'" """)
    wait_for_machine(hub.start(), "online")


def test_an_older_install_is_told_to_upgrade_and_then_to_restart(gpu, stopped_hub):
    old = shutil.copytree(PACKAGE, gpu.root / "old" / "termyard")
    (old / "__init__.py").write_text('__version__ = "0.0.9"')
    gpu.installed.unlink()
    gpu.install("termyard", f'#!/bin/sh\nPYTHONPATH="{old.parent}" exec "{TERMYARD}" "$@"')

    machine = wait_for_machine(hub := stopped_hub.start(), "offline")
    assert ("0.0.9" in machine["reason"], "pipx install" in machine["remedy"]) == (True, True)

    gpu.install("termyard", f'#!/bin/sh\nexec "{TERMYARD}" "$@"')
    assert connect(hub)["remedy"].startswith("`ssh box 'termyard stop'`")
    gpu.run("stop")
    assert connect(hub)["state"] == "online"


def test_a_remote_start_up_error_is_shown(gpu, stopped_hub):
    gpu.configure('[modules]\ndisabled = ["canvas"]')
    assert "'canvas' is a core module" in wait_for_machine(stopped_hub.start(), "offline")["reason"]


def test_a_server_started_by_hand_replaces_the_one_that_the_hub_started(gpu, stopped_hub):
    hub = stopped_hub
    gpu.data = gpu.home / "other data"
    hub.configure(f'{hub.config.read_text()}data_dir = "~/other data"')
    wait_for_machine(hub.start(), "online")
    id = hub.open_shell(machine="gpu", cwd="~")["id"]

    gpu.start()

    wait_until(lambda: hub.api.post(f"/api/sessions/{id}/input", json={"data": "echo aga''in\r"}).is_success)
    gpu.wait_for_text(id, "again")
    assert gpu.running["pid"] == gpu.process.pid


def test_a_turn_that_ended_during_an_outage_is_alerted_although_the_last_is_unread(gpu, stopped_hub):
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    id = hub.open_shell(machine="gpu", cwd="~")["id"]
    with AlertReceiver() as ntfy:
        hub.api.put("/api/alerts/webhook", json={"url": ntfy.url, "include_text": True}).raise_for_status()
        gpu.connect_api().hook(id, {"state": "done", "message": "first"})
        ntfy.wait_for(1)
        gpu.sshd.close()
        wait_for_machine(hub, "offline")
        gpu.hook(id, {"state": "working"})
        gpu.hook(id, {"state": "done", "message": "second"})
        gpu.sshd.start()
        assert ntfy.wait_for(2).body == b"second"


def test_a_forwarded_agent_still_answers_after_a_reconnect(gpu, stopped_hub, tmp_path):
    hub, agent = stopped_hub, tmp_path / "agent"
    gpu.sshd.client_config.write_text(f"{gpu.sshd.client_config.read_text()}\nForwardAgent {agent}")
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(agent.exists)
            hub.env["SSH_AUTH_SOCK"] = str(agent)
            wait_for_machine(hub.start(), "online")
            id = hub.open_shell(machine="gpu", cwd="~")["id"]
            hub.stop()
            wait_for_machine(hub.start(), "online")
            hub.type(id, "ssh-add -l\r")
            hub.wait_for_text(id, "The agent has no identities.")
        finally:
            process.terminate()


def test_one_server_is_never_shown_twice(gpu, stopped_hub):
    hub = stopped_hub
    hub.configure('[machines.gpu]\nssh = "box"\n[machines.twin]\nssh = "box"')
    hub.start()

    def outcomes():
        return sorted(
            (each["state"], "same server" in str(each["reason"]))
            for each in hub.api.get("/api/machines").json()["machines"]
        )

    wait_until(lambda: outcomes() == [("offline", True), ("online", False)], timeout=60, explain=outcomes)


def test_without_a_machine_none_of_the_module_is_loaded(stopped_server):
    stopped_server.env["PYTHONPROFILEIMPORTTIME"] = "1"
    server = stopped_server.start()
    assert ("termyard.core.routing" in server.output, "features.machines" in server.output) == (True, False)
    assert server.api.get("/api/machines").status_code == 404
    assert server.open("shell", machine="local")["machine"] == "local"
    assert "[machines.NAME]" in server.refusal("shell", status=404, machine="gpu")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[machines.gpu]\nssh = "-oProxyCommand=true"', "~/.ssh/config"),
        ('[machines.gpu]\nssh = "box -p 22"', "~/.ssh/config"),
        ('[machines.gpu]\nhost = "box"', "machines.gpu.ssh"),
        ('[machines.Local]\nssh = "box"', "name of this machine"),
        ('[machines."a:b"]\nssh = "box"', "a:b"),
    ],
)
def test_a_bad_entry_is_named(stopped_server, text, words):
    stopped_server.configure(text)
    result = stopped_server.run("serve", "--port", "0")
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
