"""`make run` picks a Python that is new enough, and replaces a .venv that can't be used."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
# It runs `-c` as this Python would if it were older.
OLD_PYTHON = f"""#!{sys.executable} -IS
import sys
sys.version_info = (3, 9, 6)
exec(sys.argv[2])
"""
WITHOUT_ENSUREPIP = f"""#!/bin/sh
case "$2" in
  venv) mkdir -p .venv/bin; exit 1;;
  *_base_executable*) echo "$0";;
  *) exec {sys.executable} "$@";;
esac
"""

pytestmark = pytest.mark.slow


class Clone:
    """The Makefile and its script, with a PATH that has only the Pythons that a test puts there."""

    def __init__(self, root):
        self.root, self.venv = root / "my clone", root / "my clone" / ".venv"
        self.first, self.second = root / "usr bin", root / "brew bin"
        for folder in (self.root / "scripts", self.root / "web", self.root / "server", self.first, self.second):
            folder.mkdir(parents=True)
        for name in ("Makefile", "scripts/make_venv.sh", "pyproject.toml", "requirements.lock"):
            shutil.copy(CHECKOUT / name, self.root / name)
        for tool in ("make", "rm", "mkdir", "touch", "find", "true"):
            (self.first / tool).symlink_to(shutil.which(tool))

    def add(self, path, script):
        path.unlink(missing_ok=True)
        path.write_text(script)
        path.chmod(0o755)

    def add_good_python(self):
        (self.second / "python3.12").symlink_to(Path(sys.executable).resolve())

    def make(self, *variables):
        argv, env = ["make", ".venv/.runtime", "PIP=true", *variables], {"PATH": f"{self.first}:{self.second}"}
        return subprocess.run(argv, cwd=self.root, env=env, capture_output=True, text=True)

    def assert_is_built(self):
        assert (result := self.make()).returncode == 0, result.stderr
        assert "--editable" in result.stdout
        assert subprocess.run([self.venv / "bin" / "pip", "--version"], capture_output=True).returncode == 0


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path)
    clone.add(clone.first / "python3", OLD_PYTHON)
    return clone


def test_it_passes_over_an_old_python3_and_keeps_what_it_has_built(clone):
    clone.add_good_python()
    clone.assert_is_built()
    assert "up to date" in clone.make().stdout

    assert "python3 is missing or older" in clone.make("new-venv", "PYTHON=python3").stderr
    assert (clone.venv / ".runtime").exists()


@pytest.mark.parametrize("fault", ["old", "gone", "without its packages"])
def test_a_venv_that_cannot_be_used_is_built_again(clone, fault):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", clone.venv], check=True)
    clone.add(clone.venv / "bin" / "pip", "#!/bin/sh\nexit 1\n")
    (clone.venv / ".runtime").touch()
    if fault == "old":
        clone.add(clone.venv / "bin" / "python", OLD_PYTHON)
    elif fault == "gone":
        (python := clone.venv / "bin" / "python").unlink()
        python.symlink_to(clone.root / "uninstalled")
    clone.add_good_python()
    clone.assert_is_built()


def test_the_python_in_the_venv_can_replace_that_venv(clone):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", clone.venv], check=True)
    assert clone.make("PYTHON=mistyped").returncode == 2
    assert clone.make("PYTHON=.venv/bin/python").returncode == 0
    assert (clone.venv / "bin" / "pip").exists()


def test_with_no_good_python_it_says_what_is_needed_and_leaves_no_venv(clone):
    (clone.venv / "bin").mkdir(parents=True)
    clone.add(clone.venv / "bin" / "python", OLD_PYTHON)
    oldest = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["requires-python"].removeprefix(">=")

    result = clone.make()

    assert re.search(rf"needs Python {oldest} or later.*\n.*PYTHON=", result.stderr)
    assert (result.returncode, clone.venv.exists()) == (2, False)


def test_a_python_that_cannot_make_a_venv_leaves_no_half_of_one(clone):
    clone.add(clone.first / "python3", WITHOUT_ENSUREPIP)
    assert "python3-venv" in clone.make().stderr
    assert not clone.venv.exists()
