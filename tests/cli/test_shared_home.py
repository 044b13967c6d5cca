"""A home folder that several machines share."""

import fcntl
import json
import shutil
import subprocess
from contextlib import ExitStack, closing

import psutil
import pytest

from termyard.store.folder import find_data_folder
from termyard.store.owner import MachineIdentity
from tests.support.server import Server, is_alive

BY_DEFAULT = {"TERMYARD_DATA_DIR": ""}


def machine(name, id, *, is_container=False, is_mounted=False):
    return MachineIdentity(name=name, id=id, is_container=is_container, is_mounted=is_mounted)


def claim(folder, owner):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "machine.json").write_text(owner.model_dump_json())


@pytest.fixture
def unrelated_process():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@pytest.fixture
def run_elsewhere(unrelated_process):
    """Leaves a folder as a server and a host on another machine do: locked, with pids that are another's here."""
    with ExitStack() as locks:

        def run(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "server.json").write_text(
                json.dumps({"pid": unrelated_process.pid, "key": "k", "gives_way": True})
            )
            (folder / "host.lock").write_text(str(unrelated_process.pid))
            for name in ("server.lock", "host.lock"):
                fcntl.flock(locks.enter_context((folder / name).open("a")), fcntl.LOCK_EX)

        yield run


@pytest.mark.parametrize(
    ("before", "now", "is_found"),
    [
        pytest.param(machine("lap", "1", is_mounted=True), machine("lap-2", "1", is_mounted=True), True, id="renamed"),
        pytest.param(machine("old", "1"), machine("new", "2"), True, id="restored on a new laptop"),
        pytest.param(machine("n1", "1", is_mounted=True), machine("n1", "2", is_mounted=True), True, id="reinstalled"),
        pytest.param(
            machine("3f9a", "", is_container=True, is_mounted=True),
            machine("b71c", "", is_container=True, is_mounted=True),
            True,
            id="container made anew",
        ),
        pytest.param(machine("a", "1", is_mounted=True), machine("b", "2", is_mounted=True), False, id="two clients"),
        pytest.param(machine("a", "", is_mounted=True), machine("b", "", is_mounted=True), False, id="two without ids"),
        pytest.param(machine("nas", "1"), machine("b", "2", is_mounted=True), False, id="server and client"),
        pytest.param(machine("lap", "1"), machine("b71c", "", is_container=True), False, id="host and container"),
    ],
)
def test_data_that_is_not_in_use_is_found_by_its_own_machine_alone(tmp_path, before, now, is_found):
    claim(tmp_path, before)
    assert (find_data_folder(tmp_path, now) == tmp_path) == is_found


def test_a_clone_gets_its_own_folder_and_keeps_it(tmp_path, run_elsewhere):
    first, clone = machine("n1", "1"), machine("n2/../x", "1")
    claim(tmp_path, first)
    run_elsewhere(tmp_path)

    claim(own := find_data_folder(tmp_path, clone), clone)

    assert own.parent == tmp_path / "other-machines"
    (tmp_path / "server.lock").unlink()
    (tmp_path / "host.lock").unlink()
    assert [find_data_folder(tmp_path, each) for each in (first, clone)] == [tmp_path, own]


def test_a_server_on_another_machine_is_never_signalled_and_blocks_nothing(
    stopped_server, run_elsewhere, unrelated_process
):
    server, usual = stopped_server, stopped_server.home / ".local" / "share" / "termyard"
    claim(usual, machine("far", "1"))
    run_elsewhere(usual)

    for command in (["stop", "--all"], ["serve", "--port", "0"]):
        result = server.run(*command, "--data-dir", usual)
        assert (result.returncode, "in use on another machine" in result.stderr) == (1, True)
    assert unrelated_process.poll() is None

    server.data = find_data_folder(usual)
    server.start()
    assert f"The data of far is in {usual}." in server.output
    assert f":{server.port}/login" in server.run("link", env=BY_DEFAULT).stdout
    assert server.run("stop", env=BY_DEFAULT).returncode == 0
    assert (server.process.wait(30), unrelated_process.poll()) == (0, None)


def test_terminals_are_found_under_any_name_while_they_run_here(stopped_server):
    server = stopped_server
    server.data = server.home / ".local" / "share" / "termyard"
    server.start().open("shell")
    server.stop()
    claim(server.data, machine("earlier", "", is_mounted=True))

    assert find_data_folder(server.data) == server.data


def test_a_server_on_a_copy_of_the_folder_leaves_the_originals_terminals_alone(server, tmp_path):
    shell = psutil.Process(server.open_shell()["pid"])
    server.stop()
    with closing(Server(tmp_path / "copy")) as copy:
        shutil.copytree(server.data, copy.data, ignore=shutil.ignore_patterns("*.sock"))
        assert [each["lost"] for each in copy.start().api.get("/api/sessions").json()["sessions"]] == [True]
    assert is_alive(shell)
