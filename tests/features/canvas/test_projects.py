"""Projects on the canvas: which one a session goes to, moving nodes between them, and removing one."""

import pytest


@pytest.fixture
def project(canvas):
    (canvas.server.home / "Café api" / "src").mkdir(parents=True, exist_ok=True)
    return canvas.server.api.post("/api/projects", json={"folder": "~/café API/"}).raise_for_status().json()


def test_a_session_goes_to_the_project_named_or_else_the_one_that_holds_its_folder(canvas, project):
    server = canvas.server
    sessions = [
        server.open("shell", cwd="Café api/src"),
        server.open("shell", cwd="~"),
        server.open("shell", cwd="~", project=project["id"]),
    ]
    assert project["name"] == "Café api"
    assert [server.nodes()[each["id"]]["project"] for each in sessions] == [project["id"], "home", project["id"]]
    assert server.api.post("/api/sessions", json={"agent": "shell", "cwd": "~", "project": "no"}).status_code == 404


def test_a_transfer_takes_a_groups_members_and_can_be_undone(canvas, project):
    session = canvas.server.open("shell")["id"]
    group, before = canvas.add("group", around=[session]), canvas.server.nodes()
    canvas.do("transfer", ids=[group], project=project["id"])
    assert canvas.server.session(session)["project"] == project["id"]
    assert canvas.box(group).contains(canvas.box(session))
    canvas.do("undo")
    assert canvas.server.nodes() == before


def test_removing_a_project_moves_its_nodes_home_and_ends_nothing(canvas, project):
    server = canvas.server
    resident, mover = server.open("shell"), server.open("shell", project=project["id"])

    server.api.delete(f"/api/projects/{project['id']}").raise_for_status()

    assert (server.session(mover["id"])["project"], server.session(mover["id"])["pid"]) == ("home", mover["pid"])
    assert canvas.box(mover["id"]).avoids([canvas.box(resident["id"])])
    assert server.api.delete("/api/projects/home").status_code == 409


def test_a_missing_folder_is_named_in_the_error(canvas):
    refusal = canvas.server.api.post("/api/projects", json={"folder": "~/nowhere"}).json()["error"]
    assert refusal["message"] == "The folder ~/nowhere does not exist."
