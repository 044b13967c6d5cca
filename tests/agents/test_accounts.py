"""The real CLIs under an account of ours, for a user who also has a login and a key of their own."""

import secrets
from dataclasses import replace
from functools import partial

import pytest

from termyard.agents.accounts import matches_any
from termyard.agents.backends.pi.accounts import BUILT_IN
from termyard.agents.registry import known_backends
from tests.agents.clis import CLIS
from tests.agents.install import ACCOUNT_KEY, FOLDER, MADE_UP_KEY, write
from tests.agents.model_server import ModelServer
from tests.agents.own_provider import OwnProvider
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.steps import Say
from tests.agents.user_files import GATEWAY_HEADER, INSTRUCTION, OWN_MODEL, SKILL, project, trace
from tests.support.wait import wait_until

WITH_STORED_LOGIN = [cli.id for cli in CLIS.values() if cli.store_login]


def create_account(rig, agent=None):
    """Returns its id and its folder."""
    response = rig.server.api.post("/api/accounts", json={"agent": agent or rig.cli.id, "label": secrets.token_hex(4)})
    id = response.raise_for_status().json()["id"]
    return id, rig.server.data / "accounts" / id


def own_files(rig):
    tops = [rig.server.home / name for name in rig.cli.own_paths]
    paths = [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]
    return {str(path.relative_to(rig.server.home)): path.read_bytes() for path in paths}


def test_every_verified_account_layout_is_tried():
    backends = known_backends().values()
    assert {each.id for each in backends if each.is_verified and each.accounts} == {*WITH_STORED_LOGIN, "copilot"}


@pytest.fixture
def gateway(stopped_rig):
    """The rig's model, as a gateway to which the user's variables and settings, and the project's, all lead."""
    stopped_rig.cli.add_gateway(stopped_rig.server, stopped_rig.model.url)
    return stopped_rig.model


@pytest.fixture
def provider(stopped_rig):
    with OwnProvider(stopped_rig.server.root) as provider:
        stopped_rig.server.env |= provider.env
        yield provider


@pytest.mark.parametrize("agent", WITH_STORED_LOGIN)
def test_an_account_has_its_own_login_its_own_provider_and_the_users_set_up(stopped_rig, gateway, provider, agent):
    rig = stopped_rig.start()
    # Also the user's own first run, at which Codex and Pi add to the settings and skills that an account links to.
    assert MADE_UP_KEY in str(rig.first_turn("good morning").headers)
    rig.close_sessions()
    trace(rig.server).unlink(missing_ok=True)
    before = own_files(rig)
    gateway.heard.clear()
    provider.heard.clear()
    account, folder = create_account(rig)
    # Gemini has no way to tell.
    assert rig.probe(account)["auth"] == ("unknown" if agent == "gemini" else "signed_out")

    rig.cli.store_login(folder, project(rig.server))
    assert agent == "gemini" or rig.probe(account)["auth"] == "signed_in"
    rig = replace(rig, model=provider)
    requests = [rig.first_turn("good evening", account=account)]
    wait_until(trace(rig.server).exists)
    wait_until(lambda: any("good evening" in path.read_text() for path in folder.rglob("*.jsonl")))
    [id] = rig.server.nodes()
    rig.server.wait_for_state(id, "done", PATIENCE_SECONDS)
    provider.script("good night", asleep := Say("Sleep well."))
    rig.server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    rig.server.wait_for_state(id, "idle", PATIENCE_SECONDS)
    rig.server.api.post(f"/api/sessions/{id}/prompt", json={"text": "good night"}).raise_for_status()
    requests.append(wait_until(lambda: provider.request_for(asleep), PATIENCE_SECONDS, lambda: rig.server.screen(id)))
    rig.close_sessions()
    rig.server.api.delete(f"/api/accounts/{account}").raise_for_status()

    assert gateway.heard == []
    assert [each for each in provider.heard if MADE_UP_KEY in each or GATEWAY_HEADER.lower() in each.lower()] == []
    for request in requests:
        assert ACCOUNT_KEY in str(request.headers)
        assert request.has_prompt("good evening")
        assert agent == "pi" or request.model == OWN_MODEL  # Pi's is a model of the gateway.
        assert INSTRUCTION in request.text
        assert SKILL in request.text
    assert "without its CLI's logout" not in rig.server.output
    assert own_files(rig) == before


@pytest.mark.parametrize(("agent", "variable"), [("claude", "ANTHROPIC_BASE_URL"), ("codex", "OPENAI_BASE_URL")])
def test_the_agents_env_can_choose_an_accounts_provider(stopped_rig, gateway, variable):
    with ModelServer() as chosen:
        stopped_rig.server.configure(f'[defaults.{stopped_rig.cli.id}]\nenv.{variable} = "{chosen.url}"')
        stopped_rig.server.start()
        account, folder = create_account(rig := replace(stopped_rig, model=chosen))
        rig.cli.store_login(folder, project(rig.server))
        assert ACCOUNT_KEY in str(rig.first_turn("good evening", account=account).headers)
    assert gateway.heard == []


@pytest.mark.parametrize("agent", ["codex"])
def test_a_codex_account_has_the_users_profile_without_its_provider(stopped_rig, gateway, provider):
    rig, url = replace(stopped_rig, model=provider), f"{gateway.url}/v1"
    profile = f'model = "of-the-profile"\nmodel_provider = "scripted"\nopenai_base_url = "{url}"\n'
    write(rig.server.home / ".codex" / "work.config.toml", profile)
    rig.server.configure('[defaults.codex]\nargs = ["--profile", "work"]')
    rig.server.start()
    gateway.heard.clear()
    account, folder = create_account(rig)
    rig.cli.store_login(folder, project(rig.server))

    assert rig.first_turn("good evening", account=account).model == "of-the-profile"
    assert [each for each in gateway.heard if ACCOUNT_KEY in each] == []


