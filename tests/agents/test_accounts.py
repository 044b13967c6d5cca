"""Runs the real CLIs under a Termyard account, for a user who also has a login and a key of their own."""

import secrets
from dataclasses import replace
from functools import partial

import pytest

from termyard.agents.accounts import matches_any
from termyard.agents.backends.pi.accounts import BUILT_IN
from termyard.agents.registry import known_backends
from tests.agents.clis import CLIS
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import ACCOUNT_KEY, FOLDER, MADE_UP_KEY, write
from tests.agents.model_server import ModelServer
from tests.agents.model_steps import Say
from tests.agents.provider_proxy import ProviderProxy
from tests.agents.user_files import GATEWAY_HEADER, INSTRUCTION, OWN_MODEL, SKILL, marker_file, project
from tests.support.wait import wait_until

WITH_STORED_LOGIN = [cli.id for cli in CLIS.values() if cli.store_login]


def create_account(harness, agent=None):
    """Creates an account, and returns its id and its folder."""
    response = harness.server.api.post(
        "/api/accounts", json={"agent": agent or harness.cli.id, "label": secrets.token_hex(4)}
    )
    id = response.raise_for_status().json()["id"]
    return id, harness.server.data / "accounts" / id


def own_files(harness):
    tops = [harness.server.home / name for name in harness.cli.own_paths]
    paths = [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]
    return {str(path.relative_to(harness.server.home)): path.read_bytes() for path in paths}


def test_every_verified_account_layout_is_tried():
    backends = known_backends().values()
    assert {each.id for each in backends if each.is_verified and each.accounts} == {*WITH_STORED_LOGIN, "copilot"}


@pytest.fixture
def gateway(stopped_harness):
    """The scripted model, as a gateway that the user's variables, the user's settings and the project's all name."""
    stopped_harness.cli.add_gateway(stopped_harness.server, stopped_harness.model.url)
    return stopped_harness.model


@pytest.fixture
def provider(stopped_harness):
    with ProviderProxy(stopped_harness.server.root) as provider:
        stopped_harness.server.env |= provider.env
        yield provider


@pytest.mark.parametrize("agent", WITH_STORED_LOGIN)
def test_an_account_has_its_own_login_its_own_provider_and_the_users_set_up(stopped_harness, gateway, provider, agent):
    harness = stopped_harness.start()
    # Also the user's own first run, at which Codex and Pi add to the settings and skills that an account links to.
    assert MADE_UP_KEY in str(harness.first_turn("good morning").headers)
    harness.close_sessions()
    marker_file(harness.server).unlink(missing_ok=True)
    before = own_files(harness)
    gateway.request_log.clear()
    provider.request_log.clear()
    account, folder = create_account(harness)
    # Gemini can't report whether it is signed in.
    assert harness.probe(account)["auth"] == ("unknown" if agent == "gemini" else "signed_out")

    harness.cli.store_login(folder, project(harness.server))
    assert agent == "gemini" or harness.probe(account)["auth"] == "signed_in"
    harness = replace(harness, model=provider)
    requests = [harness.first_turn("good evening", account=account)]
    wait_until(marker_file(harness.server).exists)
    wait_until(lambda: any("good evening" in path.read_text() for path in folder.rglob("*.jsonl")))
    [id] = harness.server.nodes()
    harness.server.wait_for_state(id, "done", TIMEOUT_SECONDS)
    provider.script("good night", asleep := Say("Sleep well."))
    harness.server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    harness.server.wait_for_state(id, "idle", TIMEOUT_SECONDS)
    harness.server.api.post(f"/api/sessions/{id}/prompt", json={"text": "good night"}).raise_for_status()
    requests.append(
        wait_until(lambda: provider.request_for(asleep), TIMEOUT_SECONDS, lambda: harness.server.screen(id))
    )
    harness.close_sessions()
    harness.server.api.delete(f"/api/accounts/{account}").raise_for_status()

    assert gateway.request_log == []
    assert [
        each for each in provider.request_log if MADE_UP_KEY in each or GATEWAY_HEADER.lower() in each.lower()
    ] == []
    for request in requests:
        assert ACCOUNT_KEY in str(request.headers)
        assert request.has_prompt("good evening")
        assert agent == "pi" or request.model == OWN_MODEL  # Pi's is a model of the gateway.
        assert INSTRUCTION in request.text
        assert SKILL in request.text
    assert "without its CLI's logout" not in harness.server.output
    assert own_files(harness) == before


@pytest.mark.parametrize(("agent", "variable"), [("claude", "ANTHROPIC_BASE_URL"), ("codex", "OPENAI_BASE_URL")])
def test_the_agents_env_can_choose_an_accounts_provider(stopped_harness, gateway, variable):
    with ModelServer() as chosen:
        stopped_harness.server.configure(f'[defaults.{stopped_harness.cli.id}]\nenv.{variable} = "{chosen.url}"')
        stopped_harness.server.start()
        account, folder = create_account(harness := replace(stopped_harness, model=chosen))
        harness.cli.store_login(folder, project(harness.server))
        assert ACCOUNT_KEY in str(harness.first_turn("good evening", account=account).headers)
    assert gateway.request_log == []


@pytest.mark.parametrize("agent", ["codex"])
def test_a_codex_account_has_the_users_profile_without_its_provider(stopped_harness, gateway, provider):
    harness, url = replace(stopped_harness, model=provider), f"{gateway.url}/v1"
    profile = f'model = "of-the-profile"\nmodel_provider = "scripted"\nopenai_base_url = "{url}"\n'
    write(harness.server.home / ".codex" / "work.config.toml", profile)
    harness.server.configure('[defaults.codex]\nargs = ["--profile", "work"]')
    harness.server.start()
    gateway.request_log.clear()
    account, folder = create_account(harness)
    harness.cli.store_login(folder, project(harness.server))

    assert harness.first_turn("good evening", account=account).model == "of-the-profile"
    assert [each for each in gateway.request_log if ACCOUNT_KEY in each] == []


