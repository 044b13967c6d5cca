"""Links and consents in the page, and the page with its optional modules disabled."""

import json

import pytest
from playwright.sync_api import expect

from termyard.profile import STANDARD
from tests.e2e.axe import assert_accessible
from tests.e2e.driver import (
    PHONE,
    Node,
    add_note,
    centre_of,
    choose_in_menu,
    drag,
    frame_of,
    open_composer,
    open_settings,
    open_shell,
    row_of,
    zoom_to,
)
from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import install_recorder
from tests.support.git import Repository
from tests.support.wait import wait_until


def links_of(server):
    return [
        (each["source"], each["target"], each["may_write"]) for each in server.api.get("/api/links").json()["links"]
    ]


def drag_edge(node, end):
    node.element.hover()
    drag(node.page, centre_of(node.element.locator(".link-handle")), end)


def test_an_edge_is_dragged_given_write_access_and_removed_and_every_tab_shows_it(server, open_page):
    agent, other = Agent(server, open_shell(server, title="Author")), open_shell(server, title="Tests")
    page, second = open_page(server), open_page(server)
    node = Node(page, agent.id)
    node.shows("$")
    assert agent.refusal("session.screen", id=other) == (403, "not_linked")

    drag_edge(node, centre_of(Node(page, other).element))
    expect(second.get_by_role("button", name="Author may read Tests")).to_be_visible()
    assert "$" in agent.call("session.screen", id=other)["text"]
    assert_accessible(second)

    page.get_by_role("button", name="Author may read Tests").click()
    page.get_by_role("menuitem", name="Let it prompt too").click()
    second.get_by_role("button", name="Author may read and prompt Tests").click()
    assert links_of(server) == [(agent.id, other, True)]
    second.get_by_role("menuitem", name="Remove link").click()
    expect(page.locator(".edge-button")).to_have_count(0)
    assert agent.refusal("session.screen", id=other) == (403, "not_linked")


def test_an_edge_goes_from_a_card_to_a_note_and_follows_it_but_needs_a_target(server, open_page):
    session, note = open_shell(server, title="Author"), add_note(server, "Plan", x=900, y=0)
    page = open_page(server)
    node = Node(page, session)
    zoom_to(page, 35)
    expect(node.element).to_have_attribute("data-detail", "card")

    x, y = centre_of(node.element)
    drag_edge(node, (x, y + 200))
    drag_edge(node, centre_of(frame_of(page, note)))
    edge_button = page.get_by_role("button", name="Author may read Plan")
    before = centre_of(edge_button)
    assert links_of(server) == [(session, note, False)]

    server.api.patch(f"/api/canvas/nodes/{note}", json={"y": 600}).raise_for_status()
    wait_until(lambda: centre_of(edge_button)[1] > before[1] + 100)


def test_on_a_phone_links_are_made_in_a_dialog_that_also_says_how_to_get_the_tools(stopped_server, open_page):
    install_recorder(stopped_server, "gemini")
    server = stopped_server.start()
    session, note = server.open("gemini", title="Author")["id"], add_note(server, "<b>Plan</b>")
    page = open_page(server, viewport=PHONE)
    page.get_by_role("button", name="Author", exact=True).click()

    page.get_by_role("button", name="No tools").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("termyard integrate gemini")
    dialog.get_by_label("Link it to").select_option(label="<b>Plan</b>")
    dialog.get_by_role("button", name="Link", exact=True).click()
    dialog.get_by_label("May edit").click()
    expect(dialog.get_by_label("May edit")).to_be_checked()
    assert links_of(server) == [(session, note, True)]
    assert_accessible(page)

    dialog.get_by_role("button", name="Unlink <b>Plan</b>").click()
    expect(dialog.get_by_role("listitem")).to_have_count(0)
    assert links_of(server) == []


@pytest.mark.journey
def test_a_consent_is_given_in_the_inbox_and_the_child_appears_linked(stopped_server, open_page):
    install_idle_claude(stopped_server)
    server = stopped_server.start()
    agent = Agent.open(server, title="Author", cols=60, rows=12)
    page = open_page(server)
    node = Node(page, agent.id)
    node.element.get_by_role("heading").hover()
    expect(node.element.get_by_role("button", name="Tools connecting")).to_be_visible()

    agent.ask("session.open", agent="claude", cwd=".", title="Fixer", permission_mode="bypass", prompt="Fix it all")
    expect(node.element.get_by_role("button", name="Tools connected")).to_be_visible()
    expect(node.element).to_have_attribute("data-state", "blocked")
    expect(row_of(page, "Author")).to_contain_text("Fix it all")
    row_of(page, "Author").get_by_role("button", name="Allow").click()

    expect(page.get_by_role("button", name="Author may read and prompt Fixer")).to_be_visible()
    expect(node.element).to_have_attribute("data-state", "unknown")
    choose_in_menu(node, "Links and tools")
    expect(page.get_by_role("region", name="It may read")).to_contain_text("It opened this")


def test_a_disabled_module_leaves_no_control_and_is_never_called(stopped_server, tabs):
    optional = [name for name, part in STANDARD.modules.items() if not part.is_core]
    stopped_server.configure(f"[modules]\ndisabled = {json.dumps(optional)}")
    server = stopped_server.start()
    session = open_shell(server, cwd=str(Repository.create(server.home / "shop").path))
    page, failed = tabs.blank(), []
    page.on("response", lambda response: response.status < 400 or failed.append(response.url))
    page.goto(server.sign_in_link())
    node = Node(page, session)
    node.shows("$")

    node.element.get_by_role("button", name="Session menu").click()
    expect(page.get_by_role("menu")).to_contain_text("Rename")
    for gone in ("Read conversation", "Show changes", "follow-up"):
        expect(page.get_by_role("menu")).not_to_contain_text(gone)
    page.keyboard.press("Escape")
    expect(open_composer(page, "Shell")).not_to_contain_text("preset")
    expect(page.get_by_role("dialog")).not_to_contain_text("worktree")
    page.keyboard.press("Escape")
    expect(open_settings(page).get_by_role("tab")).to_have_text(["Agents", "Accounts", "Devices", "Appearance"])
    page.keyboard.press("Escape")
    for query in ("worktree", "several", "alerts"):
        page.keyboard.press("Control+Shift+K")
        page.get_by_role("combobox").fill(query)
        expect(page.get_by_text("Nothing matches.")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert failed == []
