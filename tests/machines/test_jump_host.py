"""Logins through a jump host: a failure shows its cause, and one that no retry can mend is not repeated."""

from contextlib import closing
from pathlib import Path

import psutil
import pytest

from termyard.features.machines.failures import Unreachable
from termyard.features.machines.tunnel import MAX_PROXY_PROCESSES, open_tunnel
from termyard.model.machines import MachineOptions
from tests.support.daemons import Sshd
from tests.support.loop import run_async
from tests.support.machine import wait_for_machine
from tests.support.server import Server
from tests.support.wait import wait_until


@pytest.fixture
def jump(gpu, tmp_path):
    with closing(Sshd(tmp_path / "jump", {"HOME": tmp_path}).start()) as sshd:
        config = gpu.sshd.client_config
        hop = sshd.client_config.read_text().replace("Host box", "Host jump")
        # ProxyJump must stay in the block of `box`. If it applied to `jump` too, ssh would start itself without end.
        config.write_text(f"{config.read_text()}\nProxyJump jump\n{hop}\n")
        yield sshd


def append(path, line):
    path.write_text(f"{path.read_text()}\n{line}\n")


def refuse_key(jump, gpu):
    (jump.folder / "user_key.pub").write_text("")


def refuse_quietly(jump, gpu):
    refuse_key(jump, gpu)
    append(gpu.sshd.client_config, "LogLevel QUIET")


def reconfigure(sshd, line):
    sshd.close()
    (config := sshd.folder / "config").write_text(f"{line}\n{config.read_text()}")
    sshd.start()


def ask_for_password(jump, gpu):
    refuse_key(jump, gpu)
    reconfigure(jump, "AuthenticationMethods password")


def use_missing_proxy(jump, gpu):
    (config := gpu.sshd.client_config).write_text(config.read_text().replace("ProxyJump jump", "ProxyCommand nosuch"))


LASTING = {
    "a refused key": (refuse_key, "Permission denied (publickey)"),
    "a refused key, with LogLevel QUIET": (refuse_quietly, "Permission denied (publickey)"),
    "a password": (ask_for_password, "Permission denied (password)"),
    "an unknown host key": (lambda jump, _: jump.known_hosts.write_text(""), "Host key verification failed"),
    "a changed host key": (
        lambda jump, gpu: jump.known_hosts.write_text(gpu.sshd.known_hosts.read_text()),
        "has changed",
    ),
    "a key that others can read": (lambda jump, _: (jump.folder / "user_key").chmod(0o644), "too open"),
    "no forwarding": (lambda jump, _: reconfigure(jump, "AllowTcpForwarding no"), "administratively prohibited"),
    "no common cipher": (lambda _, gpu: append(gpu.sshd.client_config, "Ciphers aes128-cbc"), "no matching cipher"),
    "a missing proxy": (use_missing_proxy, "nosuch: not found"),
    "a bad option": (lambda _, gpu: append(gpu.sshd.client_config, "Colour red"), "Bad configuration option"),
    "a refusal behind it": (lambda _, gpu: (gpu.sshd.folder / "user_key.pub").write_text(""), "Permission denied"),
}


def failure_of(gpu, tmp_path):
    gpu.install("ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F "{gpu.sshd.client_config}" "$@"\n')
    dialog = gpu.install("askpass", f'#!/bin/sh\ntouch "{tmp_path}/asked"\n')
    env = {"PATH": gpu.env["PATH"], "DISPLAY": ":0", "SSH_ASKPASS": str(dialog)}

    async def connect():
        async with open_tunnel(MachineOptions(ssh="box"), env, Path(tmp_path, "box.sock")):
            pass

    with pytest.raises(Unreachable) as raised:
        run_async(connect())
    assert not (tmp_path / "asked").exists()
    return raised.value


@pytest.mark.parametrize(("spoil", "cause"), LASTING.values(), ids=LASTING)
def test_a_lasting_failure_shows_its_cause_and_is_seldom_retried(gpu, jump, tmp_path, spoil, cause):
    spoil(jump, gpu)
    failure = failure_of(gpu, tmp_path)
    assert cause in str(failure)
    assert failure.remedy
    assert failure.seconds_until_retry(1) >= 600


@pytest.mark.parametrize("down", ["jump host", "quiet jump host", "machine"])
def test_an_outage_shows_its_cause_and_is_retried_soon(gpu, jump, tmp_path, down):
    (gpu.sshd if down == "machine" else jump).close()
    if "quiet" in down:
        append(gpu.sshd.client_config, "LogLevel QUIET")
    failure = failure_of(gpu, tmp_path)
    assert "Connection refused" in str(failure)
    assert (failure.remedy, failure.seconds_until_retry(1000)) == (None, 10)


def test_a_chain_of_proxies_that_keeps_growing_is_ended_and_seldom_retried(gpu, tmp_path):
    # This stands in for a loop of jump hosts, which would have no bound if the test failed.
    script = f'#!/bin/sh\necho $$ >> "{tmp_path}/pids"\nif [ $1 -gt 0 ]; then "$0" $(($1 - 1)); else sleep 30; fi\n'
    append(gpu.sshd.client_config, f"ProxyCommand {gpu.install('chain', script)} {MAX_PROXY_PROCESSES + 5}")
    failure = failure_of(gpu, tmp_path)
    assert "keeps starting itself" in str(failure)
    assert failure.seconds_until_retry(1) >= 600

    pids = set(map(int, (tmp_path / "pids").read_text().split()))

    def states():
        return {each.info["status"] for each in psutil.process_iter(["status"]) if each.pid in pids}

    wait_until(lambda: states() <= {psutil.STATUS_ZOMBIE}, explain=states)


def test_a_failure_after_the_login_is_retried_less_and_less(gpu, jump, tmp_path):
    gpu.installed.unlink()
    gpu.install("termyard", "#!/bin/sh\necho 'Its server did not start.' >&2; exit 1")
    failure = failure_of(gpu, tmp_path)
    assert "did not start" in str(failure)
    assert [failure.seconds_until_retry(count) for count in (1, 2, 1000)] == [1, 2, 300]


def test_a_hub_tries_a_refused_login_once_and_connects_when_asked_after_the_fix(gpu, jump, tmp_path):
    key = (jump.folder / "user_key.pub").read_text()
    refuse_key(jump, gpu)
    with closing(gpu.add_to(Server(tmp_path / "hub"))) as hub:
        append(hub.config, '[machines.down]\nssh = "down"')
        append(gpu.sshd.client_config, f"Host down\nProxyCommand sh -c 'echo >> {tmp_path}/tries; echo Down >&2'")
        machine = wait_for_machine(hub.start(), "offline")
        assert machine["reason"].startswith("At its jump host")
        assert "Permission denied" in machine["reason"]

        wait_until(lambda: (tmp_path / "tries").exists() and len((tmp_path / "tries").read_text()) >= 3)
        assert jump.log.read_text().count("authenticating user") == 1

        (jump.folder / "user_key.pub").write_text(key)
        assert hub.api.post("/api/machines/gpu/connect").json()["state"] == "online"
