"""Undo and redo on the canvas, with one tab and with two."""

import pytest


def test_steps_are_undone_and_redone_in_order(canvas):
    id = canvas.add(x=0, y=0)
    canvas.change(id, x=100)
    canvas.change(id, width=500)
    assert [canvas.do("undo")["label"] for _ in range(2)] == ["Resize", "Move"]
    assert canvas.box(id) == (0, 0, 360, 280)
    canvas.do("undo")
    assert canvas.server.nodes() == {}
    assert canvas.call("POST", "undo").json()["error"]["code"] == "no_history"
    for _ in range(3):
        canvas.do("redo")
    assert canvas.box(id) == (100, 0, 500, 280)


def test_undo_keeps_another_tabs_later_changes(canvas, other_tab):
    first, second = canvas.add(x=0, y=0), canvas.add(x=500, y=0)
    canvas.call("PATCH", "nodes", nodes=[{"id": first, "y": 100}, {"id": second, "y": 100}])
    other_tab.change(first, width=400)
    other_tab.change(second, y=900)
    assert canvas.do("undo")["nodes"] == [first]
    assert (canvas.box(first), canvas.box(second)[:2]) == ((0, 0, 400, 280), (500, 900))


def test_an_undo_that_conflicts_with_a_later_change_fails_and_is_dropped(canvas, other_tab):
    id = canvas.add(x=0, y=0)
    canvas.change(id, x=1)
    other_tab.change(id, x=2)
    assert canvas.call("POST", "undo").json()["error"]["code"] == "overtaken"
    assert canvas.do("undo")["label"] == "Add note"


def test_undoing_a_resize_resizes_the_terminal(canvas):
    id = canvas.server.open("shell", cols=100)["id"]
    canvas.change(id, width=500)
    canvas.do("undo")
    assert canvas.server.session(id)["cols"] == 100


def test_a_close_is_undone_and_redo_ends_no_session(canvas):
    ids = [canvas.server.open("shell")["id"], canvas.add(text="Keep me")]
    before = canvas.server.nodes()
    canvas.do("close", ids=ids)
    assert canvas.server.nodes() == {}
    canvas.do("undo")
    assert canvas.server.nodes() == before
    canvas.do("redo")
    assert list(canvas.server.nodes()) == ids[:1]


def undo(canvas):
    return canvas.do("undo")["label"]


def test_renames_of_every_kind_are_undone_before_an_earlier_move(canvas):
    server, session = canvas.server, canvas.server.open("shell")["id"]
    project = canvas.request("POST", "/api/projects", folder="/", name="Root")["id"]
    note, group = canvas.add(x=0, y=2000), canvas.add("group", x=0, y=4000)

    def names():
        projects = {each["id"]: each["name"] for each in server.api.get("/api/projects").json()["projects"]}
        return (
            server.session(session)["title"],
            projects[project],
            *(server.nodes()[id]["title"] for id in (note, group)),
        )

    before = names()
    canvas.change(note, x=100)
    canvas.request("PATCH", f"/api/sessions/{session}", title="New")
    canvas.request("PATCH", f"/api/projects/{project}", name="New")
    for id in (note, group):
        canvas.change(id, title="New")

    assert [undo(canvas) for _ in range(4)] == ["Rename"] * 4
    assert (names(), canvas.box(note).x) == (before, 100)
    for _ in range(4):
        canvas.do("redo")
    assert names() == ("New",) * 4


def test_undo_goes_on_past_a_session_that_was_reopened_elsewhere(canvas, other_tab):
    id = canvas.server.open("shell")["id"]
    start = canvas.box(id)
    canvas.change(id, x=5000, y=5000)
    canvas.do("close", ids=[id])
    other_tab.add(x=5000, y=5000)
    canvas.do(f"closed/{id}/reopen")
    assert canvas.box(id)[:2] != (5000, 5000)
    assert (undo(canvas), canvas.box(id)) == ("Move", start)


@pytest.mark.parametrize("kind", ["note", "session"])
def test_undo_does_not_reopen_what_another_tab_closed_later(canvas, other_tab, kind):
    id = other_tab.add() if kind == "note" else canvas.server.open("shell")["id"]
    canvas.add("group")
    canvas.do("close", ids=[id])
    (other_tab if kind == "note" else canvas).do(f"closed/{id}/reopen")
    other_tab.do("close", ids=[id])
    assert (undo(canvas), canvas.server.nodes()) == ("Add group", {})
    assert (undo(other_tab), list(canvas.server.nodes())) == ("Close", [id])


