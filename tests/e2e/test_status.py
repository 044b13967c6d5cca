"""A session's status in the page: its reason, subagents, usage, warnings and details."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Node, open_shell, row_of, zoom_to

# React keeps an element's props on it, and replaces them whenever it renders that element.
PROPS = """() => [...document.querySelectorAll(".node, .session-row")].map(
    (element) => Object.entries(element).find(([key]) => key.startsWith("__reactProps"))[1])"""


@pytest.mark.journey
def test_a_node_and_a_phones_row_show_what_an_agent_does_and_last_said(server, open_page, start_claude):
    claude = start_claude("busy").work("pytest -x")
    claude.delegate("one", "Review the <b>diff</b>")
    page = open_page(server)
    places = [node := Node(page, claude.id).element, row_of(open_page(server, viewport=PHONE), "busy")]
    for place in places:
        expect(place).to_contain_text("Bash: pytest -x")
    expect(node.get_by_role("list", name="Subagents")).to_contain_text("Review the <b>diff</b>")

    claude.print("\x1b]7501;state=done:id=one\x1b\\")
    claude.finish("Two tests were wrong.")

    for place in places:
        expect(place).to_contain_text("Two tests were wrong.")
        expect(place.get_by_role("list", name="Subagents")).to_have_count(0)


def test_usage_shows_only_what_is_known(server, open_page, start_claude):
    claude = start_claude("busy", cols=100).work()
    node = Node(open_page(server), claude.id).element
    expect(node).to_contain_text("Bash: make")
    expect(node.locator(".usage")).to_have_count(0)

    claude.finish(tokens=49_750)
    expect(node.locator(".usage")).to_have_text("50k tokens")
    expect(node.get_by_role("meter")).to_have_count(0)

    claude.work(context_window={"context_window_size": 200_000})
    expect(node.get_by_role("meter")).to_have_attribute("aria-valuenow", "25")


def test_hooks_that_never_fire_are_warned_of_with_the_remedy(server, open_page, start_claude):
    claude = start_claude("mute", is_silent=True)
    claude.report("state=done")
    page = open_page(server)
    for place in (Node(page, claude.id).element, row_of(page, "mute")):
        expect(place.get_by_text(re.compile("Status is not connected.*disableAllHooks"))).to_be_visible()


def test_the_badge_opens_source_reason_and_timeline_and_clears_a_status(server, open_page, start_claude):
    claude = start_claude("stuck").work("sleep 1")
    node = Node(open_page(server), claude.id)
    node.focus()
    badge, details = node.element.locator(".badge"), node.page.get_by_role("dialog", name="Status")
    badge.click()
    expect(details.get_by_role("definition")).to_have_text(
        ["Bash: sleep 1", re.compile("^From "), "unknown", "unknown"]
    )
    changes = details.get_by_role("list", name="Timeline").get_by_role("listitem")
    expect(changes).to_contain_text(["Working", "From its own report to the terminal", "From its process"])

    details.get_by_role("button", name="Clear status").click()

    expect(node.element).to_have_attribute("data-state", "idle")
    expect(changes.first).to_contain_text("You cleared its status")
    badge.click()
    expect(details).to_have_count(0)
    expect(node.input).to_be_focused()


def test_a_change_of_status_renders_only_its_own_node_and_row(server, open_page):
    changing, *_ = (open_shell(server) for _ in range(3))
    page = open_page(server)
    zoom_to(page, 50)
    expect(page.locator(".node .xterm")).to_have_count(3)
    before = page.evaluate_handle(PROPS)

    server.hook(changing, {"state": "working"})
    expect(Node(page, changing).element).to_have_attribute("data-state", "working")

    rendered = before.evaluate(f"before => ({PROPS})().map((props, index) => props !== before[index])")
    assert rendered == [True, False, False] * 2
