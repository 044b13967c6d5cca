"""Launch presets in the page: saving, starting and deleting them."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, only_node, only_session, open_composer
from tests.support.fake_cli import FakeCli, claude_models
from tests.support.fakes import recorded_launch


@pytest.mark.journey
def test_a_preset_is_saved_started_in_one_click_and_deleted(server, open_page):
    FakeCli(server)
    page = open_page(server)
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_label("Prompt").fill("Review the diff")
    dialog.get_by_role("button", name="Save as preset").click()
    page.keyboard.type("Review\n")
    expect(dialog.locator("footer").get_by_role("status")).to_contain_text("Saved “Review”")
    page.keyboard.press("Escape")

    page.get_by_role("main").get_by_role("button", name="Start Review").click()
    argv = recorded_launch(server, only_session(page))["argv"]
    assert (argv[argv.index("--model") + 1], argv[-1]) == ("sonnet", "Review the diff")
    page.locator(".sidebar").get_by_role("button", name="Start Review").click()
    expect(page.get_by_role("region", name="Review 2").get_by_role("textbox")).to_be_focused()

    page.get_by_role("button", name="Delete preset Review").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete preset").click()
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    expect(page.get_by_role("button", name="Start Review")).to_have_count(0)


def test_a_phone_offers_presets_with_and_without_sessions(server, open_page):
    page = open_page(server, viewport=PHONE)
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    server.api.post("/api/presets", json={"label": "Home", "agent": "shell", "cwd": "~"}).raise_for_status()
    page.get_by_role("button", name="Start Home").click()
    only_node(page).shows("$")
    page.get_by_role("button", name="Back to sessions").click()
    page.get_by_role("button", name="Start Home").click()
    expect(page.get_by_role("heading", name="Home 2")).to_be_visible()


def test_a_preset_whose_model_has_gone_says_so(server, open_page):
    cli = FakeCli(server)
    preset = {"label": "Old", "agent": "claude", "cwd": "~", "model": "opus"}
    server.api.post("/api/presets", json=preset).raise_for_status()
    cli.answer(models=claude_models("sonnet"))
    server.refresh("claude")
    page = open_page(server)
    page.get_by_role("main").get_by_role("button", name="Start Old").click()
    expect(page.get_by_role("alert")).to_contain_text("has no model 'opus'. Valid choices: sonnet.")
