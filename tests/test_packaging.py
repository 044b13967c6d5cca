"""Installs Termyard from a wheel and from a git URL, and checks that it works outside the checkout."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server

CHECKOUT = Path(__file__).parents[1]

pytestmark = pytest.mark.timeout(600)


def run(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as a fresh clone would have it, with any changes that are not yet committed."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    identity = ("-c", "user.name=Tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*identity, "commit", "--no-verify", "-m", "Everything")):
        run("git", *command, cwd=copy)
    return copy


def assert_installs_and_serves(root, requirement, env):
    run(sys.executable, "-m", "venv", "--without-pip", root / "venv")
    pip = (sys.executable, "-m", "pip", "--python", root / "venv/bin/python")
    run(*pip, "install", "--no-compile", "--constraint", CHECKOUT / "requirements.lock", requirement, env=env)
    server = Server(root, command=root / "venv/bin/termyard")
    try:
        server.start()
        assets = re.findall(r'"(/static/[^"]+)"', server.api.get("/").raise_for_status().text)
        assert {Path(asset).suffix for asset in assets} >= {".js", ".css", ".svg"}
        assert all(server.api.get(asset).status_code == 200 for asset in assets)
        id = server.open_shell()["id"]
        server.type(id, '"$TERMYARD_CTL" self.get\r')
        server.wait_for_text(id, id)
    finally:
        server.close()


def test_a_wheel_works_without_node(repository, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, repository)  # By way of an sdist.
    (wheel,) = tmp_path.glob("*.whl")
    assert_installs_and_serves(tmp_path, wheel, os.environ | {"PATH": str(tmp_path / "nothing")})


def test_a_git_url_works(repository, tmp_path):
    assert_installs_and_serves(tmp_path, f"git+{repository.as_uri()}", os.environ)


@pytest.mark.parametrize(("machine", "has_limit"), [("x86_64", True), ("arm64", False)])
def test_the_lock_and_the_project_agree_on_the_last_cryptography_for_intel_macs(machine, has_limit):
    markers = {"sys_platform": "darwin", "platform_machine": machine}
    pins = runpy.run_path(CHECKOUT / "scripts" / "write_lock.py")["runtime_pins"](markers)
    assert any(pin.startswith("cryptography==48.") for pin in pins) == has_limit
