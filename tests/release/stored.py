"""Packs and unpacks a release's stored data, as text files that can be opened in any folder and on any day.

The database is an SQL dump. `@ROOT@` stands for the folder that holds `data` and `home`, and `@RECEIVER@` for the
address that takes pushes and webhooks. Every token and key was made for these tests, and opens nothing else.
"""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.alert_receiver import PushSubscriber, encode
from tests.support.fake_claude import install_fake_claude
from tests.support.fake_cli import claude_models
from tests.support.git import Repository

DATABASE, DUMP = "data/termyard.db", "data/termyard.sql"
# Locks, logs and sockets belong to one run, and each start writes `bin` anew.
TRANSIENT = re.compile(r"data/(bin/|server\.|host\.|ssh-|agent\.sock|termyard\.db)")
# No process has a higher id, on Linux or on macOS.
MAX_PID = 2**22
PID = re.compile(r'("(?:(?:hook_|foreground_)?pid|speaker|guest_process)\\*": ?)(\d+)')
DAY = re.compile(r"\b2\d{3}-\d\d-\d\d(?=T\d\d:)")


class FixedKeySubscriber(PushSubscriber):
    """A browser whose push keys are the same in every run."""

    def __init__(self, endpoint):
        self._key, self._auth = ec.derive_private_key(12345, ec.SECP256R1()), b"made up for test"
        self._point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.subscription = {"endpoint": endpoint, "keys": {"p256dh": encode(self._point), "auth": encode(self._auth)}}


def prepare_home(server):
    """Makes what the stored data refers to but does not hold: an agent, and a repository with an edit."""
    install_fake_claude(server, {"--help": "", "--version": "2.1.0", "models": claude_models("opus", "sonnet")})
    repository = Repository.create(server.home / "app", {"app.py": "one\ntwo\nthree\nfour\n", ".gitignore": "*.ini\n"})
    repository.git("branch", "develop")
    repository.git("switch", "--create", "feature")
    repository.write({"app.py": "zero\none\nTWO\nthree\nfour\n", "local.ini": "[local]\n", "other.ini": "[other]\n"})


class StoredData:
    """The files under `kept`, for a server whose root is `root`."""

    def __init__(self, kept, root, receiver_url):
        self.kept, self.root = kept, root
        self._places = {"@ROOT@": str(root), "@RECEIVER@": receiver_url}

    def pack(self):
        with closing(sqlite3.connect(self.root / DATABASE)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            self.write(DUMP, "\n".join([f"PRAGMA user_version = {version};", *database.iterdump(), ""]))
        for path in [*self.root.glob("data/**/*"), *self.root.glob("home/.config/termyard/*")]:
            name = path.relative_to(self.root).as_posix()
            if path.is_file() and not TRANSIENT.match(name):
                self.write(name, path.read_bytes().decode())

    def open_with(self, server):
        """Starts the server on the unpacked files, with their token. Its other machine is out of reach."""
        self._unpack()
        prepare_home(server)
        server.install("ssh", "#!/bin/sh\nexit 255\n")
        server.token = None
        return server.start()

    def _unpack(self):
        for path in [*self.kept.glob("data/**/*"), *self.kept.glob("home/**/*")]:
            name = path.relative_to(self.kept).as_posix()
            if path.is_file() and name != DUMP:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).touch(mode=0o600)
                (self.root / name).write_bytes(self.read(name).encode())
        with closing(sqlite3.connect(self.root / DATABASE)) as database:
            database.executescript(self.read(DUMP))

    def write(self, name, text):
        """Pids are moved out of the range of real ones, so that no server signals an unrelated process."""
        for placeholder, place in self._places.items():
            text = text.replace(place, placeholder)
        text = PID.sub(lambda found: f"{found[1]}{int(found[2]) | 2 * MAX_PID}", text)
        (self.kept / name).parent.mkdir(parents=True, exist_ok=True)
        (self.kept / name).write_bytes(text.encode())

    def read(self, name):
        """Reads a file, with its dates moved to yesterday, so that nothing has expired however old the release is."""
        text = (self.kept / name).read_bytes().decode()
        for placeholder, place in self._places.items():
            text = text.replace(placeholder, place)
        return DAY.sub(lambda found: str(date.fromisoformat(found[0]) + self.shift), text)

    @cached_property
    def shift(self):
        recorded_on = date.fromisoformat(json.loads((self.kept / "facts.json").read_text())["recorded_on"])
        return datetime.now(UTC).date() - timedelta(days=1) - recorded_on
