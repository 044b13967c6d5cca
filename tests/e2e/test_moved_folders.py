"""Going on in a folder that has moved, and being told what needs an agent, in the page."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, choose_in_menu, open_settings
from tests.e2e.test_conversations import flags, open_node
from tests.support.browser import DESKTOP
from tests.support.wait import wait_until


@pytest.fixture
def old(tmp_path):
    (folder := tmp_path / "old").mkdir()
    return folder


@pytest.fixture
def claude(start_claude, old):
    return start_claude("parent", cwd=str(old), model="opus").work().finish()


def rename(folder):
    return str(folder.rename(folder.with_name("new")))


def choose_folder(page, folder, button):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("New folder").fill(folder)
    dialog.get_by_label("New folder").blur()
    dialog.get_by_role("button", name=button, exact=True).click()
    return dialog


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_resume_asks_for_a_folder_that_has_moved(server, open_page, claude, old, viewport):
    claude.post("park").raise_for_status()
    new, node = rename(old), open_node(server, open_page, claude, viewport=viewport)
    node.element.get_by_role("button", name="Resume").click()
    expect(choose_folder(node.page, f"{new}/typo", "Resume").get_by_role("alert")).to_contain_text("does not exist")

    dialog = choose_folder(node.page, new, "Resume")

    assert (flags(claude.next_argv(), "--resume"), claude.session["cwd"]) == ([claude.conversation], new)
    expect(dialog).to_have_count(0)


def test_fork_and_switch_model_ask_too_and_the_last_answer_is_offered(server, open_page, claude, old):
    new, node = rename(old), open_node(server, open_page, claude)
    choose_in_menu(node, "Fork")
    expect(choose_folder(node.page, new, "Fork")).to_have_count(0)
    assert [each["cwd"] for each in server.api.get("/api/sessions").json()["sessions"]] == [str(old), new]

    node.page.get_by_role("navigation").get_by_role("button", name="parent", exact=True).click()
    choose_in_menu(node, "Switch model")
    dialog = node.page.get_by_role("dialog")
    dialog.get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_role("button", name="Switch", exact=True).click()
    expect(dialog.get_by_label("New folder")).to_have_value(new)
    dialog.get_by_role("button", name="Switch", exact=True).click()
    assert (flags(claude.next_argv(), "--model"), claude.session["cwd"]) == (["sonnet"], new)


def test_one_answer_resumes_all_that_failed_for_the_same_folder(server, open_page, claude, start_claude, old):
    second = start_claude("second", cwd=str(old)).work().finish()
    new = rename(old)
    for each in (claude, second):
        server.api.delete(f"/api/sessions/{each.id}").raise_for_status()
        server.api.post(f"/api/canvas/closed/{each.id}/reopen").raise_for_status()
    node = open_node(server, open_page, claude)

    node.element.get_by_role("button", name="Choose its folder").click()
    expect(node.page.get_by_role("dialog")).to_contain_text("1 other session will resume there too")
    choose_folder(node.page, new, "Resume")

    for each in (claude, second):
        assert (flags(each.next_argv(), "--resume"), each.session["cwd"]) == ([each.conversation], new)


def test_disabling_an_agent_first_names_what_needs_it(server, open_page, claude):
    claude.post("park").raise_for_status()
    server.api.post("/api/presets", json={"label": "Daily", "agent": "claude", "cwd": "~"}).raise_for_status()
    page = open_page(server)

    open_settings(page, "Agents").get_by_label("Enable Claude Code").click()

    question = page.get_by_role("alertdialog")
    expect(question.get_by_role("listitem")).to_have_text(["parentParked", "DailyPreset"])
    assert "claude" in server.agents()
    question.get_by_role("button", name="Disable").click()
    wait_until(lambda: "claude" not in server.agents())
