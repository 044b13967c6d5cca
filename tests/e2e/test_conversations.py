"""Forking, parking, resuming and switching models, in the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Node, choose_in_menu, open_shell, zoom_to
from tests.support.browser import DESKTOP
from tests.support.fake_claude import RULE, FakeClaude, install_fake_claude
from tests.support.fake_cli import CLAUDE_HELP, claude_models

NEW_CONVERSATION = "Start a new conversation"
BADGE_PADDING = 4


@pytest.fixture
def claude(start_claude):
    """A fake Claude Code that has finished a turn, and so has a conversation to resume."""
    return start_claude("parent", model="opus", effort="low", permission_mode="plan").work().finish()


def flags(argv, *names):
    return [argv[argv.index(name) + 1] if name in argv else None for name in names]


def open_node(server, open_page, claude, **options):
    page = open_page(server, **options)
    page.get_by_role("navigation").get_by_role("button", name="parent").first.click()
    return Node(page, claude.id)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_fork_opens_a_new_node_with_a_copy_of_the_conversation(server, open_page, claude, viewport):
    node = open_node(server, open_page, claude, viewport=viewport)
    with node.page.expect_response("**/branch") as response:
        choose_in_menu(node, "Fork")
    child = Node(node.page, id := response.value.json()["id"])
    expect(child.input).to_be_focused()
    expect(child.element).to_be_in_viewport(ratio=1)
    argv = FakeClaude(server, id).argv
    assert (flags(argv, "--resume"), "--fork-session" in argv) == ([claude.conversation], True)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.journey
def test_a_parked_agent_says_so_and_resumes(server, open_page, claude, viewport):
    node = open_node(server, open_page, claude, viewport=viewport)
    choose_in_menu(node, "Park")
    expect(node.element.locator(".badge")).to_contain_text("Parked")

    node.element.get_by_role("button", name="Resume").click()

    assert flags(claude.next_argv(), "--resume", "--model") == [claude.conversation, "opus"]
    expect(node.element).not_to_contain_text("Parked")


def test_a_long_title_does_not_push_the_status_under_the_menu(server, open_page, start_claude):
    claude = start_claude("parent, with a title that is much too long for its header " * 2).work().finish()
    claude.post("park").raise_for_status()
    header = open_node(server, open_page, claude).element.locator(".session-header")
    header.hover()
    expect(header.locator(".usage")).to_be_visible()

    assert header.locator(".about").evaluate("about => about.scrollWidth - about.clientWidth") <= BADGE_PADDING


def test_a_background_command_and_a_retry_are_shown_and_park_asks_first(server, open_page, claude):
    node = open_node(server, open_page, claude)
    claude.delegate("b1", "npm run dev")
    claude.work().show("✻ 529 Overloaded · retrying in 12s · attempt 7/10", RULE, "❯\xa0", RULE, "  plan mode on")
    expect(node.element.locator(".badge")).to_contain_text("Retrying")
    claude.finish()
    expect(node.element.get_by_label("Background commands")).to_contain_text("npm run dev")

    choose_in_menu(node, "Park")

    expect(question := node.page.get_by_role("alertdialog")).to_contain_text("npm run dev")
    question.get_by_role("button", name="Park anyway").click()
    expect(node.element.locator(".badge")).to_contain_text("Parked")
    expect(node.element.get_by_label("Background commands")).to_have_count(0)


def test_a_session_of_a_deleted_account_says_so_and_offers_no_new_conversation(server, open_page, start_claude):
    account = server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).json()["id"]
    claude = start_claude("parent", account=account).work()
    claude.fire("Stop")
    claude.report("state=done")
    claude.wait_for_state("done")
    claude.post("park").raise_for_status()
    node = open_node(server, open_page, claude)

    server.api.delete(f"/api/accounts/{account}", params={"force": True}).raise_for_status()

    expect(node.element.get_by_role("alert")).to_have_text(re.compile(r"^Its account has been deleted.*\.$"))


def test_the_menu_offers_only_what_can_be_done(server, open_page, start_claude):
    claude = start_claude("parent")
    node = open_node(server, open_page, claude)
    node.element.get_by_role("button", name="Session menu").click()
    items = node.page.get_by_role("menuitem")
    expect(items.filter(has_text="Switch model")).to_be_visible()
    expect(items.filter(has_text="Find")).to_contain_text("Ctrl+Shift+F")
    for name in ("Fork", "Park", "Start again"):
        expect(node.page.get_by_role("menuitem", name=re.compile(f"^ ?{name}"))).to_have_count(0)

    claude.work()
    expect(items.filter(has_text="Park")).to_be_disabled()
    claude.finish()
    expect(items.filter(has_text="Park")).to_be_enabled()


def test_switching_model_resumes_with_its_traits_and_warns_in_a_turn(server, open_page, claude):
    node = open_node(server, open_page, claude)
    choose_in_menu(node, "Switch model")
    dialog = node.page.get_by_role("dialog")
    expect(dialog.get_by_label("Effort")).to_have_value("low")
    expect(dialog.get_by_role("button", name="Switch", exact=True)).to_be_visible()
    dialog.get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_label("Effort").select_option("high")
    claude.work()

    dialog.get_by_role("button", name="Interrupt and switch").click()

    chosen = flags(claude.next_argv(), "--resume", "--model", "--effort", "--permission-mode")
    assert chosen == [claude.conversation, "sonnet", "high", "plan"]
    expect(node.input).to_be_focused()


def test_the_mode_in_force_is_shown_and_a_switch_keeps_one_that_cannot_be_chosen(server, open_page, claude):
    node = open_node(server, open_page, claude)
    node.element.get_by_role("heading").hover()
    expect(node.page.get_by_role("img", name="Permissions: Plan")).to_be_visible()
    choose_in_menu(node, "Switch model")
    claude.fire("Stop", permission_mode="dontAsk")
    dialog = node.page.get_by_role("dialog")
    expect(dialog.get_by_label("Permissions").locator("option:checked")).to_have_text("As now (Don't ask)")

    dialog.get_by_role("button", name="Switch", exact=True).click()

    assert flags(claude.next_argv(), "--permission-mode") == ["dontAsk"]


def test_the_models_have_one_default_and_keep_one_that_is_no_longer_listed(server, open_page, claude):
    install_fake_claude(server, {"--help": CLAUDE_HELP, "models": claude_models("default", "sonnet")})
    server.refresh("claude")
    node = open_node(server, open_page, claude)
    choose_in_menu(node, "Switch model")
    dialog = node.page.get_by_role("dialog")
    models = dialog.get_by_label("Model", exact=True).get_by_role("option")
    expect(models).to_have_text(["Default", "Recommended", "Sonnet", "opus"])

    dialog.get_by_role("button", name="Switch", exact=True).click()

    assert flags(claude.next_argv(), "--model", "--effort") == ["opus", "low"]


def test_switching_the_model_of_a_lost_conversation_offers_a_new_one(server, open_page, claude):
    claude.transcript.unlink()
    node = open_node(server, open_page, claude)
    choose_in_menu(node, "Switch model")
    dialog = node.page.get_by_role("dialog")
    dialog.get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_role("button", name="Switch", exact=True).click()
    expect(dialog.get_by_role("alert")).to_contain_text("is no longer in")
    dialog.get_by_role("button", name=NEW_CONVERSATION).click()
    assert flags(claude.next_argv(), "--resume", "--model", "--effort") == [None, "sonnet", None]


@pytest.mark.parametrize("reason", ["could not be resumed", "is no longer in"])
def test_a_failed_resume_gives_its_reason_and_starts_a_new_conversation_only_on_request(
    server, open_page, claude, reason
):
    claude.break_resume() if reason == "could not be resumed" else claude.transcript.unlink()
    server.api.post(f"/api/sessions/{claude.id}/park").raise_for_status()
    node = open_node(server, open_page, claude)

    node.element.get_by_role("button", name="Resume").click()

    expect(node.element.get_by_role("alert")).to_contain_text(reason)
    assert server.session(claude.id)["conversation_id"] == claude.conversation
    node.element.get_by_role("button", name=NEW_CONVERSATION).click()
    assert "--resume" not in claude.next_argv()
    expect(node.element.get_by_role("alert")).to_have_count(0)


def test_resume_all_restores_sessions_after_a_reboot_and_shows_each_failure(server, open_page, claude, start_claude):
    refused, unresumable = (start_claude(title).work().finish() for title in ("refused", "forgetful"))
    refused.transcript.unlink()
    unresumable.break_resume()
    shell, page = open_shell(server), open_page(server)
    zoom_to(page, 50)
    banner = page.get_by_role("region", name="Stopped sessions")

    server.reboot()

    expect(banner).to_contain_text("4 sessions ended")
    expect(Node(page, claude.id).element.get_by_role("button", name="Resume")).to_be_attached()
    expect(Node(page, shell).element.get_by_role("button", name="Restart")).to_be_attached()
    banner.get_by_role("button", name="Resume all").click()
    assert flags(claude.next_argv(), "--resume") == [claude.conversation]
    expect(banner.locator(".failure")).to_contain_text(["is no longer in", "could not be resumed"])

    for each in (refused, unresumable):
        title = server.session(each.id)["title"]
        banner.locator(".failure", has_text=title).get_by_role("button", name=NEW_CONVERSATION).click()
        assert "--resume" not in each.next_argv()
    expect(banner).to_have_count(0)
