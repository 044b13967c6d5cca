"""`termyard integrate`, and the hooks that it writes."""

import json
import os
import subprocess

import pytest

from tests.cli.test_commands import assert_refused
from tests.support.fakes import install_recorder, install_script, recorded_launch

EXTENSION = ".gemini/extensions/termyard"
FILES = {"gemini": f"{EXTENSION}/hooks/hooks.json", "grok": ".grok/hooks/termyard.json"}


@pytest.fixture
def home(stopped_server):
    return stopped_server


def tree(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def commands_in(path):
    events = json.loads(path.read_text())["hooks"].values()
    return {hook["command"] for groups in events for group in groups for hook in group["hooks"]}


@pytest.mark.parametrize("agent", FILES)
def test_it_writes_once_and_removal_leaves_the_tree_as_it_was(home, agent):
    write(home.home / ".gemini/settings.json", "{broken")
    (home.home / ".grok/hooks").mkdir(parents=True)
    before = tree(home.home)

    assert f"Wrote {home.home / FILES[agent]}\n" in home.run("integrate", agent).stdout
    integrated = tree(home.home)
    assert integrated.items() > before.items()
    assert "integrated already" in home.run("integrate", agent).stdout
    assert tree(home.home) == integrated

    assert f"Removed {home.home / FILES[agent]}\n" in home.run("integrate", agent, "--remove").stdout
    assert tree(home.home) == before
    assert "was not integrated" in home.run("integrate", agent, "--remove").stdout


def test_removal_keeps_what_was_put_beside_our_files(home):
    home.run("integrate", "grok")
    write(theirs := home.home / ".grok/hooks/theirs.json", "{}")
    home.run("integrate", "grok", "--remove")
    assert list(theirs.parent.iterdir()) == [theirs]


@pytest.mark.parametrize("obstacle", [f"{EXTENSION}/gemini-extension.json", ".gemini/extensions"])
def test_a_file_that_is_not_ours_is_neither_replaced_nor_removed(home, obstacle):
    write(home.home / obstacle, '{"name": "termyard"}')
    before = tree(home.home)
    assert_refused(home.run("integrate", "gemini"), 1, f"{home.home / obstacle} is in the way")
    assert home.run("integrate", "gemini", "--remove").returncode == 0
    assert tree(home.home) == before


def test_a_link_in_the_place_of_our_file_is_not_ours(home):
    home.run("integrate", "grok")
    path = home.home / FILES["grok"]
    path.symlink_to(path.rename(home.home / "dotfiles.json"))
    assert_refused(home.run("integrate", "grok"), 1, "is in the way")
    assert f"Left {path}" in home.run("integrate", "grok", "--remove").stdout
    assert path.is_symlink()


def test_the_folder_is_the_one_that_a_launch_would_use(home):
    with (home.home / ".bash_profile").open("a") as profile:
        profile.write("export GROK_HOME=~/rc-grok GEMINI_CLI_HOME=~/rc-gemini\n")
    home.configure(f'[agents.work]\nbase = "grok"\nenv = {{ GROK_HOME = "{home.home}/work" }}')
    for agent in ("grok-cli", "gemini", "work"):
        home.run("integrate", agent)
    assert {str(path.relative_to(home.home)) for path in home.home.rglob("hooks/*.json")} == {
        *("rc-grok/hooks/termyard.json", "work/hooks/termyard.json", f"rc-gemini/{FILES['gemini']}")
    }


def test_it_is_installed_and_removed_for_every_account(home):
    install_recorder(home, "gemini")
    home.start()
    ids = [home.api.post("/api/accounts", json={"agent": "gemini", "label": name}).json()["id"] for name in "ab"]
    linked, apart = folders = [home.data / "accounts" / id for id in ids]
    (apart / ".gemini/extensions/theirs").mkdir(parents=True)

    home.run("integrate", "gemini")
    recorded_launch(home, home.open("gemini", account=ids[0])["id"])
    assert all((folder / FILES["gemini"]).is_file() for folder in folders)

    home.run("integrate", "gemini", "--remove")
    assert not os.path.lexists(linked / ".gemini/extensions")
    assert [path.name for path in (apart / ".gemini/extensions").iterdir()] == ["theirs"]


def test_other_agents_need_no_integration(home):
    before = tree(home.home)
    assert "Claude Code needs no integration" in home.run("integrate", "claude").stdout
    assert "Kimi Code needs no integration" in home.run("integrate", "kimi").stdout
    assert "has no hooks for it" in home.run("integrate", "cursor").stdout
    assert_refused(home.run("integrate", "gemni"), 2, "no agent 'gemni'")
    assert tree(home.home) == before


@pytest.mark.parametrize("agent", FILES)
def test_outside_our_terminals_a_hook_does_nothing(home, agent):
    home.run("integrate", agent)
    (command,) = commands_in(home.home / FILES[agent])
    client = home.install("a client", '#!/bin/sh\necho "$PPID $*"; cat')

    def run(**env):
        result = subprocess.run(["/bin/sh", "-c", command], env=env, input="{}", capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    assert run() == run(TERMYARD_HOOK="") == run(TERMYARD_HOOK=str(home.home / "gone")) == (0, "")
    assert run(TERMYARD_HOOK=str(client)) == (0, f"{os.getpid()} {agent}\n{{}}")


def test_the_hooks_of_a_fake_grok_reach_its_session(home):
    home.run("integrate", "grok")
    (command,) = commands_in(home.home / FILES["grok"])
    write(home.home / "hook.sh", command)
    install_script(home, "grok", 'while read -r payload; do sh ~/hook.sh <<< "$payload"; done')
    id = home.start().open("grok")["id"]

    for event, state in {"session_start": "idle", "user_prompt_submit": "working", "stop": "done"}.items():
        home.type(id, json.dumps({"hookEventName": event, "sessionId": "its-own"}) + "\r")
        session = home.wait_for_state(id, state)
    assert session["conversation_id"] == "its-own"


def test_doctor_names_an_installed_agent_that_is_not_integrated(home):
    def findings():
        checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
        return {
            each["name"]: (each["verdict"], each["remedy"]) for each in checks if each["name"].endswith("integration")
        }

    install_recorder(home, "grok")
    assert findings() == {"grok integration": ("note", "termyard integrate grok")}

    install_recorder(home, "gemini")
    home.run("integrate", "grok")
    assert findings() == {"grok integration": ("ok", None), "gemini integration": ("note", "termyard integrate gemini")}

    path = home.home / FILES["grok"]
    path.write_text(path.read_text().replace("StopCancelled", "OlderEvent"))
    assert findings()["grok integration"] == ("warning", "termyard integrate grok")
    assert f"Wrote {path}" in home.run("integrate", "grok").stdout
