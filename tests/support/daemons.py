"""Runs real nginx and sshd, each on a loopback port with its own config files."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import trustme

from tests.support.wait import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Certificate:
    def __init__(self, folder, *names):
        authority = trustme.CA()
        issued = authority.issue_cert(*names)
        self.authority, self.chain, self.key = (folder / f"{name}.pem" for name in ("authority", "chain", "key"))
        authority.cert_pem.write_to_path(self.authority)
        issued.cert_chain_pems[0].write_to_path(self.chain)
        issued.private_key_pem.write_to_path(self.key)


class Daemon:
    def __init__(self, folder: Path):
        folder.mkdir()
        self.folder, self.port, self.process = folder, free_port(), None
        self.log = folder / "log"

    def close(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait()

    def _run(self, name, *args):
        executable = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
        with self.log.open("a") as log:
            self.process = subprocess.Popen([executable, *args], stdin=subprocess.DEVNULL, stderr=log)
        wait_until(lambda: is_listening(self.port), explain=self.log.read_text)


class Nginx(Daemon):
    def start(self, certificate, locations):
        spools = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (config := self.folder / "nginx.conf").write_text(
            f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
                access_log off; {spools}
                server {{
                    listen 127.0.0.1:{self.port} ssl;
                    ssl_certificate {certificate.chain};
                    ssl_certificate_key {certificate.key};
                    {locations}
                }}
            }}"""
        )
        self._run("nginx", "-e", "stderr", "-p", self.folder, "-c", config)


class Sshd(Daemon):
    """An sshd that `ssh -F client_config box` logs in to.

    The login gets `env` in place of the real user's variables.
    """

    def __init__(self, folder, env):
        super().__init__(folder)
        for name in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        self.known_hosts, self.client_config = folder / "known_hosts", folder / "client_config"
        self.known_hosts.write_text(f"box {(folder / 'host_key.pub').read_text()}")
        self.client_config.write_text(
            f"""
            Host box
                HostName 127.0.0.1
                HostKeyAlias box
                Port {self.port}
                User {getpass.getuser()}
                IdentityFile {folder}/user_key
                IdentitiesOnly yes
                UserKnownHostsFile {self.known_hosts}
                GlobalKnownHostsFile /dev/null
            """
        )
        (folder / "config").write_text(
            f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host_key
            AuthorizedKeysFile {folder}/user_key.pub
            AuthenticationMethods publickey
            SetEnv {" ".join(f'"{name}={value}"' for name, value in env.items())}
            PidFile none
            StrictModes no
            PermitUserRC no
            """
        )

    def start(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # sshd requires this folder when it runs as root.
        self._run("sshd", "-D", "-e", "-f", self.folder / "config")
        return self

    def close(self):
        """Also kills the processes of open connections, which would outlive it, but not the programs that they run."""
        is_running = self.process and self.process.poll() is None
        processes = psutil.Process(self.process.pid).children(recursive=True) if is_running else []
        super().close()
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                if each.name().startswith("sshd"):
                    each.kill()
