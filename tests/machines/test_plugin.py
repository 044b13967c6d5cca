"""The example plug-in's feature, through a hub."""

from contextlib import closing

import pytest

from tests.support.machine import Machine, wait_for_machine
from tests.support.plugins import install_example
from tests.support.server import TERMYARD
from tests.support.tab import Tab


@pytest.fixture
def site(tmp_path):
    return install_example(tmp_path / "site")


@pytest.fixture
def gpu(tmp_path, site):
    with closing(Machine(tmp_path / "gpu")) as machine:
        machine.installed.unlink()
        machine.installed.write_text(f'#!/bin/sh\nPYTHONPATH="{site}" exec "{TERMYARD}" "$@"\n')
        machine.installed.chmod(0o755)
        yield machine


def test_the_plugins_calls_messages_and_list_cover_every_machine_and_work_offline(stopped_hub, gpu, site):
    stopped_hub.env["PYTHONPATH"] = str(site)
    wait_for_machine(hub := stopped_hub.start(), "online")
    local, remote = hub.open_shell()["id"], hub.open_shell(machine="gpu", cwd="~")["id"]
    counts = [{"id": local, "turns": 1}, {"id": remote, "turns": 2}]

    with Tab(hub) as tab:
        for server, session in ((hub, local), (gpu.connect_api(), remote), (gpu, remote)):
            server.hook(session, {"state": "working"})
            server.hook(session, {"state": "done"})
        tab.wait_for("turn_counts", counts=counts)
    note = hub.api.post("/api/turns/notes", json={"session": remote}).json()["id"]
    assert gpu.nodes()[note]["text"] == "Turns: 2"

    hub.stop()
    gpu.sshd.close()
    with Tab(hub.start()) as tab:
        assert tab.hello["counts"] == hub.api.get("/api/turns").json()["counts"] == counts