@pytest.mark.parametrize("agent", ["claude"])
def test_deleting_an_account_revokes_its_login_and_never_the_users(stopped_rig, provider):
    def log_in(folder, name):
        tokens = {"accessToken": f"access-{name}", "refreshToken": f"refresh-{name}", "expiresAt": 4e12}
        write(folder / ".credentials.json", {"claudeAiOauth": tokens | {"scopes": ["user:inference"]}})

    rig, usual = stopped_rig, stopped_rig.server.home / ".claude"
    log_in(usual, "user")
    rig.server.env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = str(usual)
    rig.server.install("fixed", f'#!/bin/sh\nCLAUDE_CONFIG_DIR={usual} exec claude "$@"\n')
    rig.server.configure('[agents.fixed]\nbase = "claude"')
    rig.server.start()
    (plain, folder), (linked, other), (wrapped, _) = map(partial(create_account, rig), ("claude", "claude", "fixed"))
    log_in(folder, "account")
    (other / ".credentials.json").symlink_to(usual / ".credentials.json")

    for account in (plain, linked, wrapped):
        rig.server.api.delete(f"/api/accounts/{account}").raise_for_status()

    [revocation] = [each for each in provider.heard if "/revoke" in each]
    assert "refresh-account" in revocation
    assert "refresh-user" in (usual / ".credentials.json").read_text()


@pytest.mark.parametrize("agent", ["copilot"])
def test_a_copilot_account_sends_its_token_to_github_alone(stopped_rig, gateway, provider):
    rig, api = stopped_rig, "https://api.githubcopilot.com"
    provider.pages["/copilot_internal/user"] = {"login": "ann", "copilot_plan": "individual", "endpoints": {"api": api}}
    traits = {"type": "chat", "supports": {"tool_calls": True}, "limits": {"max_context_window_tokens": 200_000}}
    provider.pages["/models"] = {"data": [{"id": OWN_MODEL, "model_picker_enabled": True, "capabilities": traits}]}
    rig.server.start()
    before = own_files(rig)
    account, folder = create_account(rig)
    user = {"host": "https://github.com", "login": "ann"}
    login = {"copilotTokens": {"https://github.com:ann": "gho_account"}, "lastLoggedInUser": user}
    write(folder / "config.json", login | {"loggedInUsers": [user], "trustedFolders": [str(project(rig.server))]})

    assert "dim" in rig.server.run("run", "copilot", "--account", account, "--", "config", "theme").stdout
    request = replace(rig, model=provider).first_turn("good evening", account=account)
    rig.close_sessions()

    assert gateway.heard == []
    assert "gho_account" in str(request.headers)
    assert own_files(rig)[".copilot/settings.json"] == before[".copilot/settings.json"]


def test_every_provider_of_pi_is_known_as_built_in():
    sources = (FOLDER / "node_modules/@earendil-works/pi-ai/dist/providers").glob("*.models.js")
    known = {name: matches_any(name, BUILT_IN) for name in (path.name.partition(".")[0] for path in sources)}
    assert "anthropic" in known
    assert [name for name in known if not known[name]] == []


@pytest.mark.parametrize("agent", ["copilot"])
def test_a_copilot_account_is_signed_out_and_has_the_users_set_up(stopped_rig):
    """Signed out, no request shows what is in force. Its own commands do."""
    rig = stopped_rig
    write(rig.server.home / ".copilot" / "settings.json", {"theme": "dim"})
    rig.start()
    before = own_files(rig)
    account, folder = create_account(rig)

    assert rig.probe(account)["auth"] == "signed_out"
    assert SKILL in rig.server.run("run", "copilot", "--account", account, "--", "skill", "list").stdout
    assert "dim" in rig.server.run("run", "copilot", "--account", account, "--", "config", "theme").stdout
    write(folder / "config.json", {"trustedFolders": [str(project(rig.server))]})
    rig.wait_for_text(rig.open(account=account, prompt="good evening"), "/login")
    rig.close_sessions()

    assert rig.model.paths == []
    assert (folder / "session-state").is_dir()
    assert own_files(rig) == before


@pytest.mark.parametrize(
    ("agent", "sign"), [("claude", "Paste code here"), ("gemini", "Enter Gemini API Key"), ("pi", "/login")]
)
def test_sign_in_starts_the_clis_own_login(rig, agent, sign):
    account, folder = create_account(rig)
    if agent == "gemini":  # It signs in from inside, and would first ask about the folder that it starts in.
        write(folder / ".gemini" / "trustedFolders.json", {str(folder): "TRUST_FOLDER"})
    rig.wait_for_text(rig.sign_in(account), sign)


@pytest.mark.parametrize("agent", ["copilot"])
def test_sign_in_starts_copilots_device_login(stopped_rig):
    rig = stopped_rig
    rig.server.start()
    account, _ = create_account(rig)
    rig.wait_for_text(rig.sign_in(account), "github.com/login/device")  # The address that it fails to reach.


@pytest.mark.parametrize("agent", ["codex"])
def test_sign_in_starts_codexs_device_login(rig):
    account, folder = create_account(rig)
    rig.sign_in(account)
    log = folder / "log" / "codex-login.log"  # Offline, it has no code to show.
    wait_until(lambda: log.exists() and "device code" in log.read_text(), PATIENCE_SECONDS)


@pytest.mark.parametrize("agent", ["opencode"])
def test_sign_in_starts_opencodes_login(rig):
    rig.wait_for_text(rig.sign_in(), "Add credential")
