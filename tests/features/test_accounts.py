"""Agent accounts: separate logins, shared settings, signing in and deleting."""

import json
import stat
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.support.fake_cli import FakeCli, claude_models
from tests.support.fakes import install_recorder, install_script, recorded_launch
from tests.support.wait import wait_until

OVERRIDES = {
    "ANTHROPIC_API_KEY": "made-up-1",
    "CLAUDE_CODE_OAUTH_TOKEN": "made-up-2",
    "ANTHROPIC_CUSTOM_HEADERS": "A: b",
    **{f"CLAUDE_CODE_USE_{provider}": "1" for provider in ("BEDROCK", "MANTLE", "ANTHROPIC_AWS")},
    "ANTHROPIC_BASE_URL": "http://gateway.invalid",
}


@pytest.fixture
def cli(stopped_server):
    return FakeCli(stopped_server)


@pytest.fixture
def server(stopped_server, cli):
    stopped_server.env |= OVERRIDES
    with (stopped_server.home / ".bash_profile").open("a") as profile:
        profile.write("export ANTHROPIC_AUTH_TOKEN=made-up-in-rc\n")
    return stopped_server.start()


def create(server, label, agent="claude"):
    response = server.api.post("/api/accounts", json={"agent": agent, "label": label})
    assert response.status_code == 201, response.text
    return response.json()["id"]


def env_of(server, agent="claude", **choices):
    return recorded_launch(server, server.open(agent, **choices)["id"])["env"]


def test_an_account_overrides_every_inherited_login(server, cli):
    work = create(server, "Work")
    session = server.open("claude", account=work, model="opus")
    env = recorded_launch(server, session["id"])["env"]

    assert (session["account"], session["api_key_variable"]) == (work, None)
    assert stat.S_IMODE(Path(env["CLAUDE_CONFIG_DIR"]).stat().st_mode) == 0o700
    for seen in (env, cli.runs("models")[0]["env"]):
        assert seen["CLAUDE_CONFIG_DIR"] == str(server.data / "accounts" / work)
        assert seen.keys().isdisjoint({*OVERRIDES, "ANTHROPIC_AUTH_TOKEN"})


def test_an_account_uses_the_agents_env_and_its_settings_file_except_for_the_provider(server):
    own = {"model": "opus", "apiKeyHelper": "pass", "env": {"ANTHROPIC_AUTH_TOKEN": "made-up", "DEBUG": "1"}}
    (server.home / "own.json").write_text(json.dumps(own))
    server.configure('[defaults.claude]\nargs = ["--settings=own.json"]\nenv.ANTHROPIC_API_KEY = "chosen"')
    session = server.open("claude", account=create(server, "Work"), prompt="--settings=x")

    launch = recorded_launch(server, session["id"])
    assert (launch["argv"][0], launch["argv"][-2:]) == ("--settings", ["--", "--settings=x"])
    settings = json.loads(Path(launch["argv"][1]).read_text())
    assert (settings["model"], settings["apiKeyHelper"], settings["env"]["DEBUG"]) == ("opus", "", "1")
    assert "ANTHROPIC_AUTH_TOKEN" not in settings["env"]
    assert settings["env"]["ANTHROPIC_API_KEY"] == launch["env"]["ANTHROPIC_API_KEY"] == "chosen"
    assert session["api_key_variable"] == "ANTHROPIC_API_KEY"


def test_a_gemini_account_never_takes_the_users_cloud_login(server):
    install_recorder(server, "gemini")
    (server.home / "app").mkdir()
    (usual := server.home / ".gemini" / "settings.json").parent.mkdir()
    usual.write_text(text := '{"ui": {"theme": "Ayu"}, /* Work */ "security": {"auth": {"selectedType": "vertex-ai"}}}')
    work = create(server, "Work", "gemini")

    server.open("gemini", account=work, cwd="~/app")
    server.api.post("/api/agents/gemini/sign-in", json={"account": work}).raise_for_status()

    seeded = json.loads((server.data / "accounts" / work / ".gemini" / "settings.json").read_text())
    assert (seeded["ui"], seeded["security"], usual.read_text()) == ({"theme": "Ayu"}, {}, text)
    assert f"{usual} sets security.auth.selectedType" in server.refusal("gemini", account=work, cwd="~")


