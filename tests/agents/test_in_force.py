"""What is shown is what is in force in each real CLI: a retry, a background command, the model and the folder."""

import threading

import pytest

from tests.agents.clis.codex import trusted_hook
from tests.agents.controls import DOWN, ENTER
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import update_json, write
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.user_files import project
from tests.support.diffs import Diff
from tests.support.git import Repository
from tests.support.wait import wait_until

SERVER = "until [ -e enough ]; do sleep 0.2; done"
BACKGROUND_CALLS = {
    "claude": Call("Bash", {"command": SERVER, "description": SERVER, "run_in_background": True}),
    "codex": Call("exec_command", {"cmd": SERVER, "yield_time_ms": 300}),
    "copilot": Call("bash", {"command": SERVER, "description": SERVER, "mode": "async"}),
    "gemini": Call("run_shell_command", {"command": SERVER, "is_background": True}),
}
# The status of a failure that it retries, and what it says of the cause.
RETRIES = {
    "claude": (429, "429 Slow down"),
    "codex": (500, "high demand"),
    "copilot": (429, "Slow down"),
    "gemini": (429, "rate limit"),
    "opencode": (429, "Slow down"),
    "pi": (429, "Slow down"),
}
PICKER, CTRL_P = [("", "/model"), ("/model", ENTER)], "\x10"
# The keys that switch to another model, each after a text that it waits for, and that model's id for a flag.
SWITCHES = {
    "claude": ([*PICKER, ("Select model", DOWN), ("❯ 5. Haiku", "s"), ("Yes, switch to", ENTER)], "haiku"),
    "codex": ([*PICKER, ("Select Model", "2"), ("Reasoning Level", "s")], "gpt-6.2-sol"),
    "copilot": ([("", "/model gpt-6-astra"), ("/model gpt-6-astra", ENTER)], "gpt-6-astra"),
    "gemini": ([("", "/model"), ("Manage model", ENTER), ("Select Model", "1")], "auto"),
    "opencode": ([*PICKER, ("Select model", "home-g"), ("home-g\n", ENTER)], "scripted/home-grown"),
    "pi": ([("", CTRL_P)], "scripted/home-grown"),
}


def wait_for(harness, id, is_right):
    server = harness.server
    return wait_until(
        lambda: is_right(session := server.session(id)) and session,
        TIMEOUT_SECONDS,
        lambda: f"{server.session(id)}\n{server.screen(id)}",
    )


def send(harness, id, prompt, *steps):
    harness.model.script(prompt, *steps)
    wait_for(harness, id, lambda session: session["status"]["state"] in ("idle", "done"))
    harness.server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt}).raise_for_status()


def take_turn(harness, id, prompt, *calls):
    """Returns the turn's last request."""
    send(harness, id, prompt, *calls, reply := Say(f"Did {prompt}"))
    wait_for(harness, id, lambda each: each["last_message"] == reply.text and each["status"]["state"] == "done")
    return harness.model.request_for(reply)


def restart(harness, id):
    harness.server.api.post(f"/api/sessions/{id}/restart", json={}).raise_for_status()


def press(harness, id, steps):
    for text, keys in steps:
        harness.wait_for_text(id, text)
        harness.server.type(id, keys)


def run_command(harness, id, command):
    press(harness, id, [("", command), (command, ENTER)])


