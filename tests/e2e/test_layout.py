"""Selecting, arranging, maximising and closing nodes, with the pointer and without."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, add_note, box_of, centre_of, drag, frame_of, open_shell, zoom_to
from tests.e2e.palette import run_command
from tests.support.wait import wait_until


def place_of(server, node):
    stored = server.nodes()[node]
    return stored["x"], stored["y"]


def title_of(page, node):
    return frame_of(page, node).locator("header").get_by_role("heading")


def start_drag(page, handle, right, down):
    """Drags without releasing. React Flow starts a drag at the first move past its threshold."""
    x, y = centre_of(handle)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 2, y)
    page.mouse.move(x + 2 + right, y + down, steps=4)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def small_notes(server, *places):
    return [add_note(server, f"note {index}", x=x, y=y, width=200, height=120) for index, (x, y) in enumerate(places)]


def test_a_drag_snaps_unless_alt_is_held_and_can_be_undone_or_refused(server, open_page):
    _, moved = small_notes(server, (3, 7), (500, 300))
    page = open_page(server)
    title = title_of(page, moved)

    start_drag(page, title, -253, -290)
    expect(page.locator(".guide")).to_have_count(2)
    page.mouse.up()
    wait_until(lambda: place_of(server, moved) == (243, 7))

    page.keyboard.down("Alt")
    start_drag(page, title, 3, 4)
    page.mouse.up()
    page.keyboard.up("Alt")
    wait_until(lambda: place_of(server, moved) == (246, 11))

    press(page, "Control+z", "Control+z", "Control+Shift+z")
    expect(page.get_by_text("Redid “Move”.")).to_be_visible()
    assert place_of(server, moved) == (243, 7)

    before = box_of(title)
    page.route("**/api/canvas/nodes", lambda route: route.abort())
    start_drag(page, title, 100, 200)
    assert box_of(title)["y"] > before["y"] + 150
    page.mouse.up()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    wait_until(lambda: box_of(title) == before)


def test_a_selection_is_tidied_grouped_moved_and_closed_as_one(server, open_page):
    first, second, apart = small_notes(server, (0, 0), (330, 90), (0, 500))
    page = open_page(server)
    bar = page.get_by_role("group", name="Selection")

    corner = box_of(frame_of(page, first))
    page.keyboard.down("Shift")
    drag(page, (corner["x"] - 40, corner["y"] - 40), centre_of(frame_of(page, second)))
    page.keyboard.up("Shift")
    expect(bar).to_contain_text("2 selected")
    for count in (3, 2):
        frame_of(page, apart).click(modifiers=["Shift"])
        expect(bar).to_contain_text(f"{count} selected")
    assert_accessible(page)

    bar.get_by_role("button", name="Tidy").click()
    wait_until(lambda: place_of(server, second) in ((240, 0), (0, 160)))
    bar.get_by_role("button", name="Group").click()
    expect(page.get_by_role("textbox", name="Title")).to_be_focused()
    page.keyboard.type("Backend\n")
    group = page.get_by_role("region", name="Backend")

    start_drag(page, group.get_by_role("heading"), 300, 0)
    wait_until(lambda: box_of(frame_of(page, first))["x"] == corner["x"] + 300)
    assert place_of(server, first) == (0, 0)
    page.mouse.up()
    wait_until(lambda: place_of(server, first) == (300, 0))
    assert place_of(server, apart) == (0, 500)

    group.get_by_role("button", name="Ungroup").click()
    expect(group).to_have_count(0)
    press(page, "Control+a", "Delete")
    dialog = page.get_by_role("alertdialog", name="Close 3 items?")
    expect(dialog.get_by_role("listitem")).to_have_text(["note 0", "note 1", "note 2"])
    assert_accessible(page)
    dialog.get_by_role("button", name="Close all").click()
    expect(page.get_by_role("heading", name="Start a session")).to_be_visible()

    page.get_by_role("status").filter(has_text="Closed 3 items.").get_by_role("button", name="Reopen").click()
    expect(page.locator("[data-node-id]")).to_have_count(3)
    assert place_of(server, first) == (300, 0)


def test_the_keyboard_alone_goes_between_nodes_and_arranges_them(server, program, node):
    page = node.page
    note = add_note(server, "far away", x=3000, y=0)
    expect(frame_of(page, note)).to_be_attached()

    press(page, "Control+Shift+Backspace", "Shift+ArrowDown", "Shift+ArrowDown", "Alt+Shift+ArrowRight")
    wait_until(lambda: server.session(program.id)["cols"] == 65)
    assert place_of(server, program.id) == (0, 40)

    press(page, "Space", "ArrowRight", "Space")
    expect(frame_of(page, note)).to_be_focused()
    expect(frame_of(page, note)).to_be_in_viewport(ratio=1)
    expect(page.locator('[data-selected="true"]')).to_have_count(2)
    press(page, "Escape", "Shift+Digit1")
    expect(page.locator('[data-selected="true"]')).to_have_count(0)
    expect(page.locator(".card")).to_have_count(2)
    assert_accessible(page)

    # In the list, these keys are the list's.
    press(page, "Control+Shift+E", "Shift+ArrowDown", "Delete", "Control+Shift+Backspace", "ArrowLeft", "Enter")
    expect(node.input).to_be_focused()
    assert program.input_from(node) == b""
    assert place_of(server, note) == (3000, 0)


def test_a_maximised_terminal_fills_the_canvas_and_is_restored(server, open_page):
    first, second = open_shell(server, title="first"), open_shell(server, title="second")
    page, elsewhere = open_page(server), Node(open_page(server), first)
    node = Node(page, first)
    zoom_to(page, 75)
    node.focus()
    before = box_of(node.element)

    press(page, "Control+Shift+X")
    wait_until(lambda: server.session(first)["cols"] == (1440 - 304 - 20) // 8)
    assert box_of(node.element) == box_of(page.locator(".canvas"))
    expect(node.input).to_be_focused()
    expect(elsewhere.element).to_contain_text("Fitted to another screen")
    expect(node.element).not_to_contain_text("Fitted")
    screen, body = (box_of(elsewhere.element.locator(part)) for part in (".screen", ".node-body"))
    assert screen["width"] <= body["width"] + 1
    assert screen["height"] <= body["height"] + 1

    page.get_by_role("navigation").get_by_text("second").click()
    expect(Node(page, second).input).to_be_focused()
    wait_until(lambda: (server.session(first)["cols"], server.session(second)["cols"]) == (60, 139))

    page.get_by_role("button", name="Back to the canvas").click()
    wait_until(lambda: server.session(second)["cols"] == 60)
    expect(Node(page, second).input).to_be_focused()
    assert box_of(node.element) == before


def test_a_node_that_replaces_a_maximised_one_is_in_view_afterwards_and_can_be_closed(server, open_page):
    session, note = open_shell(server), add_note(server, "plan", x=600, y=0, width=400, height=300)
    page = open_page(server)
    Node(page, session).focus()
    page.mouse.move(400, 50)
    page.mouse.wheel(-300, 0)
    expect(frame_of(page, note)).not_to_be_in_viewport(ratio=1)

    press(page, "Control+Shift+X")
    run_command(page, "plan")
    expect(frame_of(page, note)).to_have_attribute("data-maximised", "true")
    press(page, "Control+Shift+X")
    expect(Node(page, session).element).to_be_attached()
    expect(frame_of(page, note)).to_be_in_viewport(ratio=1)

    press(page, "Control+Shift+X")
    run_command(page, "Close the selection or item")
    expect(frame_of(page, note)).to_have_count(0)


def test_the_font_size_sets_the_scale_at_100_percent_zoom(server, tabs):
    session = open_shell(server)
    page = tabs.blank()
    page.add_init_script("""localStorage["termyard.appearance"] = '{"theme": "system", "fontSize": 19.5}'""")
    page.goto(server.sign_in_link())
    node = Node(page, session)
    node.focus()
    expect(page.get_by_title("Zoom to 100%")).to_have_text("100%")
    assert box_of(node.element)["width"] == 1.5 * 500

    press(page, "Control+Shift+X")
    wait_until(lambda: server.session(session)["cols"] == ((1440 - 304) / 1.5 - 20) // 8)


@pytest.mark.journey
def test_a_closed_session_is_reopened_from_the_list(server, open_page):
    session, note = open_shell(server, title="build"), add_note(server, "old plan")
    page = open_page(server)
    for node, button in ((note, "Close note"), (session, "Close session")):
        frame_of(page, node).get_by_role("button", name=button).click()
        expect(frame_of(page, node)).to_have_count(0)
    expect(page.get_by_text("Closed “build”.")).to_be_visible()

    page.get_by_role("button", name="Recently closed").click()
    expect(page.get_by_role("button", name="Reopen build")).to_be_focused()
    assert_accessible(page)
    page.get_by_role("button", name="Delete note old plan").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete note").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(1)
    page.get_by_role("button", name="Reopen build").click()

    expect(Node(page, session).input).to_be_focused()
    assert page.get_by_text("Closed “build”.").count() == 0
    assert server.api.get("/api/canvas/closed").json()["closed"] == []


def test_the_minimap_shows_each_status_and_dragging_it_moves_the_canvas(server, open_page):
    blocked, _ = open_shell(server), add_note(server)
    server.hook(blocked, {"state": "blocked", "message": "make deploy"})
    page = open_page(server)
    page.get_by_role("button", name="Minimap").click()
    minimap, frame = page.locator(".react-flow__minimap"), frame_of(page, blocked)
    expect(minimap.locator(".map-node")).to_have_count(2)
    expect(minimap.locator(".tone-blocked")).to_have_count(1)

    left, (x, y) = box_of(frame)["x"], centre_of(minimap)
    drag(page, (x, y), (x + 20, y))
    wait_until(lambda: box_of(frame)["x"] < left - 20)