def test_undo_does_not_close_a_note_that_another_tab_has_written_in(canvas, other_tab):
    id = canvas.add()
    other_tab.call("PUT", f"nodes/{id}/text", text="theirs").raise_for_status()
    assert canvas.call("POST", "undo").json()["error"]["code"] == "overtaken"
    assert canvas.server.nodes()[id]["text"] == "theirs"


def test_reopening_a_note_is_a_step(canvas):
    id = canvas.add(x=0, y=0)
    canvas.change(id, x=100)
    canvas.do("close", ids=[id])
    canvas.do(f"closed/{id}/reopen")
    assert (undo(canvas), canvas.server.nodes()) == ("Reopen", {})
    assert [undo(canvas), undo(canvas), canvas.box(id).x] == ["Close", "Move", 0]


def test_a_removed_project_comes_back_with_its_nodes(canvas):
    def projects():
        return canvas.server.api.get("/api/projects").json()["projects"][1:]

    project = canvas.request("POST", "/api/projects", folder="/")
    ids = [canvas.add(project=project["id"], x=0, y=0), canvas.server.open("shell", project=project["id"])["id"]]
    canvas.change(ids[0], y=900)
    before = canvas.server.nodes()
    canvas.request("DELETE", f"/api/projects/{project['id']}")

    assert (undo(canvas), projects(), canvas.server.nodes()) == ("Remove project", [project], before)
    canvas.do("redo")
    assert (projects(), canvas.server.session(ids[1])["project"]) == ([], "home")
    assert [undo(canvas) for _ in range(3)] == ["Remove project", "Move", "Add note"]
    # It still holds the session.
    assert canvas.call("POST", "undo").json()["error"]["code"] == "overtaken"
    assert projects() == [project]


def test_a_project_whose_folder_was_added_again_does_not_block_earlier_steps(canvas, other_tab):
    project = other_tab.request("POST", "/api/projects", folder="/")
    canvas.add()
    canvas.request("DELETE", f"/api/projects/{project['id']}")
    other_tab.request("POST", "/api/projects", folder="/")
    assert canvas.call("POST", "undo").json()["error"]["code"] == "project_exists"
    assert undo(canvas) == "Add note"


def test_a_run_of_typing_is_one_step_and_each_tick_is_another(canvas, other_tab):
    id = canvas.add()
    for text in ("- [ ] a", "- [ ] a\n- [ ] b", "- [x] a\n- [ ] b", "- [x] a\n- [x] b"):
        canvas.call("PUT", f"nodes/{id}/text", text=text).raise_for_status()
    steps = [(undo(canvas), canvas.server.nodes()[id]["text"]) for _ in range(3)]
    assert steps == [("Tick", "- [x] a\n- [ ] b"), ("Tick", "- [ ] a\n- [ ] b"), ("Edit note", "")]

    canvas.do("redo")
    other_tab.call("PUT", f"nodes/{id}/text", text="theirs").raise_for_status()
    assert canvas.call("POST", "undo").json()["error"]["code"] == "overtaken"
    assert canvas.server.nodes()[id]["text"] == "theirs"


def test_changes_to_a_link_are_undone(canvas):
    def links():
        return canvas.server.api.get("/api/links").json()["links"]

    link = canvas.request("POST", "/api/links", source=canvas.server.open("shell")["id"], target=canvas.add())
    changed = canvas.request("PATCH", f"/api/links/{link['id']}", may_write=True)
    canvas.request("DELETE", f"/api/links/{link['id']}")
    steps = [(undo(canvas), links()) for _ in range(3)]
    assert steps == [("Remove link", [changed]), ("Edit link", [link]), ("Add link", [])]


def test_a_group_takes_in_only_what_was_chosen_and_is_undone_in_one_step(canvas):
    left, between, right = (canvas.add(x=x, y=0) for x in (0, 400, 800))
    before = canvas.server.nodes()
    group = canvas.add("group", around=[left, right])

    frame = canvas.box(group)
    assert [frame.contains(canvas.box(id)) for id in (left, right)] == [True, True]
    assert frame.avoids([canvas.box(between)])
    assert canvas.server.nodes()[between] == before[between]
    assert (undo(canvas), canvas.server.nodes()) == ("Add group", before)
    canvas.do("redo")
    assert canvas.box(group) == frame
    assert frame.contains(canvas.box(right))
