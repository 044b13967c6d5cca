"""Prompting several sessions at once, and queueing follow-ups, in the page."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, Program, add_note, box_of, choose_in_menu, frame_of
from tests.e2e.palette import run_command
from tests.support.git import Repository
from tests.support.wait import wait_until


def test_one_prompt_goes_to_several_and_is_queued_for_one_that_refuses(server, open_page, start_claude):
    ready, asking = (
        start_claude("ready").show_box("my draft"),
        start_claude("asking").work().ask("Bash", command="make"),
    )
    shell = Program(server, title="tools")
    page = open_page(server)
    expect(Node(page, ready.id).element).to_be_attached()
    page.keyboard.press("Control+Shift+Backspace")
    run_command(page, "Select all")
    run_command(page, "Prompt several agents")
    page.keyboard.type("Run the tests")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("checkbox", checked=True)).to_have_count(2)
    dialog.get_by_role("checkbox", name="tools").check()
    expect(dialog.get_by_role("alert")).to_contain_text("will run in it as a command")
    dialog.get_by_role("checkbox", name="tools").uncheck()

    page.keyboard.press("Control+Enter")
    dialog.get_by_role("listitem", name="ready").get_by_role("button", name="Clear it and send").click()
    expect(dialog.get_by_role("listitem", name="ready").get_by_role("status")).to_have_text("Sent")
    expect(dialog.get_by_role("listitem", name="asking")).to_contain_text("Not sent. The agent is waiting")
    assert_accessible(page)
    dialog.get_by_role("button", name="Queue for the rest").click()
    expect(dialog).to_be_hidden()

    asking.show_box("its own draft").work().finish()
    expect(page.locator(".inbox-card", has_text="asking")).to_contain_text("“its own draft”")
    Node(page, asking.id).element.get_by_role("button", name="Clear it and send").click()
    wait_until(lambda: asking.prompts)
    assert (ready.prompts, asking.prompts, shell.received()) == (["Run the tests"], ["Run the tests"], b"")


@pytest.mark.journey
def test_follow_ups_are_queued_edited_held_and_sent(server, open_page, start_claude):
    claude = start_claude("busy").show_box().work()
    page = open_page(server)
    node, dialog = Node(page, claude.id), page.get_by_role("dialog")
    for text in ("Add tets", "Commit"):
        choose_in_menu(node, "Queue a follow-up")
        dialog.get_by_label("What to do next").fill(text)
        page.keyboard.press("Control+Enter")
        expect(dialog).to_be_hidden()
    claude.report("state=error")
    page.reload()
    strip = node.element.get_by_role("region", name="Follow-ups")
    expect(strip).to_contain_text("Held after an errorAdd tets+1 more")
    expect(page.locator(".inbox-card")).to_contain_text("Follow-ups: held after an error")
    assert_accessible(page)

    strip.get_by_text("Add tets").click()
    dialog.get_by_role("button", name="Edit").first.click()
    dialog.get_by_label("Queued text").fill("Add tests")
    assert_accessible(page)
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_label("What to do next")).to_be_focused()
    page.keyboard.press("Escape")
    strip.get_by_role("button", name="Send now").click()
    expect(strip).to_contain_text("When doneCommit")
    claude.work()
    strip.get_by_role("button", name="Drop").click()
    expect(strip).to_be_hidden()
    assert claude.prompts == ["Add tests"]


def test_a_warning_pushes_no_follow_up_under_the_next_node(server, open_page, start_claude, tmp_path):
    folder = str(Repository.create(tmp_path / "shared").path)
    claude, _ = (start_claude(title, cwd=folder, cols=50).work() for title in ("first", "second"))
    place = server.nodes()[claude.id]
    below = add_note(server, x=place["x"], y=place["y"] + place["height"] + 40)
    page = open_page(server)
    node = Node(page, claude.id)
    choose_in_menu(node, "Queue a follow-up")
    page.get_by_label("What to do next").fill("Commit")
    page.keyboard.press("Control+Enter")

    expect(node.element).to_contain_text("Shares its checkout")
    strip = box_of(node.element.get_by_role("region", name="Follow-ups"))
    assert strip["y"] + strip["height"] <= box_of(frame_of(page, below))["y"]
