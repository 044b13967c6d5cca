"""A remote machine for a hub: a real sshd on loopback with its own keys and HOME, optionally behind a proxy."""

import json

import httpx
import psutil

from termyard.features.machines.http_client import LIMITS
from termyard.store.folder import DataFolder
from tests.support.daemons import Sshd
from tests.support.proxy import Proxy
from tests.support.server import TERMYARD, Server, is_alive
from tests.support.wait import wait_until


class Machine(Server):
    """A machine whose server the hub starts. After `connect_api`, `api` talks to that server directly."""

    def __init__(self, root):
        super().__init__(root)
        self.data = self.home / ".local" / "share" / "termyard"
        self.installed = self.home / ".local" / "bin" / "termyard"  # Where pipx installs it, which is not on PATH.
        self.installed.parent.mkdir(parents=True)
        self.installed.symlink_to(TERMYARD)
        self.sshd = Sshd(root / "sshd", self.env).start()
        self.proxy = None

    def add_to(self, hub, name="gpu", *, through_proxy=False):
        """Adds this machine to the hub's config.

        ssh ignores HOME when it looks for its config, so the hub gets a wrapper that passes the path.
        """
        config, port = self.sshd.client_config, self.sshd.port
        if through_proxy:
            self.proxy = Proxy()
            self.proxy.target_port, port = port, self.proxy.url.rpartition(":")[2]
        hub.install("ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F "{config}" -p {port} "$@"\n')
        hub.configure(f'[machines.{name}]\nssh = "box"\n')
        return hub

    def connect_api(self):
        self.api.close()
        self.api = httpx.Client(
            transport=httpx.HTTPTransport(uds=f"{self.socket_folder}/server.sock", limits=LIMITS),
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {self.running['key']}"},
            timeout=60,
        )
        return self

    @property
    def socket_folder(self):
        return DataFolder(self.data).short_path

    @property
    def running(self):
        return json.loads((self.data / "server.json").read_text())

    def hook(self, id, payload):
        headers = {"Authorization": f"Bearer {self.session_file(id)['token']}"}
        return self.api.post(f"/hooks/{id}", json=payload, headers=headers).raise_for_status()

    def close(self):
        self.sshd.close()
        if self.proxy:
            self.proxy.close()
        if not self.process and (running := DataFolder(self.data).running_server()):
            (server := psutil.Process(running.pid)).terminate()
            wait_until(lambda: not is_alive(server))
        super().close()


def machine_of(hub, name="gpu"):
    return next(each for each in hub.api.get("/api/machines").json()["machines"] if each["id"] == name)


def wait_for_machine(hub, state, name="gpu"):
    def reached():
        return (machine := machine_of(hub, name))["state"] == state and machine

    return wait_until(reached, timeout=60, explain=lambda: machine_of(hub, name))