def test_a_pi_account_follows_the_users_models_without_their_keys_and_routes(server):
    install_recorder(server, "pi")
    work, usual = create(server, "Work", "pi"), server.home / ".pi" / "agent" / "models.json"
    usual.parent.mkdir(parents=True)
    (own := server.data / "accounts" / work / "models.json").symlink_to(usual)
    added = {"baseUrl": "http://gateway.invalid", "api": "openai-completions", "models": [{"id": "one"}]}
    providers = {"a": added | {"apiKey": "made-up"}, "b": added | {"apiKey": "$B_API_KEY"}, "openai": added}
    usual.write_text(text := json.dumps({"providers": providers}))

    server.open("pi", account=work)

    rerouted = {"api": "openai-completions", "models": [{"id": "one"}]}
    assert json.loads(own.read_text())["providers"] == {"a": added, "b": providers["b"], "openai": rerouted}
    assert usual.read_text() == text
    usual.unlink()
    server.open("pi", account=work)
    assert not own.exists()


@pytest.mark.parametrize(("folder", "logs_out"), [("$CLAUDE_CONFIG_DIR", True), ("$HOME/.claude", False)])
def test_deleting_runs_the_logout_only_if_the_cli_confirms_the_accounts_folder(server, folder, logs_out):
    logout = 'ls "$CLAUDE_CONFIG_DIR" > ~/logout; echo "$ANTHROPIC_API_KEY" >> ~/logout; exit 1'
    server.install("claude", f'#!/bin/sh\ncase "$*" in *status) echo "$* {folder}";; *logout) {logout};; esac')
    server.configure('[defaults.claude]\nenv.ANTHROPIC_API_KEY = "chosen"')
    (own := server.data / "accounts" / (work := create(server, "Work")) / "login").touch()

    assert server.api.delete(f"/api/accounts/{work}").status_code == 204

    assert [path.read_text() for path in server.home.glob("logout")] == ["login\n\n"] * logs_out
    assert not own.parent.exists()
    assert "without its CLI's logout" in server.output


def test_without_an_account_an_inherited_key_stays_and_is_named(server):
    session = server.open("claude")
    assert recorded_launch(server, session["id"])["env"]["ANTHROPIC_API_KEY"] == "made-up-1"
    assert session["api_key_variable"] == server.agents()["claude"]["api_key_variable"]
    assert session["api_key_variable"] in {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}
    assert "made-up" not in server.api.get("/api/agents").text + server.api.get("/api/sessions").text


def test_the_active_account_is_saved_and_a_launch_can_choose_another(server):
    work, personal = create(server, "Work"), create(server, "Privé")
    plain = server.open("claude")["id"]
    server.api.put("/api/agents/claude/account", json={"account": work}).raise_for_status()
    server.kill()
    server.start()

    assert env_of(server)["CLAUDE_CONFIG_DIR"].endswith(work)
    assert env_of(server, account="privé")["CLAUDE_CONFIG_DIR"].endswith(personal)
    assert "CLAUDE_CONFIG_DIR" not in env_of(server, account="default")
    server.api.post(f"/api/sessions/{plain}/restart").raise_for_status()
    assert "CLAUDE_CONFIG_DIR" not in recorded_launch(server, plain, 2)["env"]


def test_two_accounts_at_once_each_keep_the_login_that_their_cli_renews(server):
    renew = 'cd "$CLAUDE_CONFIG_DIR"; echo -n "+${PWD##*/}" >> .credentials.json; cat .credentials.json; exec cat\n'
    install_script(server, "claude", renew)
    sessions = {account: server.open("claude", account=account)["id"] for account in map(partial(create, server), "AB")}
    for account, id in sessions.items():
        server.wait_for_text(id, f"+{account}")

    for id in sessions.values():
        server.api.post(f"/api/sessions/{id}/restart").raise_for_status()

    for account, id in sessions.items():
        server.wait_for_text(id, f"+{account}" * 2)
        assert (server.data / "accounts" / account / ".credentials.json").read_text() == f"+{account}" * 2
    assert list(server.home.rglob(".credentials.json")) == []