@pytest.mark.parametrize("agent", RETRIES)
def test_a_retry_is_shown_with_its_cause_until_the_model_answers(harness, agent):
    id, (code, cause) = harness.open(), RETRIES[agent]
    send(harness, id, "light the lamp", Fail(code, "Slow down"))
    status = wait_for(harness, id, lambda session: cause in session["status"]["reason"])["status"]
    assert (status["state"], status["retrying"]) == ("working", True)
    assert status["reason"].startswith("Retrying")

    harness.model.script("light the lamp", Say("Lit", finish := threading.Event()))
    assert wait_for(harness, id, lambda each: not each["status"]["retrying"])["status"]["state"] == "working"
    finish.set()
    assert not wait_for(harness, id, lambda session: session["status"]["state"] == "done")["status"]["retrying"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_turn_that_a_hook_of_the_users_blocks_is_not_done(stopped_harness, agent):
    harness, server = stopped_harness, stopped_harness.server
    command = "if grep -q password; then echo 'No secrets' >&2; exit 2; fi"
    if agent == "claude":
        hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
        update_json(server.home / ".claude" / "settings.json", {"hooks": hooks})
    else:
        config = server.home / ".codex" / "config.toml"
        write(config, config.read_text() + trusted_hook(server, "UserPromptSubmit", command))
    take_turn(harness, id := harness.start().open(), "one")

    assert server.api.post(f"/api/sessions/{id}/prompt", json={"text": "my password"}).is_client_error

    status = wait_for(harness, id, lambda session: session["status"]["state"] == "error")["status"]
    assert status["reason"].startswith("A hook has blocked the prompt")


@pytest.mark.parametrize("agent", BACKGROUND_CALLS)
def test_a_background_command_is_shown_until_it_ends_and_keeps_park_from_ending_it(stopped_harness, agent):
    harness, server = stopped_harness, stopped_harness.server
    if agent == "claude":  # It refuses to bypass permissions for root.
        update_json(server.home / ".claude" / "settings.json", {"permissions": {"allow": ["Bash"]}})
    id = harness.start().open(permission_mode="manual" if agent == "claude" else "bypass")
    take_turn(harness, id, "start the server", BACKGROUND_CALLS[agent])
    server.stop()
    server.start()
    assert (server.session(id)["status"]["state"], server.session(id)["subagents"]) == ("done", [])
    assert [each["title"] for each in server.session(id)["background"]] == [SERVER]
    assert SERVER in server.api.get(f"/api/sessions/{id}/activity").json()["reason"]
    assert SERVER in server.api.post(f"/api/sessions/{id}/park", json={}).text

    (project(server) / "enough").touch()
    wait_for(harness, id, lambda session: not session["background"])


@pytest.mark.parametrize("agent", SWITCHES)
def test_a_model_chosen_inside_the_cli_is_shown_and_survives_a_restart(stopped_harness, agent):
    harness, (keys, chosen) = stopped_harness.start(), SWITCHES[agent]
    id = harness.open(**harness.cli.choices)
    first = take_turn(harness, id, "one")
    session = wait_for(harness, id, lambda session: session["model_in_force"])
    assert {name: session[name] for name in harness.cli.choices} == harness.cli.choices

    press(harness, id, keys)
    if agent == "opencode":  # It tells of a model only with a prompt.
        take_turn(harness, id, "two")
    session = wait_for(harness, id, lambda session: session["model"] != harness.cli.choices["model"])
    assert session["model"] == chosen
    restart(harness, id)
    if chosen == "auto":  # The scripted model can't route a prompt, so the new process's footer must do.
        assert wait_for(harness, id, lambda session: session["model_in_force"])["model_in_force"] == "auto"
    else:
        assert session["model_in_force"].endswith(model := take_turn(harness, id, "three").model)
        assert model != first.model
    assert harness.server.session(id)["model"] == session["model"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", SWITCHES)
def test_the_default_model_is_named_and_stays_the_default(harness, agent):
    take_turn(harness, id := harness.open(), "one")
    session = wait_for(harness, id, lambda session: session["model_in_force"])
    assert (session["model"], session["effort"], session["model_in_force"]) == (None, None, harness.cli.own_model)


@pytest.mark.parametrize("agent", ["claude"])
def test_claude_is_followed_into_a_worktree_and_out_of_it(stopped_harness):
    harness, folder = stopped_harness, project(stopped_harness.server)
    folder.rmdir()
    Repository.create(folder)
    allowed = {"permissions": {"allow": ["EnterWorktree", "ExitWorktree"]}}
    update_json(harness.server.home / ".claude" / "settings.json", allowed)
    id = harness.start().open(permission_mode="manual")
    diff = Diff(harness.server, id)
    take_turn(harness, id, "step aside", Call("EnterWorktree", {"name": "side"}))
    wait_for(harness, id, lambda session: session["folder"] == str(folder / ".claude" / "worktrees" / "side"))
    wait_until(lambda: diff.read()["folder"] == str(folder / ".claude" / "worktrees" / "side"))
    api = harness.server.api
    wait_until(lambda: [each["branch"] for each in api.get("/api/checkouts").json()["checkouts"]] == ["worktree-side"])
    take_turn(harness, id, "come back", Call("ExitWorktree", {"action": "keep"}))
    wait_for(harness, id, lambda session: session["folder"] == str(folder))


@pytest.mark.parametrize("agent", ["copilot"])
def test_copilot_is_followed_to_another_folder(harness):
    (folder := project(harness.server) / "elsewhere").mkdir(exist_ok=True)
    take_turn(harness, id := harness.open(), "one")
    run_command(harness, id, "/cwd elsewhere")
    wait_for(harness, id, lambda session: session["folder"] == str(folder))


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_without_hooks_a_restart_does_not_bring_back_a_cleared_conversation(stopped_harness, agent):
    harness, home = stopped_harness, stopped_harness.server.home
    if agent == "codex":
        write(config := home / ".codex" / "config.toml", f"features.hooks = false\n{config.read_text()}")
    else:
        (settings := home / f".{agent}" / "settings.json").exists() or write(settings, {})
        update_json(settings, {"disableAllHooks": True})
    take_turn(harness, id := harness.start().open(), "the old job")
    old = harness.server.session(id)["conversation_id"]
    run_command(harness, id, "/clear")
    wait_for(harness, id, lambda session: session["conversation_id"] != old)
    take_turn(harness, id, "the new job")
    restart(harness, id)
    request = take_turn(harness, id, "go on")
    assert (request.has_prompt("the old job"), request.has_prompt("the new job")) == (False, True)


@pytest.mark.parametrize("agent", ["claude"])
def test_claude_gets_our_hooks_beside_all_that_the_users_settings_flag_gives(stopped_harness):
    harness, server = stopped_harness, stopped_harness.server
    folder, fired = project(server) / "my [set-up]", server.root / "fired"
    hook = {"hooks": [{"type": "command", "command": f"touch {fired}"}]}
    write(folder / "mine.json", {"hooks": {"Stop": [hook]}, "permissions": {"deny": ["Read(/secret.txt)"]}})
    write(folder / "secret.txt", "Behind the clock")
    server.configure('[defaults.claude]\nargs = ["--settings", "my [set-up]/mine.json"]')
    id = harness.start().open(permission_mode="manual")
    request = take_turn(harness, id, "read it", Call("Read", {"file_path": str(folder / "secret.txt")}))
    assert "denied" in request.results[-1]
    wait_until(fired.exists)
    assert "hook" in [each["source"] for each in server.api.get(f"/api/sessions/{id}/timeline").json()["timeline"]]
