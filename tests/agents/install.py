"""Installs a real CLI and its user's files in a server's scratch home."""

import json
import subprocess
from functools import cache
from pathlib import Path

from tests.agents.offline import require_offline

FOLDER = Path(__file__).parent
# `make test-agents` fetches it where the Node on PATH is too old.
FETCHED_NODE = FOLDER.parents[1] / ".venv" / "node" / "bin" / "node"
MADE_UP_KEY = "sk-ant-made-up-for-tests-000000000000"
ACCOUNT_KEY = "sk-ant-made-up-for-the-account-111111"


def binary(command):
    return (FOLDER / "node_modules" / ".bin" / command).resolve(strict=True)


def pinned_version(package):
    return json.loads((FOLDER / "package.json").read_text())["devDependencies"][package]


def install(server, command):
    require_offline()
    (server.bin / command).symlink_to(binary(command))
    if not (server.bin / "node").exists():
        (server.bin / "node").symlink_to(node())


def write(path, content):
    """Writes a file, as JSON unless `content` is a string."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def update_json(path, more):
    """Merges `more` into a JSON file."""
    write(path, json.loads(path.read_text()) | more)


@cache
def node():
    """Returns the path of the Node binary, since a version manager's shim would not work from the scratch home."""
    command = FETCHED_NODE if FETCHED_NODE.exists() else "node"
    return subprocess.check_output([command, "--print", "process.execPath"], text=True).strip()
