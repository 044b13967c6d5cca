"""Accounts in the page: creating, choosing, signing in to and deleting them."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, box_of, click_link, only_node, only_session, open_composer, open_settings
from tests.support.fake_cli import FakeCli, claude_models
from tests.support.fakes import install_script, recorded_launch


def add_account(server, label):
    return server.api.post("/api/accounts", json={"agent": "claude", "label": label}).raise_for_status().json()["id"]


def test_an_account_is_created_made_active_signed_in_to_and_deleted(server, open_page):
    cli = FakeCli(server, models=claude_models("opus", signed_in=False))
    page = open_page(server)
    settings = open_settings(page, "Accounts")
    settings.get_by_label("Name of a new account").fill("Work")
    page.keyboard.press("Enter")
    work = settings.get_by_role("listitem", name="Work")
    expect(work).to_contain_text("Signed out")
    work.get_by_role("radio").click()
    expect(work.get_by_role("radio")).to_be_checked()
    account = server.api.get("/api/accounts").json()["active"]["claude"]

    work.get_by_role("button", name="Sign in").click()
    expect(only_node(page).input).to_be_focused()
    login = recorded_launch(server, only_session(page))
    assert login["argv"][-2:] == ["auth", "login"]
    assert account in login["env"]["CLAUDE_CONFIG_DIR"]

    open_settings(page, "Accounts").get_by_role("button", name="Delete account Work").click()
    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text("Its login and all of its conversations are lost.")
    question.get_by_role("button", name="Delete account").click()
    expect(question.get_by_role("alert")).to_contain_text("is in use by: Sign in to Claude Code (Work)")
    question.get_by_role("button", name="Keep it").click()

    cli.answer(models=claude_models("opus"))
    server.type(only_session(page), "\x04")
    expect(work).to_contain_text("Signed in")
    work.get_by_role("button", name="Delete account Work").click()
    question.get_by_role("button", name="Delete account").click()
    expect(settings.get_by_role("radio", name="Own login")).to_be_checked()
    expect(work).to_have_count(0)


def test_the_dialog_shows_the_models_and_the_sign_in_of_the_chosen_account(server, open_page):
    cli = FakeCli(server)
    server.refresh("claude")
    add_account(server, "Work")
    cli.answer(models=claude_models("team", signed_in=False))
    page = open_page(server)
    dialog = open_composer(page, "Claude Code")
    models = dialog.get_by_label("Model", exact=True).get_by_role("option")
    expect(models).to_have_text(["Default", "Opus", "Sonnet"])
    expect(dialog.get_by_role("button", name="Sign in")).to_have_count(0)

    for _ in range(2):
        dialog.get_by_label("Account").select_option(label="Work")
        expect(models).to_have_text(["Default", "Team"])
        dialog.get_by_role("button", name="Sign in").click()
        expect(only_node(page).input).to_be_focused()
        open_composer(page, "Claude Code")
    assert [each["title"] for each in server.api.get("/api/sessions").json()["sessions"]] == [
        "Sign in to Claude Code (Work)"
    ]


def test_a_header_names_the_model_and_the_account_or_else_the_inherited_key(stopped_server, open_page):
    stopped_server.env["ANTHROPIC_API_KEY"] = "made-up"
    FakeCli(stopped_server)
    server = stopped_server.start()
    add_account(server, "Work")
    page = open_page(server)
    dialog = open_composer(page, "Claude Code")
    expect(dialog).to_contain_text("inherits the API key in ANTHROPIC_API_KEY")
    dialog.get_by_label("Account").select_option(label="Work")
    expect(dialog).not_to_contain_text("API key")
    dialog.get_by_label("Model", exact=True).select_option("opus")
    page.keyboard.press("Control+Enter")
    expect(only_node(page).element.locator("header").get_by_role("img")).to_have_text(["Opus", "Work"])

    small = Node(page, server.open("claude", model="opus", cols=45, rows=8)["id"])
    page.get_by_role("navigation").get_by_role("button", name="Claude Code 2").click()
    header = small.element.locator("header")
    expect(header.get_by_role("img", name="ANTHROPIC_API_KEY")).to_be_visible()
    badge, menu = box_of(header.locator(".badge")), box_of(header.get_by_role("button", name="Session menu"))
    assert badge["x"] + badge["width"] <= menu["x"]


@pytest.mark.parametrize("is_watching", [True, False], ids=["as it is printed", "from a snapshot"])
def test_a_login_address_that_wraps_is_one_link(server, open_page, is_watching):
    address = f"{server.url}/healthz?state=".ljust(500, "x")
    install_script(server, "claude", f"echo ready; read -rs; echo '{address}'; echo -n 'Code: '; read -r")
    session = server.api.post("/api/agents/claude/sign-in", json={}).raise_for_status().json()["id"]
    server.api.post(f"/api/sessions/{session}/resize", json={"cols": 45, "rows": 20}).raise_for_status()
    node = Node(open_page(server), session)
    node.shows("ready")
    server.type(session, "\r")
    node.shows("Code:")
    if not is_watching:
        node.page.reload()
        node.shows("Code:")
    for row in (2, 13):
        assert click_link(node, node.cell(3, row, cols=45)) == address