def test_a_custom_agent_can_use_the_accounts_of_its_base_and_no_other_can(server):
    server.configure('[agents.mine]\nbase = "claude"\ncommand = "claude"')
    work = create(server, "Work")
    FakeCli(server, "codex", help="  --model")

    assert env_of(server, "mine", account=work)["CLAUDE_CONFIG_DIR"].endswith(work)
    assert "no account" in server.refusal("codex", account=work)
    assert server.api.post("/api/accounts", json={"agent": "shell", "label": "A"}).status_code == 422
    assert server.api.post("/api/accounts", json={"agent": "mine", "label": "work"}).status_code == 409


def test_each_account_has_its_own_models(server, cli):
    work = create(server, "Work")
    server.refresh("claude")
    cli.answer(models=claude_models("only-at-work"))

    server.open("claude", account=work, model="only-at-work")

    assert "Valid choices: opus, sonnet" in server.refusal("claude", model="only-at-work")
    at_work = server.api.get("/api/agents/claude", params={"account": work}).json()
    assert [model["id"] for model in at_work["models"]["items"]] == ["only-at-work"]


def test_settings_and_skills_are_shared_but_no_login_is_and_deleting_spares_them(server):
    usual = server.home / ".claude"
    (usual / "skills" / "mine").mkdir(parents=True)
    for name in ("settings.json", ".credentials.json", "skills/mine/SKILL.md"):
        (usual / name).write_text(name)
    work = create(server, "Work")
    session = server.open("claude", account=work, title="Busy one")
    folder = server.data / "accounts" / work

    assert sorted(path.name for path in folder.iterdir()) == ["settings.json", "skills"]
    assert (folder / "skills/mine/SKILL.md").read_text() == "skills/mine/SKILL.md"
    refused = server.api.delete(f"/api/accounts/{work}")
    assert (refused.status_code, "Busy one" in refused.text) == (409, True)

    server.type(session["id"], "\x04")
    server.wait_for_state(session["id"], "exited")
    assert server.api.delete(f"/api/accounts/{work}").status_code == 204

    assert not folder.exists()
    assert (usual / "skills/mine/SKILL.md").exists()
    assert server.api.post(f"/api/sessions/{session['id']}/restart").status_code == 422


def test_an_account_that_termyard_run_uses_cannot_be_deleted(server):
    work = create(server, "Work")
    server.install("mine", '#!/bin/sh\n[ "$3" = wait ] && echo up && exec cat\n')
    server.configure('[agents.mine]\nbase = "claude"')
    argv = [server.command, "run", "mine", "--account", "work", "--data-dir", server.data, "--", "wait"]

    with subprocess.Popen(argv, env=server.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdout.readline() == b"up\n"
        assert server.api.delete(f"/api/accounts/{work}").status_code == 409
    assert server.api.delete(f"/api/accounts/{work}").status_code == 204


def test_sign_in_opens_one_terminal_with_the_clis_own_login_and_refreshes_afterwards(server, cli):
    work = create(server, "Work")
    cli.answer(models=claude_models("opus", signed_in=False))
    server.api.put("/api/agents/claude/account", json={"account": work})
    assert server.refresh("claude")["auth"] == "signed_out"

    first, second = (server.api.post("/api/agents/claude/sign-in").json() for _ in range(2))

    launch = recorded_launch(server, first["id"])
    assert (first["id"], first["pid"]) == (second["id"], second["pid"])
    assert (launch["argv"][-2:], launch["env"]["CLAUDE_CONFIG_DIR"].endswith(work)) == (["auth", "login"], True)
    cli.answer(models=claude_models("opus"))
    server.type(first["id"], "\x04")
    wait_until(lambda: server.agents()["claude"]["auth"] == "signed_in")
