"""Links decide which sessions and notes an agent may read or change."""

import pytest

from tests.support.agent import Agent
from tests.support.tab import Tab


def add_note(server, text="Mind the gap"):
    return server.api.post("/api/canvas/nodes", json={"kind": "note", "text": text}).json()["id"]


def links_of(server):
    return server.api.get("/api/links").json()["links"]


@pytest.mark.parametrize("path", ["", "/screen", "/transcript"])
def test_a_session_can_be_read_only_while_there_is_a_link_to_it(server, agent, path):
    other = Agent.open(server)

    def status(reader, target):
        return server.api.get(f"/api/sessions/{target.id}{path}", headers=reader.headers).status_code

    assert (status(agent, agent), status(agent, other)) == (200, 403)
    link = server.link_nodes(agent.id, other.id)
    assert (status(agent, other), status(other, agent)) == (200, 403)
    server.api.delete(f"/api/links/{link['id']}").raise_for_status()
    assert status(agent, other) == 403


def test_without_a_link_every_call_on_a_node_is_refused_as_if_there_were_no_such_node(server, agent):
    for id in (server.open("shell")["id"], add_note(server), "nothing"):
        calls = {
            **{f"session.{verb}": {"id": id} for verb in ("get", "screen", "transcript", "close")},
            **{name: {"id": id, "text": "Hello"} for name in ("session.prompt", "canvas.write")},
            **{name: {"ids": [id]} for name in ("session.wait", "canvas.close")},
            "canvas.read": {"id": id},
            "canvas.add": {"kind": "group", "around": [id]},
            "canvas.arrange": {"nodes": [{"id": id, "x": 1}]},
            "diff.open": {"session": id},
        }
        assert {agent.refusal(name, **input) for name, input in calls.items()} == {(403, "not_linked")}


def test_the_overview_has_every_node_and_no_content(server, agent):
    note, other = add_note(server), Agent.open(server, title="Builder")
    other.report("done", "The password is swordfish")
    server.link_nodes(agent.id, other.id, may_write=True)

    response = agent.send("canvas.overview")
    found = {node["id"]: (node["kind"], node["state"], node["rights"]) for node in response.json()["nodes"]}
    assert found == {
        agent.id: ("session", "unknown", ["read"]),
        note: ("note", None, []),
        other.id: ("session", "done", ["read", "write"]),
    }
    assert "gap" not in response.text
    assert "swordfish" not in response.text
    assert [link["title"] for link in agent.call("self.get")["links"]] == ["Builder"]


def test_a_link_allows_prompts_only_while_it_has_write_access(server, agent):
    shell = server.open_shell()["id"]
    link = server.link_nodes(agent.id, shell)
    assert agent.refusal("session.prompt", id=shell, text="echo $((2 * 7))") == (403, "not_allowed")

    server.api.patch(f"/api/links/{link['id']}", json={"may_write": True}).raise_for_status()
    agent.call("session.prompt", id=shell, text="echo $((6 * 7))")
    server.wait_for_text(shell, "42")
    assert "14" not in server.screen(shell)
    assert agent.refusal("session.close", id=shell) == (403, "not_allowed")
    assert agent.refusal("session.prompt", id=agent.id, text="Go on") == (403, "not_allowed")


def test_a_linked_note_is_read_and_edited_only_if_allowed(server, agent):
    note = add_note(server)
    server.link_nodes(agent.id, note)
    assert agent.call("canvas.read", id=note)["text"] == "Mind the gap"
    assert agent.refusal("canvas.write", id=note, text="Gone") == (403, "not_allowed")

    server.link_nodes(agent.id, note, may_write=True)
    assert agent.call("canvas.write", id=note, text="Minded")["text"] == "Minded"
    assert len(links_of(server)) == 1


def test_an_agents_note_is_placed_beside_it_in_its_project_and_belongs_to_it(server):
    project = server.api.post("/api/projects", json={"folder": str(server.bin)}).json()["id"]
    agent = Agent.open(server, project=project)
    server.api.patch(f"/api/canvas/nodes/{agent.id}", json={"x": 9000, "y": 9000}).raise_for_status()

    note = agent.call("canvas.add", kind="note", text="Found it")
    assert note["project"] == project
    assert abs(note["x"] - 9000) + abs(note["y"] - 9000) < 1000
    agent.call("canvas.arrange", nodes=[{"id": note["id"], "width": 500, "title": "Findings"}])
    agent.call("canvas.close", ids=[note["id"]])
    assert note["id"] not in server.nodes()


def test_an_agent_moves_what_it_may_read_and_resizes_only_its_own(server, agent):
    linked, unlinked = add_note(server), add_note(server, "Private")
    server.link_nodes(agent.id, linked)
    assert agent.refusal("canvas.arrange", nodes=[{"id": linked, "width": 900}]) == (403, "not_allowed")

    stays_at = server.nodes()[unlinked]["x"]
    group = agent.call("canvas.add", kind="group", x=-5000, y=-5000, width=20_000, height=20_000)
    moved = agent.call("canvas.arrange", nodes=[{"id": group["id"], "x": -4000}])["nodes"]
    assert {node["id"] for node in moved} == {group["id"], agent.id, linked}
    assert server.nodes()[unlinked]["x"] == stays_at


def test_an_agent_opens_a_limited_number_of_nodes_and_cannot_push_the_users_out_of_the_trash(server, agent):
    server.api.post("/api/canvas/close", json={"ids": [own := add_note(server)]}).raise_for_status()
    notes = [agent.call("canvas.add", kind="note")["id"] for _ in range(50)]
    assert agent.refusal("canvas.add", kind="note") == (403, "over_limit")
    agent.call("canvas.close", ids=notes)
    assert server.api.post(f"/api/canvas/closed/{own}/reopen").json()["text"] == "Mind the gap"
    assert agent.call("canvas.add", kind="note")["kind"] == "note"


def test_a_link_is_closed_and_reopened_with_its_node_and_survives_a_server_crash(server, agent):
    note = add_note(server)
    link = server.link_nodes(agent.id, note)
    with Tab(server) as tab:
        assert tab.hello["links"] == [link]
        server.api.post("/api/canvas/close", json={"ids": [note]}).raise_for_status()
        assert tab.wait_for("links")["links"] == []
    assert agent.refusal("canvas.read", id=note) == (403, "not_linked")

    server.kill()
    server.start()
    server.api.post(f"/api/canvas/closed/{note}/reopen").raise_for_status()
    assert links_of(server) == [link]
    assert agent.call("canvas.read", id=note)["text"] == "Mind the gap"


def test_an_invalid_link_is_refused(server, agent):
    note, group = add_note(server), server.api.post("/api/canvas/nodes", json={"kind": "group"}).json()["id"]
    pairs = [(agent.id, agent.id), (note, agent.id), (agent.id, group), (agent.id, "nothing")]
    statuses = [server.api.post("/api/links", json={"source": a, "target": b}).status_code for a, b in pairs]
    assert statuses == [422, 422, 422, 404]
