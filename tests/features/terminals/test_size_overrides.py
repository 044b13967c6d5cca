"""Temporary terminal sizes that a tab sets with `fit`."""

from tests.support.tab import Tab
from tests.support.wait import wait_until


def size(server, id):
    return server.session(id)["cols"], server.session(id)["rows"]


def fit(tab, id, grid):
    tab.send("fit", session=id, grid=grid and dict(zip(("cols", "rows"), grid, strict=True)))
    tab.send("ping")
    tab.wait_for("pong")


def test_the_newest_override_applies_and_the_size_is_restored_as_tabs_leave(server):
    id = server.open("shell", cols=100, rows=30)["id"]
    node = server.nodes()[id]
    with Tab(server) as laptop:
        fit(laptop, id, (150, 45))
        with Tab(server) as phone:
            fit(phone, id, (46, 20))
            assert (size(server, id), server.nodes()[id]) == ((46, 20), node)
        wait_until(lambda: size(server, id) == (150, 45))
        fit(laptop, id, None)
        assert (size(server, id), server.session(id)["borrowed_from"]) == ((100, 30), None)


def test_a_resize_during_an_override_applies_once_that_ends(server):
    id = server.open("shell")["id"]
    with Tab(server) as phone:
        fit(phone, id, (46, 20))
        server.api.post(f"/api/sessions/{id}/resize", json={"cols": 70, "rows": 25})
        assert size(server, id) == (46, 20)
        fit(phone, id, None)
    assert size(server, id) == (70, 25)


def test_the_size_is_restored_after_a_server_crash(server):
    id = server.open_shell(cols=100, rows=30)["id"]
    with Tab(server) as phone:
        fit(phone, id, (46, 20))
        server.api.patch(f"/api/sessions/{id}", json={"title": "Stored"})
        server.kill()
    server.start()
    server.api.post(f"/api/sessions/{id}/input", json={"data": "stty size\r"})
    wait_until(lambda: "30 100" in server.screen(id))


def test_the_size_is_restored_when_the_tab_leaves_while_the_host_is_down(stopped_server, installation):
    server, main = stopped_server.start(), installation / "host" / "__main__.py"
    id, other = (server.open("shell", cols=100, rows=30)["id"] for _ in range(2))

    def is_away():
        return server.api.post(f"/api/sessions/{other}/resize", json={"cols": 70, "rows": 25}).status_code == 503

    with Tab(server) as phone:
        fit(phone, id, (46, 20))
        moved = main.rename(main.with_suffix(".moved"))
        server.host.kill()
        wait_until(is_away)
    moved.rename(main)
    wait_until(lambda: size(server, id) == (100, 30), timeout=10)
