"""Projects in the page: adding, editing and switching them, and the viewport of each."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, add_note, box_of, choose_in_menu, frame_of, open_shell, row_of, zoom_to
from tests.support.wait import wait_until

#: Sets `lastViewport` to the last viewport that the server has. It handles messages in order, so a pong proves that.
WATCH_VIEWPORT = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (frame) {
  send.call(this, frame);
  const look = typeof frame === "string" && JSON.parse(frame);
  if (look.type !== "look") return;
  const taken = new AbortController();
  const onMessage = ({ data }) => {
    if (typeof data !== "string" || JSON.parse(data).type !== "pong") return;
    window.lastViewport = look;
    taken.abort();
  };
  this.addEventListener("message", onMessage, { signal: taken.signal });
  send.call(this, JSON.stringify({ type: "ping" }));
};
"""


def add_project(server, name):
    (server.home / name).mkdir(exist_ok=True)
    return server.api.post("/api/projects", json={"folder": f"~/{name}"}).raise_for_status().json()["id"]


def project_row(page, name):
    return page.locator(".project").filter(has_text=name)


@pytest.mark.journey
def test_a_project_is_added_filled_renamed_and_removed(server, open_page):
    (server.home / "my shop").mkdir()
    session = open_shell(server, title="build")
    page = open_page(server)
    node, dialog = Node(page, session), page.get_by_role("dialog")

    page.get_by_role("button", name="Add project").click()
    dialog.get_by_role("combobox", name="Folder").fill("~/nowhere")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("nowhere")
    assert_accessible(page)
    dialog.get_by_role("combobox", name="Folder").fill("~/my shop")
    page.keyboard.press("Enter")
    expect(project_row(page, "my shop")).to_have_attribute("aria-current", "true")
    expect(page.get_by_role("heading", name="Start a session")).to_be_visible()
    expect(node.element).to_have_count(0)

    project_row(page, "Home").click()
    choose_in_menu(node, "Move to project")
    expect(dialog.get_by_role("option")).to_contain_text("my shop")
    assert_accessible(page)
    page.keyboard.type("SHOP\n")
    expect(node.element).to_have_count(0)
    page.get_by_role("button", name="Go there").click()
    expect(node.input).to_be_focused()

    page.get_by_role("button", name="Edit project my shop").click()
    dialog.get_by_role("textbox", name="Name").fill("Shop")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Edit project Shop").click()
    dialog.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove project").click()
    expect(page.locator(".project")).to_have_text(["Home"])
    node.shows("$")


def test_the_inbox_spans_projects_and_each_keeps_its_own_view(server, open_page):
    api = add_project(server, "api")
    at_home, asking = open_shell(server, title="quiet"), open_shell(server, title="asking", project=api)
    open_shell(server, title="working", project=api)
    server.hook(asking, {"state": "blocked", "message": "Migrate?"})
    page = open_page(server)
    listed = ["asking", "Home", "quiet", "api1", "asking", "working"]
    expect(page.locator(".project, .session-row .title")).to_have_text(listed)
    expect(row_of(page, "asking").locator(".project-tag")).to_have_text("api")
    zoom_to(page, 50)
    before = box_of(Node(page, at_home).element)

    page.keyboard.press("Control+Shift+Space")
    expect(Node(page, asking).input).to_be_focused()
    expect(page.get_by_title("Zoom to 100%")).to_have_text("100%")
    page.keyboard.press("Control+Shift+Backspace")
    page.keyboard.press("]")
    assert box_of(Node(page, at_home).element) == before

    phone = open_page(server, viewport=PHONE)
    expect(project_row(phone, "api").get_by_role("img", name="1 needs you")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert_accessible(phone)


def test_a_new_node_is_placed_in_the_tabs_viewport(server, tabs):
    add_note(server, "at the origin")
    page = tabs.blank()
    page.add_init_script(WATCH_VIEWPORT)
    page.goto(server.sign_in_link())
    expect(page.get_by_text("at the origin")).to_be_in_viewport()
    page.mouse.move(400, 100)
    page.mouse.wheel(5000, 3000)
    expect(page.locator("[data-node-id]")).not_to_be_in_viewport()
    wait_until(lambda: page.evaluate("window.lastViewport?.x > 1000"))

    expect(frame_of(page, open_shell(server))).to_be_in_viewport(ratio=1)
