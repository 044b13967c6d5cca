import itertools

from termyard.features.canvas import node_size


def nodes_of(server):
    return {node["id"]: node for node in server.api.get("/api/canvas/nodes").json()["nodes"]}


def test_new_nodes_land_in_free_space(server):
    sessions = [server.open("shell", cols=220, rows=50)]
    server.api.patch(f"/api/canvas/nodes/{sessions[0]['id']}", json={"x": 500, "y": 300})
    sessions += [server.open("shell", cols=cols) for cols in (100, 180, 40, 100)]

    def box(session):
        node, (width, height) = nodes_of(server)[session["id"]], node_size(session["cols"], session["rows"])
        return node["x"], node["y"], node["x"] + width, node["y"] + height

    for a, b in itertools.combinations(map(box, sessions), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_move_that_was_acknowledged_outlasts_a_crash(server):
    kept, closed = server.open("shell")["id"], server.open("shell")["id"]
    server.api.delete(f"/api/sessions/{closed}")
    server.api.patch(f"/api/canvas/nodes/{kept}", json={"x": -12.5, "y": 40}).raise_for_status()
    server.kill()
    server.start()
    assert nodes_of(server) == {kept: {"id": kept, "x": -12.5, "y": 40}}


def test_a_move_to_nowhere_is_refused(server):
    id = server.open("shell")["id"]
    assert server.api.patch(f"/api/canvas/nodes/{id}", content='{"x": 1e999, "y": 0}').status_code == 422
    assert server.api.patch("/api/canvas/nodes/nope", json={"x": 0, "y": 0}).status_code == 404
