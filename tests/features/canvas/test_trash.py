"""Closing nodes, the trash, and reopening them."""

from termyard.features.canvas.trash import MAX_KEPT
from tests.support.fake_claude import FakeClaude


def closed(server):
    return server.api.get("/api/canvas/closed").json()["closed"]


def reopen(server, id):
    return server.api.post(f"/api/canvas/closed/{id}/reopen")


def test_a_reopened_agent_resumes_in_its_old_place_also_after_a_crash(server):
    agent = FakeClaude.open(server, model="opus", title="Importer")
    agent.turn()
    node = server.api.patch(f"/api/canvas/nodes/{agent.id}", json={"x": 700, "y": 900}).json()
    old_token = server.session_file(agent.id)["token"]
    server.api.delete(f"/api/sessions/{agent.id}")
    server.kill()
    server.start()
    assert [(each["title"], each["can_resume"]) for each in closed(server)] == [("Importer", True)]

    assert reopen(server, agent.id).json() == node

    again = FakeClaude(server, agent.id)
    assert [again.argv[again.argv.index(flag) + 1] for flag in ("--resume", "--model")] == [agent.conversation, "opus"]
    assert server.session_file(agent.id)["token"] != old_token
    assert (closed(server), reopen(server, agent.id).status_code) == ([], 404)
    again.turn()


def test_a_session_that_cannot_be_restarted_is_reopened_and_says_why(canvas, tmp_path):
    server = canvas.server
    id = server.open_shell(cwd=str(tmp_path))["id"]
    server.api.delete(f"/api/sessions/{id}")
    tmp_path.rmdir()

    reopen(server, id).raise_for_status()

    assert server.session(id)["status"]["state"] == "exited"
    assert server.session(id)["resume_problem_code"] == "folder_missing"
    assert server.screen(id).strip() == "$"
    tmp_path.mkdir()
    assert server.api.post(f"/api/sessions/{id}/restart").json()["pid"]


def test_a_node_whose_place_was_taken_comes_back_beside_it(canvas):
    old = canvas.add(x=0, y=0)
    canvas.do("close", ids=[old])
    new = canvas.add(x=10, y=10)
    reopen(canvas.server, old)
    assert canvas.box(old).avoids([canvas.box(new)])


def test_only_the_oldest_of_the_same_kind_is_dropped(canvas):
    canvas.do("close", ids=[canvas.add(text="# Plan\nfirst")])
    groups = [canvas.add("group") for _ in range(MAX_KEPT + 1)]
    canvas.do("close", ids=groups)
    assert [each["id"] for each in closed(canvas.server)[:-1]] == groups[:0:-1]
    assert closed(canvas.server)[-1]["title"] == "Plan"


def test_a_close_is_refused_if_its_undo_could_not_restore_every_note(canvas):
    *notes, extra = (canvas.add(text="Keep me") for _ in range(MAX_KEPT + 1))
    assert "would be lost" in canvas.call("POST", "close", ids=[*notes, extra]).json()["error"]["message"]
    canvas.call("PUT", f"nodes/{extra}/text", text="").raise_for_status()
    canvas.do("close", ids=[*notes, extra])
    assert set(canvas.do("undo")["nodes"]) == set(notes)