@pytest.mark.parametrize("agent", ["claude"])
def test_deleting_an_account_revokes_its_login_and_never_the_users(stopped_harness, provider):
    def log_in(folder, name):
        tokens = {"accessToken": f"access-{name}", "refreshToken": f"refresh-{name}", "expiresAt": 4e12}
        write(folder / ".credentials.json", {"claudeAiOauth": tokens | {"scopes": ["user:inference"]}})

    harness, usual = stopped_harness, stopped_harness.server.home / ".claude"
    log_in(usual, "user")
    harness.server.env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = str(usual)
    harness.server.install("fixed", f'#!/bin/sh\nCLAUDE_CONFIG_DIR={usual} exec claude "$@"\n')
    harness.server.configure('[agents.fixed]\nbase = "claude"')
    harness.server.start()
    (plain, folder), (linked, other), (wrapped, _) = map(
        partial(create_account, harness), ("claude", "claude", "fixed")
    )
    log_in(folder, "account")
    (other / ".credentials.json").symlink_to(usual / ".credentials.json")

    for account in (plain, linked, wrapped):
        harness.server.api.delete(f"/api/accounts/{account}").raise_for_status()

    [revocation] = [each for each in provider.request_log if "/revoke" in each]
    assert "refresh-account" in revocation
    assert "refresh-user" in (usual / ".credentials.json").read_text()


@pytest.mark.parametrize("agent", ["copilot"])
def test_a_copilot_account_sends_its_token_only_to_github(stopped_harness, gateway, provider):
    harness, api = stopped_harness, "https://api.githubcopilot.com"
    provider.pages["/copilot_internal/user"] = {"login": "ann", "copilot_plan": "individual", "endpoints": {"api": api}}
    traits = {"type": "chat", "supports": {"tool_calls": True}, "limits": {"max_context_window_tokens": 200_000}}
    provider.pages["/models"] = {"data": [{"id": OWN_MODEL, "model_picker_enabled": True, "capabilities": traits}]}
    harness.server.start()
    before = own_files(harness)
    account, folder = create_account(harness)
    user = {"host": "https://github.com", "login": "ann"}
    login = {"copilotTokens": {"https://github.com:ann": "gho_account"}, "lastLoggedInUser": user}
    write(folder / "config.json", login | {"loggedInUsers": [user], "trustedFolders": [str(project(harness.server))]})

    assert "dim" in harness.server.run("run", "copilot", "--account", account, "--", "config", "theme").stdout
    request = replace(harness, model=provider).first_turn("good evening", account=account)
    harness.close_sessions()

    assert gateway.request_log == []
    assert "gho_account" in str(request.headers)
    assert own_files(harness)[".copilot/settings.json"] == before[".copilot/settings.json"]


def test_every_provider_of_pi_is_known_as_built_in():
    sources = (FOLDER / "node_modules/@earendil-works/pi-ai/dist/providers").glob("*.models.js")
    known = {name: matches_any(name, BUILT_IN) for name in (path.name.partition(".")[0] for path in sources)}
    assert "anthropic" in known
    assert [name for name in known if not known[name]] == []


@pytest.mark.parametrize("agent", ["copilot"])
def test_a_copilot_account_is_signed_out_and_has_the_users_set_up(stopped_harness):
    """When signed out it makes no model request, so its own commands show which settings apply."""
    harness = stopped_harness
    write(harness.server.home / ".copilot" / "settings.json", {"theme": "dim"})
    harness.start()
    before = own_files(harness)
    account, folder = create_account(harness)

    assert harness.probe(account)["auth"] == "signed_out"
    assert SKILL in harness.server.run("run", "copilot", "--account", account, "--", "skill", "list").stdout
    assert "dim" in harness.server.run("run", "copilot", "--account", account, "--", "config", "theme").stdout
    write(folder / "config.json", {"trustedFolders": [str(project(harness.server))]})
    harness.wait_for_text(harness.open(account=account, prompt="good evening"), "/login")
    harness.close_sessions()

    assert harness.model.paths == []
    assert (folder / "session-state").is_dir()
    assert own_files(harness) == before


@pytest.mark.parametrize(
    ("agent", "marker"), [("claude", "Paste code here"), ("gemini", "Enter Gemini API Key"), ("pi", "/login")]
)
def test_sign_in_starts_the_clis_own_login(harness, agent, marker):
    account, folder = create_account(harness)
    if agent == "gemini":  # It signs in from inside, and would first ask about the folder that it starts in.
        write(folder / ".gemini" / "trustedFolders.json", {str(folder): "TRUST_FOLDER"})
    harness.wait_for_text(harness.sign_in(account), marker)


@pytest.mark.parametrize("agent", ["copilot"])
def test_sign_in_starts_copilots_device_login(stopped_harness):
    harness = stopped_harness
    harness.server.start()
    account, _ = create_account(harness)
    harness.wait_for_text(harness.sign_in(account), "github.com/login/device")  # The address that it fails to reach.


@pytest.mark.parametrize("agent", ["codex"])
def test_sign_in_starts_codexs_device_login(harness):
    account, folder = create_account(harness)
    harness.sign_in(account)
    log = folder / "log" / "codex-login.log"  # Offline, it has no code to show.
    wait_until(lambda: log.exists() and "device code" in log.read_text(), TIMEOUT_SECONDS)


@pytest.mark.parametrize("agent", ["opencode"])
def test_sign_in_starts_opencodes_login(harness):
    harness.wait_for_text(harness.sign_in(), "Add credential")
