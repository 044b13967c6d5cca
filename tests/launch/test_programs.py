"""The programs that terminals call still work once the server's Python has been removed."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from termyard.launch import hook_client, programs, set_up
from termyard.store.files import write_private


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder for PATH. Meanwhile, no Python is where the server had it."""
    monkeypatch.setattr(programs, "PYTHONS", (str(tmp_path / "gone"),))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    return tmp_path


PYTHON = Path(sys.executable).resolve()


def run(folder, script, *args, **env):
    write_private(folder / "program", script, mode=0o700)
    argv = [folder / "program", *args]
    return subprocess.run(argv, input="{}", env={"PATH": str(folder), **env}, capture_output=True, text=True)


def test_a_hook_runs_on_another_python(folder):
    script, session = programs.hook_script(Path(hook_client.__file__)), folder / "session.json"
    session.write_text(json.dumps({"id": "a", "token": "b", "socket": str(folder / "socket")}))
    (folder / "spool").mkdir()
    alone = run(folder, script, "claude", TERMYARD_SESSION_FILE=session)
    assert (alone.returncode, alone.stdout, alone.stderr) == (0, "", "")

    (folder / "python3").symlink_to(PYTHON)
    run(folder, script, "claude", TERMYARD_SESSION_FILE=session)
    assert [json.loads(path.read_text())["backend"] for path in (folder / "spool").iterdir()] == ["claude"]


def test_a_command_runs_on_another_python_or_installation(folder):
    script = programs.command_script("ctl")
    assert "Install Termyard again" in run(folder, script).stderr
    write_private(folder / "termyard", '#!/bin/sh\necho "new $*"', mode=0o700)
    assert run(folder, script, "a b").stdout == "new ctl a b\n"
    (folder / programs.SAME_VERSION).symlink_to(PYTHON)
    assert "Call an operation" in run(folder, script, "--help").stdout


def test_a_set_up_command_runs_on_another_python(folder):
    assert programs.any_python()[:2] == ("/usr/bin/env", "python3")


@pytest.mark.parametrize("module", [hook_client, set_up])
def test_the_scripts_suit_the_oldest_system_python(module):
    tree = ast.parse(Path(module.__file__).read_text(), feature_version=(3, 9))
    nodes = list(ast.walk(tree))
    types = [getattr(node, field, None) for node in nodes for field in ("annotation", "returns")]
    types += [node.args[1] for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"]
    assert not [each for each in filter(None, types) if any(isinstance(part, ast.BitOr) for part in ast.walk(each))]
