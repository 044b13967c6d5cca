"""Adding, moving, resizing, grouping and tidying nodes."""

import itertools

from termyard.features.canvas.geometry import Box
from tests.support.tab import Tab
from tests.support.wait import wait_until


def overlaps(boxes):
    return [pair for pair in itertools.combinations(boxes, 2) if not pair[0].avoids(pair[1:])]


def test_new_nodes_are_placed_in_free_space(canvas):
    ids = [canvas.server.open("shell", cols=220, rows=50)["id"]]
    canvas.change(ids[0], x=500, y=300)
    ids += [canvas.server.open("shell", cols=cols)["id"] for cols in (100, 180, 40)] + [canvas.add()]
    assert overlaps(map(canvas.box, ids)) == []


def test_a_new_node_is_placed_in_a_tabs_viewport(canvas):
    view = Box(5000, -3000, 1400, 900)
    with Tab(canvas.server) as tab:
        tab.send("look", project="home", **view._asdict())
        tab.send("ping")
        tab.wait_for("pong")
        boxes = [canvas.box(canvas.server.open("shell")["id"]), canvas.box(canvas.add())]
    assert all(map(view.contains, boxes))


def test_acknowledged_changes_survive_a_crash(server):
    kept, closed = server.open("shell")["id"], server.open("shell")["id"]
    server.api.delete(f"/api/sessions/{closed}")
    note = server.api.post("/api/canvas/nodes", json={"kind": "note", "text": "# Café"}).json()["id"]
    patches = [{"id": kept, "x": -12.5, "y": 40}, {"id": note, "width": 500}]
    nodes = server.api.patch("/api/canvas/nodes", json={"nodes": patches}).json()["nodes"]
    server.kill()
    server.start()
    assert list(server.nodes().values()) == nodes
    assert (nodes[0]["x"], nodes[1]["width"], nodes[1]["text"]) == (-12.5, 500, "# Café")


def test_an_edit_with_one_bad_part_changes_nothing(canvas):
    id = canvas.add(x=1, y=2)
    assert canvas.server.api.patch(f"/api/canvas/nodes/{id}", content='{"x": 1e999}').status_code == 422
    assert canvas.call("PATCH", "nodes", nodes=[{"id": id, "x": 9}, {"id": "nope", "x": 0}]).status_code == 404
    assert canvas.box(id)[:2] == (1, 2)


def test_a_sessions_node_and_its_terminal_have_one_size(canvas):
    id = canvas.server.open("shell")["id"]
    assert canvas.change(id, width=661, height=490)["width"] == 660
    assert (canvas.server.session(id)["cols"], canvas.server.session(id)["rows"]) == (80, 24)
    canvas.server.api.post(f"/api/sessions/{id}/resize", json={"cols": 50, "rows": 10})
    assert canvas.box(id)[2:] == (420, 232)


def test_a_group_takes_its_members_along_when_it_is_moved_but_not_when_it_is_resized(canvas):
    member, outsider = canvas.add(x=0, y=0), canvas.add(x=2000, y=0)
    group = canvas.add("group", around=[member], title="Docs")
    frame = canvas.box(group)
    canvas.change(group, x=frame.x + 100, y=frame.y + 50)
    canvas.change(group, x=frame.x, width=frame.width + 100)
    assert (canvas.box(member)[:2], canvas.box(outsider)[:2]) == ((100, 50), (2000, 0))


def test_tidying_keeps_groups_whole_and_stays_off_other_nodes(canvas):
    member, *heap = canvas.add(x=0, y=0), *(canvas.add(x=1000 + step, y=step) for step in (0, 10, 20))
    group, bystander = canvas.add("group", around=[member]), canvas.add(x=450, y=0)
    canvas.do("tidy", ids=[group, *heap])
    assert canvas.box(group).contains(canvas.box(member))
    assert overlaps(map(canvas.box, [group, bystander, *heap])) == []
    assert canvas.box(bystander)[:2] == (450, 0)


def test_edits_from_two_tabs_are_both_kept(canvas, other_tab):
    id = canvas.add(text="one\ntwo")
    canvas.change(id, x=70)
    other_tab.change(id, width=600)
    canvas.call("PUT", f"nodes/{id}/text", base="one\ntwo", text="zero\none\ntwo")
    note = other_tab.call("PUT", f"nodes/{id}/text", base="one\ntwo", text="one\ntwo\nthree").json()
    assert (note["x"], note["width"], note["text"]) == (70, 600, "zero\none\ntwo\nthree")


def test_nodes_still_move_when_a_resize_among_them_fails_for_want_of_the_host(stopped_server, installation):
    server = stopped_server.start()
    first, second = (server.open("shell")["id"] for _ in range(2))
    width = server.nodes()[first]["width"]
    (installation / "host" / "__main__.py").write_text("raise SystemExit(1)")
    server.host.kill()
    wait_until(lambda: server.api.post(f"/api/sessions/{second}/resize", json={"cols": 100, "rows": 30}).is_error)

    patches = [{"id": first, "x": 7000, "width": width + 80}, {"id": second, "x": 9000}]
    assert server.api.patch("/api/canvas/nodes", json={"nodes": patches}).status_code == 503
    nodes = server.nodes()
    assert (nodes[first]["x"], nodes[first]["width"], nodes[second]["x"]) == (7000, width, 9000)
