"""Undo and redo on the canvas, with one tab and with two."""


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
