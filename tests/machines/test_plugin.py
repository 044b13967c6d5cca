"""The example plug-in's feature, through a hub."""

from contextlib import closing

import pytest

from tests.support.machine import Machine, wait_for_machine
from tests.support.plugins import EXAMPLE, install_example, install_source
from tests.support.server import TERMYARD
from tests.support.tab import Tab
from tests.support.wait import wait_until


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


def test_another_version_of_the_plugin_on_the_hub_loses_only_its_own_list(stopped_hub, gpu):
    """This version's items have one more field, and it lists a session of the other machine as its own."""
    source = (EXAMPLE / "termyard_example" / "__init__.py").read_text()
    source = source.replace("    turns: int\n\n\nclass Counts(", "    turns: int\n    label: str\n\n\nclass Counts(")
    source = source.replace(
        "    return counter.counts", "    return [Count(id=STARRED.read_text(), turns=0, label='')]"
    )
    (starred := stopped_hub.root / "starred").write_text("none")
    source += f"\nimport pathlib\nSTARRED = pathlib.Path({str(starred)!r})\n"
    hub = install_source(stopped_hub, "turns", source, "[termyard.modules]\nturns = turns:module").start()
    wait_for_machine(hub, "online")
    remote = hub.open_shell(machine="gpu", cwd="~")["id"]
    starred.write_text(remote)

    gpu.connect_api().hook(remote, {"state": "working"})
    gpu.hook(remote, {"state": "done"})
    wait_until(lambda: "'turn_counts' message from gpu was dropped" in hub.output)
    assert "$" in hub.screen(remote)
    assert "offline" not in hub.output

    hub.stop()
    wait_for_machine(hub.start(), "online")
    assert "list 'counts' is left empty" in hub.output
