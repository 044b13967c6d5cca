"""On small windows and when zoomed out, nothing lies over a prompt, a button, a name or a handle."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, add_note, frame_of, open_shell, row_of, zoom_to

# A sample of points across an element, each of which must hit that element, or the terminal that it is a row of.
COVERED_POINTS = """element => {
    const {x, y, width, height} = element.getBoundingClientRect();
    const own = element.closest(".screen") ?? element;
    const points = [0.2, 0.35, 0.5, 0.65, 0.8].flatMap((across) => [0.3, 0.5, 0.7].map((down) => [across, down]));
    const hits = points.map(([across, down]) => document.elementFromPoint(x + across * width, y + down * height));
    return hits.filter((hit) => !own.contains(hit)).map((hit) => hit?.outerHTML.slice(0, 80));
}"""


def assert_uncovered(locator):
    expect(locator).to_be_in_viewport(ratio=0.999)
    assert locator.evaluate(COVERED_POINTS) == []


@pytest.mark.parametrize("size", [(1366, 650), (1280, 800)])
def test_a_terminals_last_row_and_its_resume_button_are_clear_of_the_tools(server, open_page, start_claude, size):
    claude = start_claude("wide", cols=130, rows=36).work().finish()
    page = open_page(server, viewport=dict(zip(("width", "height"), size, strict=True)))
    node = Node(page, claude.id)
    row_of(page, "wide").click()
    expect(node.input).to_be_focused()
    assert_uncovered(node.rows.last)

    claude.post("park").raise_for_status()
    assert_uncovered(node.element.get_by_role("button", name="Resume"))


def test_zoomed_out_a_link_dot_and_a_groups_name_are_clear_of_the_handles(server, open_page):
    left, right, note = open_shell(server), open_shell(server), add_note(server, x=0, y=900)
    places = [{"id": left, "x": 0, "y": 0}, {"id": right, "x": 540, "y": 0}]
    server.api.patch("/api/canvas/nodes", json={"nodes": places}).raise_for_status()
    group = server.api.post("/api/canvas/nodes", json={"kind": "group", "title": "Plans", "around": [note]}).json()
    page = open_page(server)
    zoom_to(page, 25)

    frame_of(page, left).locator(".card").hover()
    assert_uncovered(frame_of(page, left).locator(".link-handle"))
    assert_uncovered(frame_of(page, group["id"]).get_by_role("heading"))
