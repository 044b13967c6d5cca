"""A diff follows its session's title and checkout."""

from tests.support.diffs import Diff
from tests.support.git import Repository
from tests.support.wait import wait_until


def test_a_diff_has_its_sessions_title_until_the_user_gives_it_another(server, tmp_path):
    session = server.open("shell", cwd=str(Repository.create(tmp_path / "app").path))["id"]
    id = Diff(server, session).node["id"]

    def rename_session(title):
        server.api.patch(f"/api/sessions/{session}", json={"title": title}).raise_for_status()

    rename_session("Login")
    wait_until(lambda: server.nodes()[id]["title"] == "Changes: Login")
    server.api.post("/api/canvas/close", json={"ids": [id]}).raise_for_status()
    rename_session("Search")
    server.api.post(f"/api/canvas/closed/{id}/reopen").raise_for_status()
    wait_until(lambda: server.nodes()[id]["title"] == "Changes: Search")
    server.api.patch("/api/canvas/nodes", json={"nodes": [{"id": id, "title": "Changes: mine"}]}).raise_for_status()
    rename_session("Docs")
    assert Diff(server, session).node["title"] == "Changes: mine"


def test_a_diff_moves_with_its_session_unless_it_has_unsent_comments(server, tmp_path):
    first, second = (Repository.create(tmp_path / name) for name in ("first", "second"))
    second.write({"new": "1\n"})
    session = server.open_shell(cwd=str(first.path))["id"]
    diff = Diff(server, session)

    def go_to(folder):
        server.type(session, f"cd {folder}\r")
        wait_until(lambda: server.session(session)["folder"] == str(folder))

    go_to(second.path)
    wait_until(lambda: list(diff.files()) == ["new"])
    assert [each["root"] for each in server.api.get("/api/checkouts").json()["checkouts"]] == [str(second.path)]
    diff.comment("new", 1)
    go_to(first.path)
    assert Diff(server, session).read()["folder"] == str(first.path)
    assert (diff.read()["folder"], diff.places()) == (str(second.path), {"Why?": ("new", 1)})
